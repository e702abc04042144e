"""Lists and reads a student's files, in folders and zips. Nothing is extracted to disk."""

import hashlib
import io
import lzma
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from autograder.intake import refusal
from autograder.intake.refusal import Refusal, require_at_most
from autograder.model.result import Status
from autograder.model.text import decode

LITTER = {"__MACOSX", "__pycache__", "site-packages", "venv", "Thumbs.db", "desktop.ini"}
ZIP_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError,
    NotImplementedError, OSError, ValueError,
)  # fmt: skip
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1


@dataclass(frozen=True)
class File:
    name: str
    size: int
    load: Callable[[], bytes]

    def read(self) -> bytes:
        require_at_most(self.size, refusal.MAX_FILE, "file_too_large")
        return self.load()


def is_litter(name: str) -> bool:
    """Whether the path is a checkpoint, a virtual environment or an operating system's file."""
    return any(p in LITTER or p.startswith((".", "~$")) for p in PurePosixPath(name).parts)


def normal(name: str) -> str:
    """Normalise a file name's accents, which macOS stores as separate marks."""
    return unicodedata.normalize("NFC", decode(name.encode(errors="surrogateescape")))


def on_disk(path: Path) -> Iterator[File]:
    """The file itself, or the regular files under a folder. Links inside it are not followed."""
    if not path.is_dir():
        yield File(normal(path.name), path.stat().st_size, path.read_bytes)
        return

    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(path, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if not is_litter(name))
        for file in (Path(folder, name) for name in sorted(names) if not is_litter(name)):
            if file.is_file() and not file.is_symlink():
                name = normal(file.relative_to(path).as_posix())
                yield File(name, file.stat().st_size, file.read_bytes)


def in_zip(archive: zipfile.ZipFile) -> Iterator[File]:
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & UTF8_FLAG:
            with suppress(UnicodeError):  # macOS writes UTF-8 names without setting the flag
                name = name.encode("cp437").decode()
        parts = [part for part in normal(name).replace("\\", "/").split("/") if part.strip(".")]
        if parts and not member.is_dir() and not is_litter("/".join(parts)):
            yield File("/".join(parts), member.file_size, partial(_extract, archive, member))


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & ENCRYPTED_FLAG:
        raise Refusal(Status.UNREADABLE, "encrypted")
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # never more than the declared size
    except ZIP_ERRORS as error:
        raise Refusal(Status.UNREADABLE, "broken_zip") from error


def unpacked(files: Iterable[File]) -> dict[str, bytes]:
    """Every file's content by name, with each zip replaced by a folder of its members."""
    contents: dict[str, bytes] = {}
    count = size = 0

    def add(level: Iterable[File], prefix: str, depth: int) -> None:
        nonlocal count, size
        listed = []
        for file in level:
            count, size = count + 1, size + file.size
            require_at_most(count, refusal.MAX_MEMBERS, "too_many_files")
            require_at_most(file.size, refusal.MAX_FILE, "file_too_large")
            require_at_most(size, refusal.MAX_UNPACKED, "unpacks_too_large")
            listed.append(file)
        for file in listed:
            content = file.read()
            members = _members(content) if content.startswith(b"PK") else None
            if members is None:
                contents[prefix + file.name] = content
            else:
                require_at_most(depth + 1, refusal.MAX_NESTING, "nested_too_deep")
                add(members, f"{prefix}{file.name}/", depth + 1)

    add(files, "", 0)
    return contents


def _members(content: bytes) -> list[File] | None:
    """The files in a zip. None if it is broken or is an Office document, which is a zip too."""
    try:
        members = list(in_zip(zipfile.ZipFile(io.BytesIO(content))))
    except ZIP_ERRORS:
        return None
    return None if {"[Content_Types].xml", "mimetype"} & {m.name for m in members} else members


def digest(files: Iterable[File]) -> str:
    """A hash of the files' names and contents."""
    whole, size = hashlib.sha256(), 0
    for file in files:
        size += file.size
        whole.update(f"{file.name}\0{file.size}\0".encode())
        if size <= refusal.MAX_UNPACKED:  # a larger hand-in is refused whatever it holds
            with suppress(Refusal):
                whole.update(file.read())
    return whole.hexdigest()
