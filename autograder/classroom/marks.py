"""The instructor's marks and overrides, checked, and kept in step with the students' work."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.classroom import grades
from autograder.classroom.course import Course
from autograder.classroom.matching import Entry
from autograder.classroom.workbook import EXPLANATIONS, OVERRIDES, Workbook
from autograder.model.errors import UserError
from autograder.model.grade import Mark, Override
from autograder.model.text import folded, number
from autograder.report import tables


class Marks:
    def __init__(self, out: Path, course: Course, entries: list[Entry]) -> None:
        self._assignment, self._policy = course.assignment, course.policy
        self._names = {entry.key: entry.person.name for entry in entries}
        self.explanations: dict[str, dict[str, Mark]] = defaultdict(dict)
        self.overrides: dict[str, dict[str, Override]] = defaultdict(dict)
        self.unfilled: dict[tuple[str, str], str] = {}  # override rows with no value yet
        self.workbook = Workbook(out)
        for where, row in self.workbook.rows[EXPLANATIONS].items():
            self._read_mark(where, row)
        for where, row in self.workbook.rows[OVERRIDES].items():
            self._read_override(where, row)
        self._require_right_names(entries)

    def _read_mark(self, where: str, row: dict[str, str]) -> None:
        student = row["student"].strip()
        exercise = _spelt(row["exercise"], self._policy.explanations)
        if not exercise:  # a row of the instructor's own, such as a sum
            return
        if exercise in self.explanations[student]:
            raise UserError(f"{where}: a second row for {student} and {exercise}")
        item = self._policy.explanations.get(exercise)
        self.explanations[student][exercise] = Mark(
            row["answer"],
            _amount(where, row["points"], item.points if item else math.inf),
            row["comment"],
            row["earlier answer"],
            _amount(where, row["earlier points"], math.inf),
        )

    def _read_override(self, where: str, row: dict[str, str]) -> None:
        most = grades.overridable(self._assignment, self._policy)
        student, item = row["student"].strip(), _spelt(row["item"], most)
        if not student:
            raise UserError(f"{where}: an override needs the student's id or Neptun code")
        if item not in most:
            raise UserError(f"{where}: the item must be one of {', '.join(most)}")
        value = _amount(where, row["value"], most[item])
        if value is None:
            self.unfilled[student, item] = row["reason"]
        elif not row["reason"].strip():
            raise UserError(f"{where}: an override needs a reason")
        elif item in self.overrides[student]:
            raise UserError(f"{where}: a second override of {item} for {student}")
        else:
            self.overrides[student][item] = Override(value, row["reason"], row["for work"].strip())

    def _require_right_names(self, entries: list[Entry]) -> None:
        """A mistyped id shows where the name beside it is another student's."""
        names = set(map(folded, self._names.values())) - {""}
        owners = {alias.casefold(): e.person.name for e in entries for alias in e.aliases}
        for where, row in self.workbook.rows[OVERRIDES].items():
            student, name = row["student"].strip(), row["name"]
            owner = self._names.get(student) or owners.get(student.casefold(), name)
            if folded(name) in names and folded(name) != folded(owner):
                raise UserError(f"{where}: the student {student} is {owner}, not {name}")

    def adopt(self, student: str, aliases: set[str]) -> None:
        """Rows may name a student by file, code or e-mail. They all come under one id."""
        both: tuple[dict[str, Any], ...] = self.explanations, self.overrides
        for alias in {*aliases, *map(str.lower, aliases)} - {student}:
            for table in both:
                for item in set(table.get(alias, ())) - set(table[student]):
                    table[student][item] = table[alias].pop(item)

    def stamp(self, student: str, work: str) -> None:
        own = self.overrides[student]
        own |= {item: replace(o, work=work) for item, o in own.items() if not o.work}

    def follow(self, student: str, answers: dict[str, str]) -> None:
        answers = {exercise: tables.for_excel(text) for exercise, text in answers.items()}
        self.explanations[student] = grades.following(
            self.explanations[student], answers, self._policy
        )

    def save(self) -> None:
        rows = {EXPLANATIONS: list(self._mark_rows()), OVERRIDES: list(self._override_rows())}
        self.workbook.save(rows)

    def _mark_rows(self) -> Iterator[list[tables.Cell]]:
        marks = [(e, s, mark) for s, own in self.explanations.items() for e, mark in own.items()]
        for exercise, student, mark in sorted(marks, key=lambda entry: entry[:2]):
            item = self._policy.explanations.get(exercise)
            yield [
                student, self._names.get(student, ""), exercise, mark.answer,
                item.rubric if item else "", item.points if item else None,
                mark.points, mark.comment, mark.earlier_points, mark.earlier_answer,
            ]  # fmt: skip

    def _override_rows(self) -> Iterator[list[tables.Cell]]:
        for student, own in self.overrides.items():
            for item, o in own.items():
                yield [student, self._names.get(student, ""), item, o.value, o.reason, o.work]
        for (student, item), reason in self.unfilled.items():
            if item not in self.overrides[student]:
                yield [student, self._names.get(student, ""), item, None, reason, ""]


def _spelt(typed: str, names: Collection[str]) -> str:
    """The name that was meant, in whatever letter case it was typed."""
    typed = typed.strip()
    if typed in names:
        return typed
    return next((name for name in names if name.lower() == typed.lower()), typed)


def _amount(where: str, text: str, most: float) -> float | None:
    if not text.strip():
        return None
    value = number(text)
    if value is None or not 0 <= value <= most:
        allowed = f"from 0 to {most:g}" if most < math.inf else "of points"
        raise UserError(f"{where}: {text!r} is not a number {allowed}")
    return value
