"""One submission's verdict, before any course policy."""

from dataclasses import dataclass, field
from enum import StrEnum

from autograder.model.doubt import Doubt
from autograder.model.failure import Place
from autograder.model.message import Message

MAX_QUOTED = 200


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_ATTEMPTED = "not_attempted"


class Status(StrEnum):
    GRADED = "graded"
    EMPTY = "empty"
    UNREADABLE = "unreadable"
    UNSUPPORTED = "unsupported"
    TOO_LARGE = "too_large"
    GRADER_ERROR = "grader_error"


@dataclass(frozen=True)
class CheckResult:
    id: str
    points: float
    outcome: Outcome
    message: Message | None = None
    is_hidden: bool = True

    @property
    def score(self) -> float:
        return self.points if self.outcome is Outcome.PASSED else 0


@dataclass(frozen=True)
class PartResult:
    id: str
    checks: tuple[CheckResult, ...]
    before: Place | None = None  # set if the part was judged as it stood before this statement
    is_all_or_nothing: bool = False

    @property
    def points(self) -> float:
        return sum(check.points for check in self.checks)

    @property
    def score(self) -> float:
        if self.is_all_or_nothing and any(c.outcome is not Outcome.PASSED for c in self.checks):
            return 0
        return sum(check.score for check in self.checks)

    @property
    def attempted(self) -> bool:
        return self.score > 0 or all(c.outcome is not Outcome.NOT_ATTEMPTED for c in self.checks)


@dataclass(frozen=True)
class Result:
    status: Status
    parts: tuple[PartResult, ...] = ()
    cause: Message | None = None  # why nothing could be graded
    file: str = ""
    digest: str = ""
    is_script: bool = False
    passed_over: tuple[str, ...] = ()
    code: tuple[str, ...] = ()  # by cell, for quoting; empty for a text cell
    headings: dict[int, str] = field(default_factory=dict)  # as in `Work`
    failures: tuple[Message, ...] = ()  # top-level statements that did not finish
    typed_code: str | None = None  # the Neptun code in the notebook, with personal variants
    explanations: dict[str, str] = field(default_factory=dict)
    figures: dict[str, str] = field(default_factory=dict)  # data URLs, by name in `explanations`
    doubts: tuple[Doubt, ...] = ()
    left_out: tuple[str, ...] = ()  # files beside the work that exceeded the size limit
    is_solution: bool = False  # the file is the staff's solution

    @staticmethod
    def of_fault(error: Exception | str) -> Result:
        detail = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
        return Result(Status.GRADER_ERROR, cause=Message("grader.fault", {"detail": detail}))

    @property
    def fault(self) -> str:
        """The grader's own error, for staff. Empty if there was none."""
        is_ours = self.status is Status.GRADER_ERROR
        return self.cause.params["detail"] if self.cause and is_ours else ""

    @property
    def total(self) -> float | None:
        """None where nothing was graded: that is not a zero."""
        return sum(part.score for part in self.parts) if self.status is Status.GRADED else None

    @property
    def is_blank(self) -> bool:
        outcomes = {check.outcome for part in self.parts for check in part.checks}
        return outcomes == {Outcome.NOT_ATTEMPTED}

    @property
    def work_id(self) -> str:
        """Changes when the student's work does, and not when the tests do."""
        return f"#{self.digest[:8]}" if self.digest else self.status

    def line_at(self, cell: int, line: int) -> str:
        lines = self.code[cell - 1].split("\n") if 0 < cell <= len(self.code) else []
        return lines[line - 1].strip()[:MAX_QUOTED] if 0 < line <= len(lines) else ""

    @property
    def diagnoses(self) -> list[Message]:
        checks = [check for part in self.parts for check in part.checks]
        return [c.message for c in checks if c.outcome is Outcome.FAILED and c.message]


NOTHING = Result(Status.EMPTY)  # stands in for the result of a student who handed in nothing
