"""Each grade as the last run left it, and a log of every move, for appeals."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from autograder.classroom import changes
from autograder.classroom.basis import Basis
from autograder.classroom.course import Course
from autograder.intake.files import normal
from autograder.model.doubt import Acceptance
from autograder.model.errors import UserError
from autograder.model.grade import Grade
from autograder.model.message import Message
from autograder.model.policy import Policy
from autograder.model.storage import read_stored, save
from autograder.report import catalogues, tables

FORMAT = 2


@dataclass(frozen=True)
class Standing:
    grade: Grade
    basis: Basis | None  # None where nothing was handed in
    work: str  # its id as last seen, which a run without it or a fault of ours does not change
    timed: str = ""  # the digest of the files that the roster's time of hand-in belongs to


@dataclass(frozen=True)
class Move:
    at: datetime
    student: str
    before: float | None
    after: float | None
    why: tuple[Message, ...]


@dataclass(frozen=True)
class _Contents:
    standings: dict[str, Standing]
    moves: list[Move]
    policy_file: str = ""
    accepted: dict[str, list[Acceptance]] = field(default_factory=dict)  # by student or team
    format: int = FORMAT


CONTENTS = TypeAdapter(_Contents)


def _move(student: str, old: Standing, new: Standing) -> Move:
    causes = old.basis.differences(new.basis) if old.basis and new.basis else []
    why = *(Message(f"why.{cause}") for cause in causes), *changes.reasons(old.grade, new.grade)
    now = datetime.now(UTC).replace(microsecond=0)
    return Move(now, student, old.grade.total, new.grade.total, why)


class Ledger:
    def __init__(self, out: Path, course: Course) -> None:
        self._path, self._log = out / "records" / "ledger" / "grades.json", out / "changes.csv"
        found = read_stored(self._path, CONTENTS, FORMAT)
        if not found and self._path.exists():
            raise UserError(f"{self._path} is damaged; restore it, or move it away to start anew")
        file = course.policy_file
        name = normal(file.name) if file and course.policy != Policy() else ""
        self._contents = replace(found or _Contents({}, []), policy_file=name, format=FORMAT)
        self._course, self._last_policy = course, found.policy_file if found else ""

    def require_same_files(self, forgotten: Collection[str]) -> None:
        """For a folder that does not remember its run: no penalty may vanish by an oversight."""
        people = [standing.grade.person for standing in self._contents.standings.values()]
        had_roster = any(p.code or p.email or p.submitted_at for p in people)
        for option, was_given, file in (
            ("policy", self._last_policy, self._course.policy_file),
            ("roster", had_roster, self._course.roster_file),
        ):
            if was_given and not file and option not in forgotten:
                raise UserError(
                    f"the grades in {self._log.parent} follow a --{option}; give it once more,"
                    f" or drop it with --forget {option}"
                )

    def accepted(self, author: str) -> list[Acceptance]:
        """Changes to this list are saved with the next entry."""
        return self._contents.accepted.setdefault(author, [])

    def timed_files(self, student: str, handed_in_at: datetime | None) -> str:
        """The digest of the files that an earlier run saw with this same time of hand-in."""
        last = self._contents.standings.get(student)
        if not last or not handed_in_at or last.grade.person.submitted_at != handed_in_at:
            return ""
        return last.timed or (last.basis.submission if last.basis else "")

    def grade_of(self, student: str) -> Grade | None:
        standing = self._contents.standings.get(student)
        return standing.grade if standing else None

    def work_of(self, student: str) -> str | None:
        standing = self._contents.standings.get(student)
        return standing.work if standing else None

    def enter(self, standings: dict[str, Standing]) -> list[Move]:
        earlier = self._contents.standings
        moves = [
            _move(student, earlier[student], new)
            for student, new in standings.items()
            if student in earlier and changes.has_moved(earlier[student].grade, new.grade)
        ]
        self._contents = replace(
            self._contents, standings=earlier | standings, moves=self._contents.moves + moves
        )
        save(self._path, CONTENTS.dump_json(self._contents), durable=True)
        words = catalogues.of_engine("en")
        rows = [
            (m.at.isoformat(), m.student, m.before, m.after, changes.in_words(m.why, words))
            for m in self._contents.moves
        ]
        if rows:
            save(self._log, tables.csv_text([("time", "student", "from", "to", "why"), *rows]))
        return moves
