"""A program that unpacks an otter zip or master notebook into a folder, and describes it there."""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from autograder.model.errors import UserError
from autograder.model.otter_assignment import DESCRIPTION, MasterDetails
from autograder.model.storage import save
from autograder.sources.describing import describe
from autograder.sources.masters import Master
from autograder.sources.otter_files import INPUTS, REFUSED, ZIP

NOTES = "vidra.json"  # added to a master notebook's zip; otter ignores it
MAX_UNPACKED, MAX_FILES = 2**30, 20_000


def _extract(file: Path, folder: Path) -> None:
    """Extract a zip, whose files may lie inside one enclosing folder."""
    with zipfile.ZipFile(file) as archive, tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        members = archive.infolist()
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED:
            raise UserError(f"holds more than {MAX_FILES} files or 1 GB")
        archive.extractall(draft)
        tests = [f for depth in ("", "*/") for f in sorted(Path(draft).glob(f"{depth}tests/[!.]*"))]
        if not tests:
            raise UserError(
                "has no tests/ folder, so it is no autograder zip; the assignment comes before"
                " the submissions"
            )
        shutil.copytree(tests[0].parents[1], folder, dirs_exist_ok=True)
    shutil.copyfile(file, folder / ZIP)


def _from_master(file: Path, folder: Path) -> tuple[list[Path], list[Any]]:
    with tempfile.TemporaryDirectory() as out:
        master = Master(file, Path(out).resolve())
        with zipfile.ZipFile(master.zip) as archive:
            if not any(name.startswith("tests/") for name in archive.namelist()):
                raise UserError("has no question with a test")
        _extract(master.zip, folder)
        save(folder / NOTES, master.notes(folder / "files").model_dump_json())
        with zipfile.ZipFile(folder / ZIP, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.write(folder / NOTES, NOTES)
        shutil.copytree(master.student_folder, folder / "student")
        shutil.copyfile(master.solution, folder / "solution.ipynb")
        master.copy_solution_files(folder / "solution")
        return [path for path in master.inputs if path.is_relative_to(file.parent)], master.plugins


def main(file: Path, folder: Path) -> None:
    try:
        if file.suffix.lower() == ".zip":
            _extract(file, folder)
            inputs, plugins = list[Path](), list[Any]()
        else:
            inputs, plugins = _from_master(file, folder)
        noted = (folder / NOTES).read_bytes() if (folder / NOTES).is_file() else "{}"
        assignment = describe(folder, MasterDetails.model_validate_json(noted), plugins)
    except Exception as error:  # otter raises many types of error for bad input
        told = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        is_plain = isinstance(error, UserError | ValidationError)
        told = told if is_plain else f"otter cannot read it: {type(error).__name__}: {told}"
        print("\0" + told.replace(f"{folder}{os.sep}", ""), file=sys.stderr)
        sys.exit(REFUSED)
    save(folder / DESCRIPTION, assignment.model_dump_json())
    save(folder / INPUTS, json.dumps(list(map(str, inputs))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
