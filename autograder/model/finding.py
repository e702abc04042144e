"""How a check says that it failed, and why."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ClassVar, TypeVar

from autograder.model.message import Catalogue, Message

Owner = TypeVar("Owner")
Evidence = TypeVar("Evidence")


class Finding(Exception):
    """One mistake. Later checks that raise the same finding count as skipped."""

    # Set only under stock otter, which shows a failure as `str(error)`.
    catalogue: ClassVar[Catalogue | None] = None

    def __init__(self, key: str, /, **params: Any) -> None:
        super().__init__(key)
        self.message = Message(key, params)

    @property
    def identity(self) -> Hashable:
        return self.message.identity

    def is_failure_at(self, place: dict[str, int] | None) -> bool:
        return self.message.key.startswith("run.") and self.message.params.get("place") == place

    def __str__(self) -> str:
        if self.catalogue is None:
            return f"{self.message.key} {self.message.params}"
        wording = self.catalogue(self.message)
        return f"{wording.text}\n{wording.hint}".strip()


class NotAttempted(Finding):
    """The student left the answer as it was handed out."""


class Undecided(Finding):
    """The check cannot decide. It gives no points, and the grade is held for a person."""


def once(gather: Callable[[Owner], Evidence]) -> Callable[[Owner], Evidence]:
    """Cache a method's result, or the finding that it raises, for all checks that call it."""
    slot = f"_once_{gather.__name__}"

    @wraps(gather)
    def remembered(owner: Owner) -> Evidence:
        memory = vars(owner)
        if slot not in memory:
            try:
                memory[slot] = gather(owner)
            except Finding as finding:
                memory[slot] = finding
        outcome: Evidence | Finding = memory[slot]
        if isinstance(outcome, Finding):
            raise outcome
        return outcome

    return remembered
