"""The grades sent to the LMS, recorded so that Vidra can tell them from a teacher's own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from autograder.lms.roster import GradeUpdate, LmsGrade
from autograder.model.grade import is_same
from autograder.model.storage import read_intact, save

FORMAT = 1


@dataclass(frozen=True)
class Sent:
    points: float | None
    feedback: str = ""  # the digest of the comment and the page; empty if unknown
    may_change: bool = True  # False if a teacher had entered the same points first
    saved_at: int = 0  # Moodle's time of the save, if the grade was read back


@dataclass
class Delivery:
    """What the LMS last showed for one student, and what Vidra has sent it."""

    seen: LmsGrade
    arrived: Sent | None = None  # the upload that `seen` is known to come from
    offered: list[Sent] = field(default_factory=list)  # sent since `seen`; any may have arrived

    def is_newer_than(self, shown: LmsGrade) -> bool:
        if shown.changed_at is None or self.seen.changed_at is None:
            return shown.points is None and self.seen.points is not None
        return shown.changed_at < self.seen.changed_at

    def see(self, shown: LmsGrade) -> None:
        """Takes in the LMS's current grade, and works out which upload, if any, put it there."""
        if (shown.points, shown.changed_at) != (self.seen.points, self.seen.changed_at):
            sent = (*self.offered[::-1], self.arrived)
            self.arrived = next((s for s in sent if s and is_same(s.points, shown.points)), None)
            self.offered = []
        self.seen = shown

    @property
    def is_ours(self) -> bool:
        """Whether Vidra may overwrite the grade: it is empty, or Vidra sent it."""
        sent = (self.arrived, *self.offered)
        return self.seen.points is None or any(one and one.may_change for one in sent)

    def has(self, change: GradeUpdate) -> bool:
        """Whether the LMS has this update, no matter which of the offered uploads arrived."""
        sent = [self.arrived, *self.offered]
        return all(
            s and is_same(s.points, change.points) and s.feedback == change.digest for s in sent
        )

    def offer(self, points: float | None, feedback: str, *, may_replace: bool) -> None:
        """Records an upload. `may_replace` if the instructor lets it replace a teacher's grade."""
        sent = Sent(points, feedback, self.is_ours or may_replace)
        self.offered = [*(other for other in self.offered if other != sent), sent]

    def confirm(self, shown: LmsGrade, feedback: str, saved_at: int) -> None:
        """Records an upload that was read back from the LMS."""
        sent = Sent(shown.points, feedback, self.is_ours, saved_at)
        self.seen, self.arrived, self.offered = shown, sent, []


@dataclass(frozen=True)
class _Contents:
    students: dict[str, Delivery] = field(default_factory=dict)
    format: int = FORMAT


CONTENTS = TypeAdapter(_Contents)


class Deliveries:
    def __init__(self, out: Path) -> None:
        self._path = out / "records" / "lms" / "deliveries.json"
        found = read_intact(self._path, CONTENTS, FORMAT)
        self._contents = found or _Contents()

    def __getitem__(self, student: str) -> Delivery:
        return self._contents.students[student]

    def of(self, student: str, shown: LmsGrade, earlier: Iterable[float]) -> Delivery:
        """For a student with no record, a grade among the `earlier` totals counts as Vidra's."""
        if student not in self._contents.students:
            own = (Sent(shown.points) for points in earlier if is_same(points, shown.points))
            self._contents.students[student] = Delivery(shown, next(own, None))
        return self[student]

    def write(self) -> None:
        if self._contents.students:
            save(self._path, CONTENTS.dump_json(self._contents), durable=True)
