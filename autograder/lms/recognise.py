"""Tells which kind of export or roster a file is."""

import zipfile
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from autograder.gradebook.scoring import out_of
from autograder.intake import handins
from autograder.intake.files import ZIP_ERRORS, File, in_zip, on_disk
from autograder.intake.handins import HandIn
from autograder.lms import sheets
from autograder.lms.canvas import export as canvas_export
from autograder.lms.canvas import gradebook as canvas
from autograder.lms.moodle import export as moodle_export
from autograder.lms.moodle import worksheet as moodle
from autograder.lms.roster import Roster
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.policy import Policy


def roster(path: Path, assignment: Assignment, policy: Policy, column: str | None) -> Roster:
    for table in sheets.candidate_tables(path):
        found: Roster | None
        if (header := table.find_header(*moodle.REQUIRED)) is not None:
            found = moodle.Worksheet(table, header, policy.timezone)
        elif (header := table.find_header(*canvas.REQUIRED)) is not None:
            found = canvas.CanvasGradebook(
                table, header, assignment, column, out_of(assignment, policy)
            )
        else:
            found = Roster.read(table)
        if found and not found.people:
            raise UserError(f"{path} lists no students")
        if found:
            return found
    raise UserError(
        f"{path} is no Moodle grading worksheet or Canvas gradebook,"
        ' and has no column headed "Neptun kód" or "E-mail"'
    )


def is_roster(path: Path, assignment: Assignment) -> bool:
    with suppress(UserError):
        is_table = path.is_file() and path.suffix.lower() in (".csv", ".xlsx")
        return is_table and bool(roster(path, assignment, Policy(), None))
    return False


def hand_ins(
    path: Path, known: Roster | None, ignored: Collection[Path], open_files: ExitStack
) -> list[HandIn]:
    """An LMS export, zipped or unpacked; otherwise plain files and folders."""
    files: list[File] = []
    if path.is_dir():
        names = [entry.name for entry in path.iterdir()]
        if any("_" in name for name in names):
            files = _listed(path, ignored)
    elif zipfile.is_zipfile(path):
        try:
            files = list(in_zip(open_files.enter_context(zipfile.ZipFile(path))))
        except ZIP_ERRORS:
            files = []
    users = {p.id for p in known.people} if isinstance(known, canvas.CanvasGradebook) else set()
    exported = moodle_export.hand_ins(files, path) or canvas_export.hand_ins(files, path, users)
    return exported or handins.plain(path, ignored)


def _listed(folder: Path, ignored: Collection[Path]) -> list[File]:
    skipped = {path.name for path in ignored if path.parent == folder.resolve()}
    try:
        return [file for file in on_disk(folder) if file.name.partition("/")[0] not in skipped]
    except OSError:  # the subfolders are then read one by one, so only the bad one fails
        return []
