"""Where and how student code went wrong."""

from dataclasses import asdict, dataclass
from typing import Literal

from autograder.model.message import Message

Kind = Literal[
    "exception", "syntax", "signature", "input", "exit",
    "timeout", "memory", "crash", "disk", "threads", "budget",
]  # fmt: skip

# After these the same code is not tried again: it would only use up the time.
FATAL = ("timeout", "memory", "crash", "disk", "threads", "budget")


@dataclass(frozen=True)
class Place:
    """A line of a cell, both counted from 1. Cell 0 stands for an unknown cell."""

    cell: int
    line: int


@dataclass(frozen=True)
class Failure:
    kind: Kind
    place: Place | None = None
    error: str = ""
    text: str = ""

    @property
    def message(self) -> Message:
        error = f"{self.error}: {self.text}" if self.text else self.error
        place = asdict(self.place) if self.place else None
        return Message(f"run.{self.kind}", {"error": error, "place": place})
