"""A submission as the grader reads it."""

import hashlib
import re
from dataclasses import dataclass, field

HEADING = re.compile(r"^#{1,6} +(\S.*)", re.MULTILINE)
MAX_HEADING = 120


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool = True
    id: str = ""
    # What the saved notebook shows of the student's own last run:
    run_number: int | None = None
    ran_well: bool = False  # to its end, with no error
    # From otter's metadata:
    checks: tuple[str, ...] = ()  # the questions to check after it
    is_ignored: bool = False


@dataclass(frozen=True)
class Work:
    file: str
    cells: tuple[Cell, ...]  # of a script: all of it as the first cell, then its text cells
    is_script: bool = False
    # What lay beside the file in a zip or folder: the student's own modules and data.
    companions: dict[str, bytes] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()  # companions for which there was no room
    passed_over: tuple[str, ...] = ()  # other files that hold answers, or may
    rivals: tuple[Work, ...] = ()  # the likeliest of those
    checker_said: frozenset[str] = frozenset()  # the saved output of its check cells, by line
    figures: dict[int, tuple[str, ...]] = field(default_factory=dict)  # data URLs, by cell from 1
    assignment_name: str = ""  # from otter's metadata

    @property
    def digest(self) -> str:
        """Of what the student wrote. Running the notebook again or renaming it changes nothing."""
        whole = hashlib.sha256("\n".join(cell.source for cell in self.cells).encode())
        for name in sorted(name for name in self.companions if name.endswith(".py")):
            whole.update(self.companions[name])
        return whole.hexdigest()

    @property
    def headings(self) -> dict[int, str]:
        """The last one of each text cell that has any, by cell from 1."""
        texts = {n: c.source for n, c in enumerate(self.cells, 1) if not c.is_code}
        found = {n: HEADING.findall(text) for n, text in texts.items() if not self.is_script}
        return {n: titles[-1].strip(" #")[:MAX_HEADING] for n, titles in found.items() if titles}

    @property
    def source(self) -> str:
        """All of its code as one text."""
        return "\n".join(cell.source for cell in self.cells if cell.is_code)

    @property
    def code(self) -> tuple[str, ...]:
        """Each cell's code as it is shown to people, with endless lines cut short."""
        cut = (
            re.sub(r"(?m)^(.{300}).+", r"\1…", c.source) if c.is_code else "" for c in self.cells
        )
        return tuple(cut)
