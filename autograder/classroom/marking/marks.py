"""Keeps the rows of `marks.xlsx` and the gradebook in step."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from autograder.classroom.marking.rows import ITEM, Key, Rows, as_cell
from autograder.classroom.marking.workbook import COLUMNS, CONFLICT, EXPLANATIONS, OVERRIDES, Row
from autograder.classroom.matching import Entry
from autograder.classroom.setup import GradingSetup
from autograder.gradebook import events
from autograder.gradebook.marks import BLANK, given_for, normalised
from autograder.gradebook.state import Ledger
from autograder.model.grade import DAYS_LATE, Hold, Mark, Override
from autograder.model.message import Message
from autograder.model.text import number
from autograder.report import tables

SOURCE = (Message("why.workbook"),)


def _of_mark(mark: Mark | None) -> Row:
    mark = mark or Mark("")
    return {"points": as_cell(mark.points), "comment": mark.comment, CONFLICT: mark.conflict}


def _of_override(override: Override) -> Row:
    value, work = as_cell(override.value), override.work
    return {
        "value": value,
        "reason": override.reason,
        "for work": work,
        CONFLICT: override.conflict,
    }


class Marks:
    def __init__(self, out: Path, setup: GradingSetup, entries: list[Entry], user: str) -> None:
        self._setup, self._user = setup, user
        self.rows = Rows(out, setup, entries)
        self._items: dict[tuple[str, str], list[str]] = defaultdict(list)
        for title, student, item in self.rows.by_key:
            self._items[title, student].append(item)

    def entered(self, entry: Entry, ledger: Ledger, work: str) -> Iterator[events.GradeEvent]:
        """An event for each row that differs from the ledger. New overrides apply to `work`."""
        for exercise in self._items[EXPLANATIONS, entry.author]:
            key, given = (EXPLANATIONS, entry.author, exercise), ledger.marks.get(exercise, ())
            for mark in self._marks(key, given):
                seen = given_for(mark.answer, given)
                if _of_mark(mark) != _of_mark(seen):
                    by = self._author(key)
                    yield events.Marked((entry.key,), exercise, mark, seen, by=by, why=SOURCE)
        # A missing row withdraws its override, but a missing workbook withdraws none.
        in_force = ledger.overrides if self.rows.copies.latest else ()
        for item in dict.fromkeys([*self._items[OVERRIDES, entry.key], *in_force]):
            key, old, new = (OVERRIDES, entry.key, item), ledger.overrides.get(item), None
            if (row := self.rows.by_key.get(key)) and (value := number(row["value"])) is not None:
                row["for work"] = row["for work"].strip() or work
                new = Override(value, row["reason"], row["for work"], row[CONFLICT])
            if (new and _of_override(new)) != (old and _of_override(old)):
                yield events.Overridden(entry.key, item, new, old, by=self._author(key), why=SOURCE)

    def _author(self, key: Key) -> str:
        return self.rows.authors.get(key) or self._user

    def _marks(self, key: Key, given: tuple[Mark, ...]) -> list[Mark]:
        """The marks in a row: for its current answer, and for earlier versions of the answer."""
        row, found = self.rows.by_key[key], {}
        earlier, points = row["earlier answer"], number(row["earlier points"])
        if points is not None and not given_for(earlier, given):
            found[normalised(earlier)] = Mark(earlier, points, row["comment"])
        for one in (*self.rows.outdated[key], row):
            mark = Mark(
                one["answer"], number(one["points"]), one["comment"], conflict=one[CONFLICT]
            )
            # A changed answer's row still shows the comment on the earlier one.
            is_inherited = mark.points is None and mark.comment in ("", *(m.comment for m in given))
            if given_for(mark.answer, given) or not is_inherited:
                found[normalised(mark.answer)] = mark
        return list(found.values())

    def show(self, entry: Entry, ledger: Ledger) -> None:
        """Writes this student's ledger back into their rows."""
        assert ledger.grade
        for exercise, current in ledger.grade.marks.items():
            key, given = (EXPLANATIONS, entry.author, exercise), ledger.marks.get(exercise, ())
            own = given_for(current.answer, given)
            if own or current != BLANK or key in self.rows.by_key:
                question = self._setup.policy.explanations[exercise]
                earlier = given_for(current.earlier_answer, given) or Mark("")
                cells = _of_mark(own or Mark("", comment=earlier.comment)) | {
                    "answer": current.answer,
                    "rubric": question.rubric,
                    "out of": as_cell(question.points),
                    "earlier points": as_cell(current.earlier_points),
                    "earlier answer": current.earlier_answer,
                }
                self._put(key, "" if entry.team else entry.person.name, cells)
        for item, override in ledger.overrides.items():
            if (OVERRIDES, entry.key, item) not in self.rows.by_key:
                self._put((OVERRIDES, entry.key, item), entry.person.name, _of_override(override))
        for item in self._items[OVERRIDES, entry.key]:
            self._put((OVERRIDES, entry.key, item), entry.person.name, {})
        days_key = OVERRIDES, entry.key, DAYS_LATE
        if Hold.DAYS_LATE in ledger.grade.holds and days_key not in self.rows.by_key:
            reason = self._setup.student_words.text("sum.late")
            self._put(days_key, entry.person.name, {"reason": reason})

    def _put(self, key: Key, name: str, cells: Row) -> None:
        title, student, item = key
        if key not in self.rows.by_key:
            self.rows.by_key[key] = dict.fromkeys(COLUMNS[title], "")
        cells = cells | {"student": student, "name": name, ITEM[title]: item}
        self.rows.by_key[key] |= {header: tables.for_excel(text) for header, text in cells.items()}
