"""The gradebook's records: the rules, and each student's attempts, marks and overrides."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from autograder.model.doubt import Acceptance, Doubt
from autograder.model.grade import MISSING, Grade, Hold, Mark, Override, Person
from autograder.model.message import Message
from autograder.model.policy import Policy
from autograder.model.result import PartResult, Result
from autograder.model.settings import Settings


class RubricItem(Settings):
    text: str = Field(min_length=1, max_length=500)
    points: float


class GradingRules(Settings):
    """The course policy, and what matters only where students hand in more than once."""

    assignment: str = ""
    policy: Policy = Policy()
    attempts: int = Field(default=3, ge=1, le=100)
    counts: Literal["best", "last"] = "best"
    choices: Literal["first", "any"] = "first"  # which answer to a choice question counts
    release: Literal["now", "deadline", "never"] = "now"
    released_at: datetime | None = None  # the class's release time under "deadline"; set by `step`
    rubrics: dict[str, dict[str, RubricItem]] = {}  # by exercise, then by id

    @property
    def chosen_settings(self) -> dict[str, Any]:
        """The settings that a person chooses, without the derived release time."""
        return self.model_dump(exclude={"released_at"})

    def with_policy(self, **changes: Any) -> GradingRules:
        return self.model_copy(update={"policy": self.policy.model_copy(update=changes)})


@dataclass(frozen=True)
class GradedAttempt:
    """What a grade needs of one result."""

    number: int
    submitted_at: datetime | None
    work: str  # a `Result.work_id`
    status: str = MISSING
    scores: dict[str, float] = field(default_factory=dict)  # by part
    answered: tuple[str, ...] = ()  # the parts with a well-formed answer
    answers: dict[str, str] = field(default_factory=dict)  # the written ones, by exercise
    doubts: tuple[Doubt, ...] = ()
    typed_code: str | None = None
    is_time_old: bool = False  # the roster's hand-in time belongs to an earlier upload

    @staticmethod
    def of(number: int, submitted_at: datetime | None, result: Result) -> GradedAttempt:
        return GradedAttempt(
            number,
            submitted_at,
            result.work_id,
            str(result.status),
            {part.id: part.score for part in result.parts},
            tuple(part.id for part in result.parts if _is_answered(part)),
            result.explanations,
            result.doubts,
            None if result.is_blank else result.typed_code,
        )


def _is_answered(part: PartResult) -> bool:
    keys = [check.message.key for check in part.checks if check.message]
    return not any(key.startswith(("form.", "run.", "doubt.")) for key in keys)


@dataclass(frozen=True)
class Enrolment:
    """Who a student is, by the roster."""

    person: Person
    own_codes: tuple[str, ...] = ()  # the Neptun codes that their work may be done with
    mismatch: Hold | None = None  # set if the work could not be matched to one person
    is_code_unsure: bool = False  # the roster has no code, and the typed one is suspect


@dataclass(frozen=True)
class Ledger:
    """One student's attempts, their marks and overrides, and the last computed grade."""

    enrolment: Enrolment
    attempts: tuple[GradedAttempt, ...] = ()  # by number
    # By exercise: a mark for each version of the answer that has been marked.
    marks: dict[str, tuple[Mark, ...]] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)
    accepted: tuple[Acceptance, ...] = ()
    grade: Grade | None = None


@dataclass(frozen=True)
class Gradebook:
    """The rules and the ledgers. Only the students whom an event concerns need be loaded."""

    rules: GradingRules
    ledgers: dict[str, Ledger]


@dataclass(frozen=True)
class Move:
    """A change of a student's grade: one row of the history."""

    at: datetime
    student: str
    before: float | None
    after: float | None
    why: tuple[Message, ...]
    by: str = ""
