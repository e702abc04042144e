"""Where and how student code went wrong."""

import builtins
import re
from dataclasses import asdict, dataclass
from typing import Literal

from autograder.model.message import Message

Kind = Literal[
    "exception", "syntax", "signature", "input", "exit",
    "timeout", "memory", "crash", "disk", "threads", "budget",
]  # fmt: skip

# After these failures the same code is not run again: that would only use up the time.
FATAL = ("timeout", "memory", "crash", "disk", "threads", "budget")

# Beginners' errors, by their text. Each has a hint of its own, the message `advice.NAME`.
ADVICE = {
    "quotes": r"invalid character '[„”“’‘]'|^NameError: name '[A-H]' is not defined",
    "undefined": r"^(NameError|UnboundLocalError)",
    "power": r"operand type\(s\) for \^|ufunc 'bitwise_xor'",
    "one_column": r"should be a 1d array, got an array of shape \(\d+, 2\)",
    "lengths": r"inconsistent numbers of samples",
    "solver": r"Solver \w+ supports only",
    "unfitted": r"instance is not fitted yet",
    "library": r"^ModuleNotFoundError",
    "file": r"^(FileNotFoundError|PermissionError)",
}


@dataclass(frozen=True, order=True)
class Place:
    """A line of a cell, both counted from 1. Code outside the submission has a cell below 1."""

    cell: int
    line: int


@dataclass(frozen=True)
class Failure:
    kind: Kind
    place: Place | None = None
    error: str = ""
    text: str = ""
    is_private: bool = False  # raised on hidden inputs, so students see only the error's type

    @property
    def summary(self) -> str:
        return f"{self.error}: {self.text}" if self.text else self.error

    @property
    def is_normal_exit(self) -> bool:
        return self.kind == "exit" and self.text in ("", "0", "None")

    @property
    def missing_name(self) -> str:
        missing = re.match(r"NameError: name '(\w+)' is not defined", self.summary)
        return missing[1] if missing else ""

    @property
    def message(self) -> Message:
        error, place = self.summary, asdict(self.place) if self.place else None
        if self.is_private and self.error:
            is_builtin = isinstance(getattr(builtins, self.error, None), type)
            error = self.error if is_builtin else "Exception"
        fitting = [f"advice.{name}" for name, text in ADVICE.items() if re.search(text, error)]
        advice = {"advice": fitting[0]} if fitting else {}
        return Message(f"run.{self.kind}", {"error": error, "place": place} | advice)
