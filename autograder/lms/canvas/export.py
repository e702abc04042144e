"""Canvas's "Download Submissions" zip, and the zip that "Re-Upload Submissions" takes back."""

import html
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from autograder.intake.files import File
from autograder.intake.handins import HandIn
from autograder.intake.refusal import Refusal
from autograder.lms.roster import FEEDBACK_FILE, FeedbackFile, UploadFiles
from autograder.model.storage import zipped

SOURCE = "canvas"
ANONYMOUS = re.compile(r"(LATE_)?(anon_[A-Za-z0-9]+)_(?:(\d+)_(.+)|(?:text|link)\.html)")
AFTER_NAME = re.compile(r"_(LATE_)?(\d+)_(?:(\d+)_(.+)|(?:text|link)\.html)")
RESUBMITTED = re.compile(r"(\w+)-(?:\d+|[0-9a-f-]{36})(\.py)")


@dataclass(frozen=True)
class _Entry:
    name: str
    user: str
    attachment: str | None
    is_late: bool
    file: File  # with the name that the student gave it
    address: str


def _entry(file: File, users: Collection[str]) -> _Entry | None:
    address = PurePosixPath(file.name).name
    if found := ANONYMOUS.fullmatch(address):
        name = found[2]
    else:
        # Both the student's name and the file's may hold numbers, so there can be several readings.
        cuts = (AFTER_NAME.fullmatch(address, at) for at in range(len(address)))
        readings = [cut for cut in cuts if cut and re.fullmatch(r"\w*", address[: cut.start()])]
        found = max(
            readings,
            key=lambda cut: (
                bool(cut[1]),
                cut[2] in users,
                min(len(cut[2]), len(cut[3] or "_" * 3), 3),
            ),
            default=None,
        )
        if not found:
            return None
        name = address[: found.start()]
    own = replace(file, name=found[4] or address)
    return _Entry(name, found[2], found[3], bool(found[1]), own, address)


def _is_export(entries: list[_Entry], count: int) -> bool:
    """Whether Canvas made these names. `kiss_2027_1_hf.ipynb` has the same shape by chance."""
    attachments = [entry.attachment for entry in entries if entry.attachment]
    owners = {(entry.name, entry.user) for entry in entries}
    return (
        len(entries) == count > 0
        and all(entry.name == entry.name.lower() or entry.name == entry.user for entry in entries)
        and len(set(attachments)) == len(attachments)
        and all(len(attachment) > 2 for attachment in attachments)
        and len({user for _, user in owners}) == len(owners)
    )


def hand_ins(files: list[File], origin: Path, users: Collection[str]) -> list[HandIn]:
    """Empty unless the files are a Canvas export. `users` are the gradebook's ids, if known."""
    parsed = [(file, _entry(file, users)) for file in files]
    entries = [entry for _, entry in parsed if entry]
    is_flat = len({PurePosixPath(file.name).parent for file in files}) == 1
    if not any(e.user in users for e in entries) and not (
        is_flat and _is_export(entries, len(files))
    ):
        return []
    groups: dict[tuple[str, str], list[_Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.name, entry.user), []).append(entry)
    strays = [HandIn(f.name, f.name, [f].copy, origin) for f, entry in parsed if not entry]
    return strays + [
        HandIn(
            user,
            name,
            partial(_with_module_names, [entry.file for entry in own]),
            origin,
            SOURCE,
            user,
            is_late=any(entry.is_late for entry in own),
            addresses=tuple(entry.address for entry in own if entry.attachment),
        )
        for (name, user), own in groups.items()
    ]


def _with_module_names(files: list[File]) -> Iterator[File]:
    """A resubmitted `util.py` arrives as `util-1.py`. It gets its name back if it is imported."""
    for file in files:
        module, name = RESUBMITTED.fullmatch(file.name), file.name
        if module and all(other.name != module[1] + module[2] for other in files):
            statement = re.compile(rf"(import|from) +{module[1]}\b".encode())
            with suppress(Refusal):
                if any(statement.search(other.read()) for other in files if other is not file):
                    name = module[1] + module[2]
        yield replace(file, name=name)


def _as_notebook(text: str) -> str:
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"<pre>{html.escape(text)}</pre>"}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _as_attachment(one: FeedbackFile) -> Iterator[tuple[str, str | bytes]]:
    """Canvas names a comment file after the student's own file, so it must be of the same type."""
    notebook = _as_notebook(one.text)
    forms: dict[str, str | bytes] = {
        ".ipynb": notebook,
        ".zip": zipped([(FEEDBACK_FILE, one.page)]),
        ".py": "".join(f"# {line}".rstrip() + "\n" for line in one.text.splitlines()),
        ".html": one.page,
        ".txt": one.text,
        ".json": notebook,
    }
    for suffix, content in forms.items():
        yield from ((a, content) for a in one.hand_in.addresses if a.lower().endswith(suffix))


def feedback(feedback_files: Iterable[FeedbackFile]) -> UploadFiles:
    files = (file for one in feedback_files for file in islice(_as_attachment(one), 1))
    step = 'Canvas, the assignment\'s "Re-Upload Submissions": upload/feedback.zip.'
    return UploadFiles({"feedback.zip": zipped(files)}, [step])
