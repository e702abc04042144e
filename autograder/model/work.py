"""A submission as the grader reads it."""

import hashlib
import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool = True
    id: str = ""


@dataclass(frozen=True)
class Work:
    file: str
    cells: tuple[Cell, ...]  # of a script: all of it as the first cell, then its text cells
    is_script: bool = False
    # What lay beside the file in a zip or folder: the student's own modules and data.
    companions: dict[str, bytes] = field(default_factory=dict)
    passed_over: tuple[str, ...] = ()  # other notebooks and scripts that hold answers

    @property
    def digest(self) -> str:
        """Of what the student wrote. Running the notebook again or renaming it changes nothing."""
        whole = hashlib.sha256("\n".join(cell.source for cell in self.cells).encode())
        for name in sorted(name for name in self.companions if name.endswith(".py")):
            whole.update(self.companions[name])
        return whole.hexdigest()

    @property
    def code(self) -> tuple[str, ...]:
        """Each cell's code as it is shown to people, with endless lines cut short."""
        cut = (
            re.sub(r"(?m)^(.{300}).+", r"\1…", c.source) if c.is_code else "" for c in self.cells
        )
        return tuple(cut)
