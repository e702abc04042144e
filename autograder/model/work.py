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
    ran_well: bool = False  # it finished with no error
    # From otter's metadata:
    checks: tuple[str, ...] = ()  # the questions to check after it
    is_ignored: bool = False


@dataclass(frozen=True)
class Work:
    file: str
    cells: tuple[Cell, ...]  # for a script: the whole file, then its text cells
    is_script: bool = False
    # The other files in the same zip or folder: the student's own modules and data.
    companions: dict[str, bytes] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()  # companions that exceeded the size limit
    passed_over: tuple[str, ...] = ()  # other files that may hold answers
    alternatives: tuple[Work, ...] = ()  # the likeliest of `passed_over`, graded for comparison
    checker_output: frozenset[str] = frozenset()  # lines of its check cells' saved output
    figures: dict[int, tuple[str, ...]] = field(default_factory=dict)  # data URLs, by cell from 1
    assignment_name: str = ""  # from otter's metadata

    @property
    def digest(self) -> str:
        """A hash of the cells' text and the modules. Outputs and the file's name do not count."""
        whole = hashlib.sha256("\n".join(cell.source for cell in self.cells).encode())
        for name in sorted(name for name in self.companions if name.endswith(".py")):
            whole.update(self.companions[name])
        return whole.hexdigest()

    @property
    def headings(self) -> dict[int, str]:
        """The last heading of each text cell that has one, by cell number from 1."""
        texts = {n: c.source for n, c in enumerate(self.cells, 1) if not c.is_code}
        found = {n: HEADING.findall(text) for n, text in texts.items() if not self.is_script}
        return {n: titles[-1].strip(" #")[:MAX_HEADING] for n, titles in found.items() if titles}

    @property
    def source(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.is_code)

    @property
    def code(self) -> tuple[str, ...]:
        """Each cell's code for display, with very long lines cut short."""
        cut = (
            re.sub(r"(?m)^(.{300}).+", r"\1…", c.source) if c.is_code else "" for c in self.cells
        )
        return tuple(cut)
