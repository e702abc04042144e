"""The one folder that a submission may write to."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autograder.sandbox import limits


def fill(scratch: Path, files: dict[str, bytes]) -> None:
    """Write the files that came with a submission. A name that cannot be used is left out."""
    for name, content in files.items():
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError, ValueError):
            target = (scratch / name).resolve()
            if target.is_relative_to(scratch.resolve()) and len(name.encode()) < 250:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)


@contextmanager
def undoing_new_files(scratch: Path) -> Iterator[None]:
    """A result that one call caches on disk must not spare the next call its work."""

    def files() -> set[Path]:
        return {Path(folder, name) for folder, _, names in os.walk(scratch) for name in names}

    before = files()
    yield
    for file in files() - before if not is_overfull(scratch) else ():  # that must be seen
        with suppress(OSError):
            file.unlink()


def is_overfull(scratch: Path) -> bool:
    size, count, folders = 0, 0, [str(scratch)]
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
    """Then code within its limits can fail to write, through no fault of its own."""
    return shutil.disk_usage(scratch.parent).free < limits.MEGABYTE


def remove(scratch: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(scratch, ignore_errors=True)
    if scratch.exists() and os.name == "posix":  # nested too deep for Python, or unlistable
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", scratch], capture_output=True, check=False)
