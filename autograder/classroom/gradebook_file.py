"""The gradebook of an output folder."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, model_validator

from autograder.classroom.inputs import ResultInputs
from autograder.gradebook.state import Gradebook, GradingRules, Ledger, Move
from autograder.gradebook.store import GradebookStore
from autograder.model.assignment import Assignment
from autograder.model.policy import Policy
from autograder.model.storage import read_intact, save
from autograder.report import history

FORMAT = 3


@dataclass(frozen=True)
class LastSeen:
    """A student's files, as the last run saw them."""

    basis: ResultInputs | None  # None where nothing was handed in
    # The work's id; it stays the same through a grader fault, or a run that lacks the files.
    work: str
    timed: str = ""  # the digest of the files that the roster's time of hand-in belongs to


class _Contents(BaseModel):
    rules: GradingRules = GradingRules()
    ledgers: dict[str, Ledger] = {}
    # Ledgers of formats 1 and 2, which kept no attempts. Each moves to `ledgers` at its student's
    # next run.
    imported: dict[str, Ledger] = {}
    seen: dict[str, LastSeen] = {}
    moves: list[Move] = []
    policy_file: str = ""  # formats 1 and 2 kept this name in place of the rules
    format: int = FORMAT

    @model_validator(mode="before")
    @classmethod
    def _from_formats_1_and_2(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "standings" not in data:
            return data
        seen, accepted = data["standings"], data.get("accepted", {})
        imported = {key: _ledger(one["grade"], accepted.get(key)) for key, one in seen.items()}
        return data | {"imported": imported, "seen": seen, "format": FORMAT}


def _ledger(grade: dict[str, Any], accepted: Any) -> dict[str, Any]:
    def versions(mark: dict[str, Any]) -> list[dict[str, Any]]:
        earlier = {"answer": mark["earlier_answer"], "points": mark["earlier_points"]}
        own = {name: mark[name] for name in ("answer", "points")}
        is_given = own["points"] is not None and (own["answer"] or own["points"] or mark["comment"])
        given = [own] if is_given else [earlier] if earlier["points"] is not None else []
        return [one | {"comment": mark["comment"]} for one in given]

    return {
        "enrolment": {"person": grade["person"]},
        "marks": {exercise: versions(mark) for exercise, mark in grade["marks"].items()},
        "overrides": grade["overrides"],
        "accepted": accepted or grade.get("accepted", ()),
        "grade": grade,
    }


CONTENTS = TypeAdapter(_Contents)


class GradebookFile(GradebookStore):
    """Changes reach the disk together, with `write`."""

    def __init__(self, out: Path, assignment: Assignment) -> None:
        self._path, self._log = out / "records" / "ledger" / "grades.json", out / "changes.csv"
        found = read_intact(self._path, CONTENTS, FORMAT)
        self.assignment, self._contents = assignment, found or _Contents()
        self.seen = self._contents.seen

    @property
    def options_in_force(self) -> list[str]:
        """Which of --policy and --roster the stored grades were made with."""
        people = [ledger.enrolment.person for ledger in self._every_ledger().values()]
        policies = self._contents.rules.policy, Policy()
        own, usual = map(self.assignment.with_own_marking, policies)
        was_given = {
            "policy": self._contents.policy_file or own != usual,
            "roster": any(p.code or p.email or p.submitted_at for p in people),
        }
        return [option for option, is_so in was_given.items() if is_so]

    def earlier_shares(self) -> dict[str, list[float]]:
        """Every total that each student has had, as a share of the maximum."""
        grades = {key: one.grade for key, one in self._every_ledger().items() if one.grade}
        totals = {key: {grade.total} for key, grade in grades.items()}
        for move in (move for move in self.history() if move.student in totals):
            totals[move.student] |= {move.before, move.after}
        return {
            key: [total / grades[key].out_of for total in own if total is not None]
            for key, own in totals.items()
        }

    def _every_ledger(self) -> dict[str, Ledger]:
        return self._contents.imported | self._contents.ledgers

    def ledger_of(self, student: str) -> Ledger | None:
        return self._contents.ledgers.get(student) or self._contents.imported.get(student)

    def load(self, students: Collection[str] | None = None) -> Gradebook:
        chosen = self._contents.ledgers if students is None else students
        found = {student: ledger for student in chosen if (ledger := self.ledger_of(student))}
        return Gradebook(self._contents.rules, found)

    def history(self) -> list[Move]:
        return self._contents.moves

    def _save(self, old: Gradebook, new: Gradebook, moves: list[Move]) -> None:
        contents = self._contents
        contents.rules, contents.policy_file = new.rules, ""
        contents.ledgers.update(new.ledgers)
        contents.moves.extend(moves)
        for student in new.ledgers:
            contents.imported.pop(student, None)

    def write(self) -> None:
        save(self._path, CONTENTS.dump_json(self._contents), durable=True)
        people = {key: ledger.enrolment.person for key, ledger in self._every_ledger().items()}
        save(self._log, history.csv_text(self.history(), people))
