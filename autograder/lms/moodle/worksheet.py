"""Moodle's offline grading worksheet, in Hungarian or English: read as a roster, then filled in."""

import html
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from autograder.intake.handins import HandIn
from autograder.lms import dates
from autograder.lms.moodle import comments, export
from autograder.lms.roster import GradeUpdate, LmsGrade, Match, Roster, UploadFiles, cell
from autograder.lms.sheets import Table, column
from autograder.model.errors import UserError
from autograder.model.grade import Person
from autograder.model.text import folded, number
from autograder.report.tables import as_text, raw_csv

HEADERS = {
    "id": ("Identifier", "Azonosító"),
    "name": ("Full name", "Teljes név"),
    "code": ("ID number", "Azonosítószám", "Username", "Felhasználónév"),
    "email": ("Email address", "E-mail cím"),
    "status": ("Status", "Állapot"),
    "due": ("Due date", "Határidő"),
    "group": ("Group", "Csoport"),
    "grade": ("Grade", "Pont", "Osztályzat"),
    "maximum": ("Maximum grade", "Maximális osztályzat", "Maximális pont"),
    "changeable": ("Grade can be changed", "Az osztályozás módosítható"),
    "submitted": ("Last modified (submission)", "Utolsó módosítás (leadott munka)"),
    "graded": ("Last modified (grade)", "Utolsó módosítás (osztályzat)"),
    "comment": ("Feedback comments", "Visszajelző megjegyzések"),
}
REQUIRED = HEADERS["id"], HEADERS["status"], HEADERS["graded"]
BLIND = re.compile(r"participant|resztvevo")


def _words(name: str) -> list[str]:
    """A name's words, in sorted order: Moodle drops apostrophes and may swap the names."""
    return sorted(filter(None, map(folded, re.split(r"[\s_]+", name))))


def _latest_date(texts: list[str]) -> datetime | None:
    """The latest readable date. An override has its own column; an extension is in the status."""
    found = []
    for text in texts:
        with suppress(ValueError):
            found.append(dates.parse(text.rpartition(": ")[2]).replace(tzinfo=None))
    return max(found, default=None)


class Worksheet(Roster):
    def __init__(self, table: Table, header: int, zone: ZoneInfo | None) -> None:
        self._path, self._header, self._zone = table.path, table.rows[header], zone
        self._at = {key: column(self._header, *names) for key, names in HEADERS.items()}
        maximum = self._at["maximum"]
        if maximum is None:
            raise UserError(f"{table.path} has no maximum grade; grade by points, not on a scale")
        if self._at["grade"] is None:  # its Hungarian name varies, its place does not
            self._at["grade"] = maximum - 1
        self._rows: dict[str, tuple[int, list[str]]] = {}
        super().__init__([self._person(line, row) for line, row in table.below(header)])
        self._teams: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            self._teams[folded(self._of(person, "group"))].append(person)

    def _of(self, person: Person, key: str) -> str:
        return cell(self._rows[person.id][1], self._at[key])

    def _person(self, line: int, row: list[str]) -> Person:
        def get(key: str) -> str:
            return cell(row, self._at[key])

        participant = re.search(r"\d+$", get("id"))
        if not participant or participant[0] in self._rows:
            raise UserError(f"{self._path}, row {line}: no participant of its own in {get('id')!r}")
        if not number(get("maximum")):
            raise UserError(f"{self._path}, row {line}: {get('maximum')!r} is no maximum grade")
        self._rows[participant[0]] = line, row
        self._moment(line, get("graded"))  # fail on a bad date now, not after grading
        submitted_at, status = self._moment(line, get("submitted")), folded(get("status"))
        is_final = status.startswith(("submitted", "osztalyozasraleadva"))
        return Person(
            participant[0],
            get("name") or get("id"),
            get("code"),
            get("email"),
            submitted_at=submitted_at,
            has_handed_in=None if self._at["submitted"] is None else is_final,
            due_at=_latest_date([get("due"), *get("status").split(" - ")]),
            is_draft=status.startswith(("draft", "piszkozat")),
            is_locked=folded(get("changeable")) in ("no", "nem"),
        )

    def _moment(self, line: int, text: str) -> datetime | None:
        try:
            return None if text in ("", "-") else dates.parse(text)
        except ValueError as error:
            raise UserError(
                f"{self._path}, row {line}: cannot be sure of the date and time in {text!r};"
                " use the worksheet as Moodle wrote it"
            ) from error

    def match(self, hand_in: HandIn) -> Match:
        if hand_in.source != export.SOURCE:
            return super().match(hand_in)
        if team := self._teams.get(folded(hand_in.name) or "none"):
            # The "default group" is everyone without a group: they need not have worked together.
            is_one_team = hand_in.number and len({self._of(p, "group") for p in team}) == 1
            return Match(team, team=hand_in.name) if is_one_team else Match(team, len(team) == 1)
        person = self._by_id.get(hand_in.number)
        if not person:
            return Match([])
        # Participant numbers differ between assignments, so the name must agree too.
        # Up to Moodle 4.0, a team's files come once for each member, under "group-name".
        group = self._of(person, "group")
        name = hand_in.name[len(group) + 1 :] if group else hand_in.name
        # Under blind marking, a manager's worksheet has names such as "Participant 3 (Anna Kiss)".
        is_blind = BLIND.search(folded(name)) and BLIND.match(folded(person.name))
        agrees = is_blind or _words(person.name) in (_words(name), _words(hand_in.name))
        return Match([person] if agrees else [])

    def grade_of(self, person: str) -> LmsGrade | None:
        found, line = self._by_id[person], self._rows[person][0]
        times = found.submitted_at, self._moment(line, self._of(found, "graded"))
        latest = max((time.replace(tzinfo=UTC).timestamp() for time in times if time), default=0)
        points, maximum = (number(self._of(found, key)) for key in ("grade", "maximum"))
        return LmsGrade(points, maximum or 0, latest)

    def upload(self, changes: dict[str, GradeUpdate]) -> UploadFiles:
        rows = [self._header]
        for person in (person for person in self.people if person.id in changes):
            change = changes[person.id]
            theirs = html.unescape(comments.teachers_part(self._of(person, "comment")))
            cells = {
                "grade": "" if change.points is None else f"{change.points:.2f}",
                "comment": comments.joined(change.comment, comments.as_html(theirs)),
            }
            rows.append(self._filled(person, cells))
        step = (
            'Moodle, "Upload grading worksheet" ("Osztályozó munkalap feltöltése"):'
            " upload/worksheet.csv, with the interface in the language that you downloaded it in."
            f" Moodle should list changes for {len(changes)} students. If it lists fewer, the"
            " worksheet was out of date: download it and run again before you go on."
        )
        return UploadFiles({"worksheet.csv": "\ufeff" + raw_csv(rows)}, [step] if changes else [])

    def _filled(self, person: Person, cells: dict[str, str]) -> list[str]:
        line, original = self._rows[person.id]
        row = [text if text == "-" else as_text(text) for text in original]
        # Moodle cannot read its own Hungarian dates, and then silently ignores a regrade.
        if graded := self._moment(line, self._of(person, "graded")):
            cells["graded"] = graded.replace(tzinfo=graded.tzinfo or self._zone).isoformat()
        for key, text in cells.items():
            if (index := self._at[key]) is not None:
                row[index] = text
        return row
