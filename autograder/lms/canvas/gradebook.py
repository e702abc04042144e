"""Canvas's gradebook CSV: read as a roster, then cut down to one column and filled in."""

import re
from pathlib import Path

from autograder.intake.handins import HandIn
from autograder.lms.canvas import export
from autograder.lms.roster import GradeUpdate, LmsGrade, Match, Roster, UploadFiles, cell
from autograder.lms.sheets import Table, candidate_tables, column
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
REQUIRED = ("Student", "LastName"), ("ID",), ("Section",), ("SIS Login ID", "SIS User ID")
NO_GRADE_WANTED = ("ex", "na")  # excused; not assigned


def read_groups(path: Path) -> dict[str, str]:
    """Each user's group, from the roster CSV of a group set."""
    for table in candidate_tables(path):
        if (header := table.find_header(["canvas_user_id"], ["group_name"])) is not None:
            titles = table.rows[header]
            user, group = column(titles, "canvas_user_id"), column(titles, "group_name")
            rows = (row for _, row in table.below(header))
            return {cell(row, user).removesuffix(".0"): cell(row, group) for row in rows}
    raise UserError(f"{path} is no Canvas group roster, with canvas_user_id and group_name")


class CanvasGradebook(Roster):
    """`wanted` names the column to fill. If a new column is needed, `points` is its maximum."""

    def __init__(
        self, table: Table, header: int, assignment: Assignment, wanted: str | None, points: float
    ) -> None:
        self.groups: dict[str, str] = {}
        self._has_unknown_groups = False
        self._table, self._header, self._assignment = table, table.rows[header], assignment
        self._title = catalogues.load(assignment).text("title")
        self._identity = [i for name in IDENTITY if (i := column(self._header, name)) is not None]
        self._target = self._choose_column(wanted)
        if self._target is not None:
            self.column = ASSIGNMENT_HEADER.sub(r"\2", self._header[self._target])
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
        self._points = self._maximum or points
        super().__init__(people)

    def _choose_column(self, wanted: str | None) -> int | None:
        """The `wanted` column, else the assignment's namesake, else the only one. None for a new
        one.
        """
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
        """Canvas names a group's files with the group's name and one member's id."""
        if hand_in.source != export.SOURCE:
            return super().match(hand_in)
        if not (person := self._by_id.get(hand_in.number)):
            return Match([])
        if (team := self.groups.get(person.id)) and folded(team) == folded(hand_in.name):
            return Match([p for p in self.people if self.groups.get(p.id) == team], team=team)
        self._has_unknown_groups |= not self.groups and folded(hand_in.name) != folded(person.name)
        return Match([person])

    def grade_of(self, person: str) -> LmsGrade | None:
        text = cell(self._rows[person], self._target)
        points = number(text.removesuffix("%"))
        if points is None and text and not self._by_id[person].is_locked:
            return LmsGrade(None, self._points, obstacle="letter_grade")
        return LmsGrade(
            points and points * (self._points / 100 if "%" in text else 1), self._points
        )

    def upload(self, changes: dict[str, GradeUpdate]) -> UploadFiles:
        """Canvas imports every cell, so the file has only the changed rows and one column."""
        title = self._title if self._target is None else self._header[self._target]
        possible = ["    Points Possible", *[""] * (len(self._identity) - 1), f"{self._points:.2f}"]
        rows = [[*(self._header[i] for i in self._identity), title], possible]
        for user, change in ((user, changes[user]) for user in self._rows if user in changes):
            if change.is_final and (shown := self.grade_of(user)) and change.points != shown.points:
                names = (as_text(self._rows[user][i]) for i in self._identity)
                rows.append([*names, f"{change.points:.2f}"])
        step = (
            f'Canvas, Grades, "Import": upload/gradebook.csv. It fills the column "{title}".'
            " If its preview shows a grade entered since your export, export and run again."
        )
        if self._target is None:
            step += " That is a new assignment: to fill an existing one, run again with --column."
        if self._has_unknown_groups:
            step += " If this is group work, give the group set's roster as --groups."
        separator = ";" if self._table.separator == ";" else ","
        return UploadFiles(
            {"gradebook.csv": "\ufeff" + raw_csv(rows, separator)}, [step] if rows[2:] else []
        )
