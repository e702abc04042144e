"""The one folder that a submission may write to."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograder.sandbox import limits


@dataclass(frozen=True)
class Given:
    """An assignment's files, which every submission finds beside it."""

    folder: Path | None = None
    withheld: tuple[str, ...] = ()  # for the tests alone

    @cached_property
    def sizes(self) -> dict[str, int]:
        files = sorted(self.folder.rglob("*")) if self.folder else []
        listed = (file for file in files if file.is_file() and "__pycache__" not in file.parts)
        return {
            file.relative_to(self.folder or "").as_posix(): file.stat().st_size for file in listed
        }

    def place(self, scratch: Path, keeps_secrets: bool) -> None:
        """A withheld file is a link, which only the judge may follow."""
        for name in self.sizes:
            source, target = Path(self.folder or "", name), scratch / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if keeps_secrets and name in self.withheld:
                target.symlink_to(source)
            else:
                shutil.copyfile(source, target)


def fill(scratch: Path, files: dict[str, bytes]) -> None:
    """Write the files that came with a submission. A name that is taken is left out."""
    for name, content in files.items():
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError, ValueError):
            target = (scratch / name).resolve()
            if target.is_relative_to(scratch.resolve()) and len(name.encode()) < 250:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    file.write(content)


@contextmanager
def undoing_new_files(scratch: Path) -> Iterator[None]:
    """A result that one call caches on disk must not spare the next call its work."""

    def files() -> set[tuple[str, str]]:
        return {(folder, name) for folder, _, names in os.walk(scratch) for name in names}

    before = files()
    yield
    if (new := files() - before) and not is_overfull(scratch):  # or the watchdog would miss it
        for folder, name in new:
            with suppress(OSError):
                Path(folder, name).unlink()


def is_overfull(scratch: Path, given: Collection[int] = ()) -> bool:
    """`given` are the sizes of the files that do not count."""
    size, count, folders = -sum(given), -2 * len(given), [str(scratch)]
    for folder in folders:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    if size > limits.DISK or count > limits.FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:  # removed while we looked
            continue
        except OSError:  # unlistable or too deep, so it could hold anything
            return True
    return False


def is_disk_full(scratch: Path) -> bool:
    """On a full disk, code within its limits fails to write through no fault of its own."""
    return shutil.disk_usage(scratch.parent).free < limits.MEGABYTE


def remove(scratch: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(scratch, ignore_errors=True)
    if scratch.exists() and os.name == "posix":  # nested too deep for Python, or unlistable
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", scratch], capture_output=True, check=False)
