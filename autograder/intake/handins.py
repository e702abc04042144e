"""Who handed in what: one entry for each student found under the given paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from autograder.intake.files import File, is_litter, normal, on_disk

EXTENSIONS = re.compile(r"(?<=.)(\.(ipynb|py))?\.[^. ]+$", re.IGNORECASE)
UNSAFE_IN_FILE_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f/\\<>:"|?*]|^[. ]')
MAX_NAME_BYTES = 200


@dataclass(frozen=True)
class HandIn:
    student: str
    name: str
    files: Callable[[], Iterable[File]]
    origin: Path
    # From an LMS export:
    source: str = ""
    number: str = ""  # of the participant, group or user
    is_late: bool | None = None
    addresses: tuple[str, ...] = ()  # the folder names under which the LMS accepts feedback files
    # From the roster:
    own_codes: tuple[str, ...] = ()  # the Neptun codes of its authors, with personal variants


def file_name(student: str) -> str:
    """The student's id as a file name: unchanged if safe, else cleaned and given a hash."""
    safe = UNSAFE_IN_FILE_NAME.sub("_", student).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return safe if safe == student else f"{safe}~{hashlib.sha256(student.encode()).hexdigest()[:8]}"


def stem(name: str) -> str:
    return EXTENSIONS.sub("", name)


def plain(path: Path, ignored: Collection[Path]) -> list[HandIn]:
    """One hand-in for a file, or one for each file and subfolder directly in a folder."""
    entries = [path]
    if path.is_dir():
        visible = (entry for entry in sorted(path.iterdir()) if not is_litter(entry.name))
        entries = [entry for entry in visible if entry.resolve() not in ignored]
    names = (normal(entry.name if entry.is_dir() else stem(entry.name)) for entry in entries)
    return [
        HandIn(name, name, partial(on_disk, entry), entry)
        for name, entry in zip(names, entries, strict=True)
    ]


def distinct(hand_ins: list[HandIn]) -> list[HandIn]:
    """Lengthen the ids that several hand-ins share, so that each keeps its own row."""
    hand_ins = list({(h.student, h.name, h.origin.absolute()): h for h in hand_ins}.values())
    longer: list[Callable[[HandIn, int], str]] = [
        lambda h, _: h.origin.name if h.student == normal(stem(h.origin.name)) else h.student,
        lambda h, _: f"{h.origin.absolute().parent.name} - {h.student}",
        lambda h, position: f"{h.student} ({position})",
    ]
    for lengthen in longer:
        counts = Counter(h.student.casefold() for h in hand_ins)
        hand_ins = [
            replace(h, student=normal(lengthen(h, n))) if counts[h.student.casefold()] > 1 else h
            for n, h in enumerate(hand_ins, 1)
        ]
    return hand_ins
