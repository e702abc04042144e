"""A student on a roster, what the instructor entered for them, and the grade that follows."""

from dataclasses import dataclass, field
from datetime import datetime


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


@dataclass(frozen=True)
class Override:
    value: float
    reason: str
    work: str = field(default="", compare=False)  # the `Result.work_id` that it was given for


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
    holds: tuple[str, ...] = ()  # why it must not be uploaded yet
    on_scale: int | None = None  # 1 to 5

    @property
    def is_final(self) -> bool:
        return self.total is not None and not self.holds

    def scaled(self, maximum: float) -> float:
        return (self.total or 0) * maximum / self.out_of
