"""The events that can change a grade.

An event's `seen` is the value that its author was looking at. Only their changes to that value are
applied, so that a colleague's edit in the meantime is not undone.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from autograder.gradebook.state import Enrolment, GradedAttempt, GradingRules
from autograder.model.doubt import Acceptance
from autograder.model.grade import Mark, Override
from autograder.model.message import Message


@dataclass(frozen=True, kw_only=True)
class GradeEvent:
    by: str
    why: tuple[Message, ...] = ()  # reasons for the history, put before the derived ones
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def concerns(self) -> Collection[str] | None:
        """The students whose grades it may move. None is the whole class."""
        return None


@dataclass(frozen=True)
class _OfStudent(GradeEvent):
    student: str

    @property
    def concerns(self) -> Collection[str]:
        return [self.student]


@dataclass(frozen=True)
class Enrolled(_OfStudent):
    enrolment: Enrolment


@dataclass(frozen=True)
class Attempted(_OfStudent):
    """A graded attempt. It replaces any attempt with the same number."""

    enrolment: Enrolment
    attempt: GradedAttempt


@dataclass(frozen=True)
class Overridden(_OfStudent):
    """An `override` of None withdraws it. One that names no work applies to the current work."""

    item: str
    override: Override | None
    seen: Override | None


@dataclass(frozen=True)
class Accepted(_OfStudent):
    acceptances: tuple[Acceptance, ...]
    is_undo: bool = False


@dataclass(frozen=True)
class Marked(GradeEvent):
    """A mark for one written answer, which all these students gave."""

    students: tuple[str, ...]
    exercise: str
    mark: Mark
    seen: Mark | None

    @property
    def concerns(self) -> Collection[str]:
        return self.students


@dataclass(frozen=True)
class RulesChanged(GradeEvent):
    rules: GradingRules
    seen: GradingRules


@dataclass(frozen=True)
class Regraded(GradeEvent):
    attempts: dict[str, list[GradedAttempt]]  # by student

    @property
    def concerns(self) -> Collection[str]:
        return self.attempts.keys()


class Declined(Exception):
    """The event changes nothing, and the message tells its author why."""

    def __init__(self, reason: str, **params: object) -> None:
        self.reason, self.message = reason, Message(f"declined.{reason}", params)
