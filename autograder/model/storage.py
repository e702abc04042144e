"""Reads and writes stored files. A crash or a full disk never leaves a half-written one."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import from_json

from autograder.model.errors import UserError


def save(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def read_stored[Stored](path: Path, kind: TypeAdapter[Stored], version: int) -> Stored | None:
    """None if the file is missing or damaged. Fields that an older format lacks get defaults."""
    try:
        data = from_json(path.read_bytes())
        if isinstance(data, dict) and data.get("format", 1) not in range(1, version + 1):
            raise UserError(f"{path} was written by a newer Vidra; upgrade to open it")
        return kind.validate_python(data)
    except FileNotFoundError, ValueError:
        return None


def read_intact[Stored](path: Path, kind: TypeAdapter[Stored], version: int) -> Stored | None:
    """Read a file that cannot be regenerated: None if it is missing, an error if it is damaged."""
    found = read_stored(path, kind, version)
    if not found and path.exists():
        raise UserError(f"{path} is damaged; restore it, or move it away to start anew")
    return found


def tree(folder: Path, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """The relative path and content of every file under a folder, which need not exist."""
    for file in sorted(folder.rglob("*")):
        if file.is_file() and "__pycache__" not in file.relative_to(folder).parts:
            yield prefix + file.relative_to(folder).as_posix(), file.read_bytes()


def digest(paths: Iterable[Path]) -> str:
    """A hash of the names and contents of these files, and of all files in these folders."""
    whole = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                with file.open("rb") as content:
                    whole.update(file.name.encode(errors="replace"))
                    whole.update(hashlib.file_digest(content, "sha256").digest())
    return whole.hexdigest()[:24]


def zipped(files: Iterable[tuple[str, str | bytes]]) -> bytes:
    """A reproducible zip of these files. A file that starts with `#!` is marked executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            member.external_attr = (0o100755 if content[:2] in ("#!", b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
