"""A reason to think that lost points may not be the student's fault. A person decides."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum

from autograder.model.failure import Place
from autograder.model.message import Message


class Cause(StrEnum):
    """Each has the messages `doubt.CAUSE` for students, and `remedy.CAUSE` for staff."""

    LIBRARY = "library"  # a library is not installed
    VERSION = "version"  # a name from another version of a library
    SANDBOX = "sandbox"  # the sandbox refused an operation
    FILE = "file"  # the code reads a file that was not handed in
    LEFT_OUT = "left_out"  # a file was handed in, but exceeds the size limit
    WORKED = "worked"  # the saved notebook shows that it worked for the student
    REUSED = "reused"  # an earlier value of an answer earns more
    ORDER = "order"  # the cells earn more in another order
    OTHER_FILE = "other_file"  # another file in the hand-in may be the real work
    OTHER_ASSIGNMENT = "other_assignment"
    NO_ANSWERS = "no_answers"
    UNDECIDED = "undecided"  # a check could not decide
    BOUNDARY = "boundary"  # a test needs a value that cannot pass between processes


# The report groups doubts with these causes by subject, as each subject has its own remedy.
GROUPED_BY_SUBJECT = (Cause.LIBRARY, Cause.VERSION)


@dataclass(frozen=True)
class Doubt:
    cause: Cause
    subject: str = ""  # the library, name, file or test that it is about
    parts: tuple[str, ...] = ()  # the parts that lost points; empty for the whole work
    would_earn: float | None = None  # the extra points under another reading, if known
    place: Place | None = field(default=None, compare=False)
    error: str = field(default="", compare=False)  # for staff only: it may hold a hidden input

    @property
    def group(self) -> str:
        """The name under which the report lists the doubt, and `vidra accept` takes it."""
        is_split = self.cause in GROUPED_BY_SUBJECT
        return f"{self.cause}:{self.subject}" if is_split else str(self.cause)

    @property
    def message(self) -> Message:
        place = asdict(self.place) if self.place else None
        return Message(f"doubt.{self.cause}", {"subject": self.subject, "place": place})


@dataclass(frozen=True)
class Acceptance:
    """The instructor's decision to let the points stand, for one doubt about one submission."""

    doubt: Doubt
    work: str  # a `Result.work_id`
    reason: str = ""
