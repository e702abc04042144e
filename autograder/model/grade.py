"""A student on a roster, what the instructor entered for them, and the grade that follows."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from autograder.model.doubt import Acceptance, Doubt

MISSING = "missing"  # the status, and the work, of a student who handed in nothing
WAITING = "waiting"  # the status of one whose first attempt is not graded yet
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
    has_handed_in: bool | None = None  # by the LMS's own record, where it has one; not a draft
    is_draft: bool = False
    is_locked: bool = False  # the LMS takes no grade for them


@dataclass(frozen=True)
class Mark:
    """The marking of one written answer."""

    answer: str
    points: float | None = None
    comment: str = ""
    earlier_answer: str = ""  # with `earlier_points`: a mark whose answer has since changed
    earlier_points: float | None = None
    items: tuple[str, ...] = ()  # of the rubric, whose points are added
    by: str = ""
    conflict: str = ""  # what another copy of the workbook had in its place


@dataclass(frozen=True)
class Override:
    value: float
    reason: str
    work: str = ""  # the `Result.work_id` that it was given for
    conflict: str = ""  # as in a mark
    earlier: tuple[Override, ...] = ()  # those that decided a doubt about other attempts


def is_same(a: float | None, b: float | None) -> bool:
    """Of points, to the two decimals that an LMS shows."""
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
    doubts: tuple[Doubt, ...] = ()  # those on which nobody has decided
    accepted: tuple[Acceptance, ...] = ()
    attempt: int | None = None  # the number of the one that counts
    frozen: dict[str, int] = field(default_factory=dict)  # choices that an earlier one answered

    @property
    def is_final(self) -> bool:
        return self.total is not None and not self.holds

    def scaled(self, maximum: float) -> float:
        return (self.total or 0) * maximum / self.out_of
