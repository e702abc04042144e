"""Moodle's "Download all submissions" zip, and the zip of feedback files that goes back."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from autograder.intake.files import File
from autograder.intake.handins import HandIn
from autograder.lms.roster import FEEDBACK_FILE, FeedbackFile, UploadFiles
from autograder.model.storage import zipped

SOURCE = "moodle"
# Ungrouped students of a group assignment have no number.
ENTRY = re.compile(r"(?:.*?/)??([^/]*?)(?:_(\d+))?_assignsubmission_([a-z]+)(?:_?/|_)(.+)")


def hand_ins(files: list[File], origin: Path) -> list[HandIn]:
    """Empty unless the files are a Moodle export. Stray files become hand-ins of their own."""
    entries = [(file, ENTRY.fullmatch(file.name)) for file in files]
    if not any(entry for _, entry in entries):
        return []
    groups: dict[tuple[str, str], list[File]] = {}
    for file, entry in entries:
        owner = (entry[1], entry[2] or "") if entry else (file.name, "")
        groups.setdefault(owner, []).append(replace(file, name=entry[4]) if entry else file)
    return [
        HandIn(number or name, name, own.copy, origin, SOURCE, number)
        for (name, number), own in groups.items()
    ]


def feedback(feedback_files: Iterable[FeedbackFile]) -> UploadFiles:
    """Flat names work in every Moodle release. The name part must hold no `_`, so it is "Vidra"."""
    files = (
        (f"Vidra_{file.hand_in.number}_assignsubmission_file_{FEEDBACK_FILE}", file.page)
        for file in feedback_files
        if file.hand_in.number
    )
    step = (
        'Moodle, "Upload multiple feedback files in a zip" ("Több visszajelzés feltöltése'
        ' tömörített állományban"): upload/feedback.zip. Only after the worksheet: the other way'
        " round, Moodle skips the grades."
    )
    return UploadFiles({"feedback.zip": zipped(files)}, [step])
