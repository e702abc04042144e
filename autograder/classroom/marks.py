"""`marks.xlsx`: the one workbook in which the instructor marks written answers and overrides."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.classroom import grades
from autograder.classroom.matching import Entry
from autograder.lms import sheets
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.grade import Mark, Override
from autograder.model.policy import Policy
from autograder.model.storage import save
from autograder.model.text import folded
from autograder.report import tables
from autograder.report.tables import Sheet

# Headers, with the width of each column.
EXPLANATIONS = {
    "student": 14, "name": 22, "exercise": 9, "answer": 70, "rubric": 40, "out of": 7,
    "points": 8, "comment": 35, "earlier points": 13, "earlier answer": 50,
}  # fmt: skip
OVERRIDES = {"student": 14, "name": 22, "item": 14, "value": 8, "reason": 70, "for work": 12}


class Marks:
    def __init__(self, out: Path, assignment: Assignment, policy: Policy) -> None:
        self._path, self._copies = out / "marks.xlsx", out / "records" / "marks"
        self._assignment, self._policy = assignment, policy
        self.explanations: dict[str, dict[str, Mark]] = defaultdict(dict)
        self.overrides: dict[str, dict[str, Override]] = defaultdict(dict)
        self.unfilled: dict[tuple[str, str], str] = {}  # override rows with no value yet
        self._named: list[tuple[str, str, str]] = []  # each override's row, student and name
        self._content = b""
        if not self._path.exists() and (self._copies / "latest.xlsx").exists():
            save(self._path, (self._copies / "latest.xlsx").read_bytes())
        self._as_read: list[list[list[str]]] = []
        if self._path.exists():
            self._content = self._path.read_bytes()
            book = sheets.worksheets(self._path)
            for where, row in self._rows(book, "Explanations", EXPLANATIONS):
                self._read_mark(where, row)
            for where, row in self._rows(book, "Overrides", OVERRIDES):
                self._read_override(where, row)

    def is_stale(self) -> bool:
        return self._path.exists() and self._path.read_bytes() != self._content

    def _rows(
        self, book: dict[str, sheets.Table], title: str, headers: dict[str, int]
    ) -> Iterator[tuple[str, dict[str, str]]]:
        table = book.get(title, sheets.Table(self._path, []))
        for at, row in enumerate(table.rows[:30]):
            columns = {
                name: index for name in headers if (index := sheets.column(row, name)) is not None
            }
            if len(columns) == len(headers):
                read = [
                    (n, {k: cells[i] for k, i in columns.items()}) for n, cells in table.below(at)
                ]
                self._as_read.append([list(cells.values()) for _, cells in read])
                yield from ((f"{self._path}, {title}, row {n}", cells) for n, cells in read)
                return
        raise UserError(f"{self._path} needs a sheet {title} with the columns {', '.join(headers)}")

    def _read_mark(self, where: str, row: dict[str, str]) -> None:
        student, exercise = row["student"].strip(), row["exercise"].strip().lower()
        if exercise in self.explanations[student]:
            raise UserError(f"{where}: a second row for {student} and {exercise}")
        item = self._policy.explanations.get(exercise)
        self.explanations[student][exercise] = Mark(
            row["answer"],
            _amount(where, row["points"], item.points if item else float("inf")),
            row["comment"],
            row["earlier answer"],
            _amount(where, row["earlier points"], float("inf")),
        )

    def _read_override(self, where: str, row: dict[str, str]) -> None:
        student, item = row["student"].strip(), row["item"].strip().lower()
        most = grades.overridable(self._assignment, self._policy)
        if not student:
            raise UserError(f"{where}: an override needs the student's id or Neptun code")
        self._named.append((where, student, row["name"]))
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

    def adopt(self, student: str, aliases: set[str]) -> None:
        """Rows may name a student by file, code or e-mail. They all come under one id."""
        both: tuple[dict[str, Any], ...] = self.explanations, self.overrides
        for alias in {*aliases, *map(str.lower, aliases)} - {student}:
            for table in both:
                for item in set(table.get(alias, ())) - set(table[student]):
                    table[student][item] = table[alias].pop(item)

    def require_right_names(self, entries: list[Entry]) -> None:
        """A mistyped id shows where the name beside it is another student's."""
        names = {folded(entry.person.name) for entry in entries} - {""}
        owners = {alias.casefold(): e.person.name for e in entries for alias in e.aliases}
        for where, student, name in self._named:
            owner = owners.get(student.casefold(), name)
            if folded(name) in names and folded(name) != folded(owner):
                raise UserError(f"{where}: the student {student} is {owner}, not {name}")

    def stamp(self, student: str, work: str) -> None:
        """A new override is for the work as it is now."""
        own = self.overrides[student]
        own |= {item: replace(o, work=work) for item, o in own.items() if not o.work}

    def follow(self, student: str, answers: dict[str, str]) -> None:
        answers = {exercise: tables.for_excel(text) for exercise, text in answers.items()}
        self.explanations[student] = grades.following(
            self.explanations[student], answers, self._policy
        )

    def ask_days_late(self, student: str) -> None:
        self.unfilled.setdefault((student, grades.DAYS_LATE), "Az LMS szerint késve érkezett.")

    def save(self, names: dict[str, str]) -> None:
        """Every version that the instructor saved stays under records/."""
        book = [
            Sheet("Explanations", EXPLANATIONS, list(self._mark_rows(names)), wraps=True),
            Sheet("Overrides", OVERRIDES, list(self._override_rows(names))),
        ]
        if self.is_stale():
            raise UserError(f"{self._path} was saved just now; run the command again")
        if self._content:
            version = hashlib.sha256(self._content).hexdigest()[:12]
            save(self._copies / f"{version}.xlsx", self._content, durable=True)
        if [[list(map(tables.written, row)) for row in s.rows] for s in book] != self._as_read:
            self._content = tables.xlsx(book)
            save(self._path, self._content, durable=True)
        save(self._copies / "latest.xlsx", self._content, durable=True)

    def _mark_rows(self, names: dict[str, str]) -> Iterator[list[tables.Cell]]:
        marks = [(e, s, mark) for s, own in self.explanations.items() for e, mark in own.items()]
        for exercise, student, mark in sorted(marks, key=lambda entry: entry[:2]):
            item = self._policy.explanations.get(exercise)
            yield [
                student, names.get(student, ""), exercise, mark.answer,
                item.rubric if item else "", item.points if item else None,
                mark.points, mark.comment, mark.earlier_points, mark.earlier_answer,
            ]  # fmt: skip

    def _override_rows(self, names: dict[str, str]) -> Iterator[list[tables.Cell]]:
        for student, own in self.overrides.items():
            for item, o in own.items():
                yield [student, names.get(student, ""), item, o.value, o.reason, o.work]
        for (student, item), reason in self.unfilled.items():
            if item not in self.overrides[student]:
                yield [student, names.get(student, ""), item, None, reason, ""]


def _amount(where: str, text: str, most: float) -> float | None:
    if not text.strip():
        return None
    value = sheets.number(text)
    if value is None or not 0 <= value <= most:
        raise UserError(f"{where}: {text!r} is not a number from 0 to {most:g}")
    return value
