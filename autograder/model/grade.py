"""A student on a roster, what the instructor entered for them, and the grade that follows."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from autograder.model.doubt import Acceptance, Doubt

MISSING = "missing"  # the status and work id of a student who handed in nothing
WAITING = "waiting"  # the status of a student whose first attempt is not graded yet
TOTAL, DAYS_LATE = "total", "days_late"  # what an override can set, besides a part


class Hold(StrEnum):
    """Why a grade must not be uploaded yet."""

    UNMATCHED = "unmatched"
    AMBIGUOUS = "ambiguous"
    FOREIGN_CODE = "foreign_code"
    UNSURE_CODE = "unsure_code"
    DOUBT = "doubt"
    CONFLICT = "conflict"
    OVER_MAXIMUM = "over_maximum"
    OLD_ROSTER = "old_roster"
    WORK_CHANGED = "work_changed"
    ANSWER_CHANGED = "answer_changed"
    UNMARKED = "unmarked"
    DAYS_LATE = "days_late"
    DRAFT = "draft"
    LOCKED = "locked"


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    code: str = ""  # the Neptun code, or the LMS field that holds it
    email: str = ""
    submitted_at: datetime | None = None
    due_at: datetime | None = None  # their own deadline in the LMS
    is_late: bool | None = None  # by the LMS's own flag, where it has one
    has_handed_in: bool | None = None  # by the LMS's record, if any; a draft does not count
    is_draft: bool = False
    is_locked: bool = False  # the LMS accepts no grade for this student


@dataclass(frozen=True)
class Mark:
    """The marking of one written answer."""

    answer: str
    points: float | None = None
    comment: str = ""
    earlier_answer: str = ""  # with `earlier_points`: the mark from before the answer changed
    earlier_points: float | None = None
    items: tuple[str, ...] = ()  # the chosen rubric items, whose points are added
    by: str = ""
    conflict: str = ""  # a different mark from another copy of the workbook


@dataclass(frozen=True)
class Override:
    value: float
    reason: str
    work: str = ""  # the `Result.work_id` that it was given for
    conflict: str = ""  # a different override from another copy of the workbook
    earlier: tuple[Override, ...] = ()  # overrides that settled doubts about other attempts


def is_same(a: float | None, b: float | None) -> bool:
    """Whether two scores are equal to the two decimals that an LMS shows."""
    return a == b if a is None or b is None else abs(a - b) < 0.0051


def kind_of(item: str) -> str:
    return item if item in (TOTAL, DAYS_LATE) else "part"


@dataclass(frozen=True)
class Grade:
    person: Person
    status: str  # a result's status, or `missing`
    out_of: float
    parts: dict[str, float] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)
    days_late: float = 0
    penalty: float = 0
    total: float | None = None
    holds: tuple[Hold, ...] = ()
    on_scale: int | None = None  # 1 to 5
    doubts: tuple[Doubt, ...] = ()  # the doubts that are still open
    accepted: tuple[Acceptance, ...] = ()
    attempt: int | None = None  # the number of the attempt that counts
    # Choice part → the earlier attempt whose answer counts.
    frozen: dict[str, int] = field(default_factory=dict)

    @property
    def is_final(self) -> bool:
        return self.total is not None and not self.holds

    def scaled(self, maximum: float) -> float:
        return (self.total or 0) * maximum / self.out_of
