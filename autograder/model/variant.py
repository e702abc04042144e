"""A student's personal variant, which the notebook and the grader derive from the Neptun code."""

import copy
import hashlib
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from autograder.model.console import say_wrapped

CODE_NAME = "neptun_code"
NEPTUN_CODE = re.compile(r"[A-Z0-9]{6}")


def tidy(code: object) -> str:
    return "".join(code.split()).upper() if isinstance(code, str) else ""


class Variant:
    """Draws values by hashing, so that they are the same on every version of Python and NumPy."""

    def __init__(self, code: object, assignment: str) -> None:
        self.code, self._assignment = tidy(code), assignment

    def _number(self, purpose: str) -> int:
        text = f"{self._assignment}\n{self.code}\n{purpose}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest(), "big")

    def draw(self, name: str, among: Sequence[Any] | Mapping[str, int]) -> Any:
        """Pick an item of a list, or a whole number between `from` and `to`."""
        if isinstance(among, Mapping):
            among = range(among["from"], among["to"] + 1)
        return among[self._number(name) % len(among)]

    def params(self, common: dict[str, Any], variants: Mapping[str, Any]) -> dict[str, Any]:
        own = copy.deepcopy(common)
        for name, among in variants.items():
            *tables, key = name.split(".")
            table = own
            for step in tables:
                table = table[step]
            table[key] = self.draw(name, among)
        return own

    def shuffled(self, question: str, options: Sequence[str]) -> tuple[str, ...]:
        order = sorted(range(len(options)), key=lambda n: self._number(f"{question} {n}"))
        return tuple(options[n] for n in order)

    def show(self, question: str, options: Sequence[str], without_code: str) -> None:
        if not self.code:  # the letters would change once the code is typed
            say_wrapped(without_code)
            return
        for letter, option in zip(ascii_uppercase, self.shuffled(question, options), strict=False):
            say_wrapped(f"{letter}) {option}", hanging=3)
