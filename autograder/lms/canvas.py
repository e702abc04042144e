"""Canvas's gradebook CSV: read as a roster, then cut down to one column and filled in."""

import re

from autograder.intake.handins import HandIn
from autograder.lms import canvas_export
from autograder.lms.roster import Match, Roster, Upload, Verdict, cell, replacing
from autograder.lms.sheets import HEADER_SEARCH, Table, column
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.grade import Person
from autograder.model.text import folded, number
from autograder.report import catalogues
from autograder.report.tables import as_text, raw_csv

ASSIGNMENT_HEADER = re.compile(r"(.*?)\s*[(\uff08](\d+)[)\uff09]\s*")
IDENTITY = (
    "Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID", "Integration ID",
    "Root Account", "Section",
)  # fmt: skip
NO_GRADE_WANTED = ("ex", "na")  # excused; not assigned


def find_header(table: Table) -> int | None:
    def is_header(row: list[str]) -> bool:
        names = ("Student", "LastName"), ("ID",), ("Section",), ("SIS Login ID", "SIS User ID")
        return all(column(row, *spellings) is not None for spellings in names)

    return next((at for at, row in enumerate(table.rows[:HEADER_SEARCH]) if is_header(row)), None)


class Gradebook(Roster):
    def __init__(self, table: Table, header: int, assignment: Assignment, wanted: str | None):
        self._table, self._header, self._assignment = table, table.rows[header], assignment
        self._title = catalogues.load(assignment).text("title")
        self._identity = [i for name in IDENTITY if (i := column(self._header, name)) is not None]
        self._target = self._choose_column(wanted)
        self._maximum: float | None = None
        self._rows: dict[str, list[str]] = {}
        people = []
        for line, row in table.below(header):
            user = cell(row, column(self._header, "ID")).removesuffix(".0")
            if folded(row[self._identity[0]]) == "pointspossible":
                self._maximum = number(cell(row, self._target))
            elif user in self._rows:
                raise UserError(f"{table.path}, row {line}: the ID {user} is listed twice")
            elif user:
                self._rows[user] = row
                people.append(self._person(user, row))
        if self._target is not None and not self._maximum:
            raise UserError(f"{table.path}: {self._header[self._target]} has no Points Possible")
        super().__init__(people)
        self._by_id = {person.id: person for person in people}

    def _choose_column(self, wanted: str | None) -> int | None:
        """The one asked for, the one of this name, or the only one. None proposes a new column."""
        titled = {i: m for i, h in enumerate(self._header) if (m := ASSIGNMENT_HEADER.fullmatch(h))}
        if wanted:
            found = [
                i for i, m in titled.items() if folded(wanted) in map(folded, m.group(0, 1, 2))
            ]
            if len(found) != 1:
                known = ", ".join(match[0] for match in titled.values())
                raise UserError(f"--column must name one of the gradebook's assignments: {known}")
            return found[0]
        own = folded(self._assignment.name), folded(self._title)
        found = [i for i, m in titled.items() if folded(m[1]) in own] or list(titled)
        return found[0] if len(found) == 1 else None

    def _person(self, user: str, row: list[str]) -> Person:
        def get(*names: str) -> str:
            return cell(row, column(self._header, *names))

        login = get("SIS Login ID")
        return Person(
            user,
            get("Student") or f"{get('LastName')}, {get('FirstName')}",
            code=get("SIS User ID") or ("" if "@" in login else login),
            email=login if "@" in login else "",
            is_locked=folded(cell(row, self._target)) in NO_GRADE_WANTED,
        )

    def match(self, hand_in: HandIn) -> Match:
        if hand_in.source != canvas_export.SOURCE:
            return super().match(hand_in)
        return Match([self._by_id[hand_in.number]] if hand_in.number in self._by_id else [])

    def upload(self, verdicts: dict[str, Verdict]) -> Upload:
        """Other assignments' columns are left out, so that their newer grades are not undone."""
        maximum = self._maximum or next((v.grade.out_of for v in verdicts.values()), 100)
        title = self._title if self._target is None else self._header[self._target]
        possible = ["    Points Possible", *[""] * (len(self._identity) - 1), f"{maximum:.2f}"]
        rows, notices = [[*(self._header[i] for i in self._identity), title], possible], []
        for user, row in self._rows.items():
            text = cell(row, self._target)  # a blank in its place would erase it
            if user in verdicts and verdicts[user].grade.is_final:
                old, text = number(text), f"{verdicts[user].grade.scaled(maximum):.2f}"
                notices += replacing(user, old, float(text))
            rows.append([*(as_text(row[i]) for i in self._identity), text])
        step = f'Canvas, Grades, "Import": upload/gradebook.csv. It fills the column "{title}".'
        if self._target is None:
            step += " That is a new assignment: to fill an existing one, run again with --column."
        separator = ";" if self._table.separator == ";" else ","
        return Upload({"gradebook.csv": "\ufeff" + raw_csv(rows, separator)}, [step], notices)
