"""Moodle's offline grading worksheet, in Hungarian or English: read as a roster, then filled in."""

import html
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from autograder.intake.handins import HandIn
from autograder.lms import dates, moodle_export
from autograder.lms.roster import Match, Roster, Upload, Verdict, cell, replacing
from autograder.lms.sheets import HEADER_SEARCH, Table, column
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
# Our part of a comment lies between these, so that a regrade replaces it and nothing else.
OPENS, CLOSES = "[Vidra]", "[/Vidra]"
OWN_COMMENT = re.compile(f"{re.escape(OPENS)}.*{re.escape(CLOSES)}", re.DOTALL)


def find_header(table: Table) -> int | None:
    def is_header(row: list[str]) -> bool:
        return all(column(row, *HEADERS[key]) is not None for key in ("id", "status", "graded"))

    return next((at for at, row in enumerate(table.rows[:HEADER_SEARCH]) if is_header(row)), None)


def _words(name: str) -> list[str]:
    """Moodle drops apostrophes from file names, and orders names by the teacher's language."""
    return sorted(filter(None, map(folded, re.split(r"[\s_]+", name))))


def _latest_date(texts: list[str]) -> datetime | None:
    """An override has a column of its own, and a granted extension is named in the status."""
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
        self._by_id = {person.id: person for person in self.people}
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
        self._moment(line, get("graded"))  # refused now, not after an hour of grading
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
        if hand_in.source != moodle_export.SOURCE:
            return super().match(hand_in)
        if team := self._teams.get(folded(hand_in.name) or "none"):
            # The "default group" is everyone without a group: they need not have worked together.
            is_one_team = hand_in.number and len({self._of(p, "group") for p in team}) == 1
            return Match(team, team=hand_in.name) if is_one_team else Match(team, len(team) == 1)
        person = self._by_id.get(hand_in.number)
        if not person:
            return Match([])
        # Numbers differ between assignments, so the name must agree too. Up to Moodle 4.0,
        # a team's files come once for each member, under "group-name".
        group = self._of(person, "group")
        name = hand_in.name[len(group) + 1 :] if group else hand_in.name
        is_blind = self._at["name"] is None and folded(name).endswith(("participant", "resztvevo"))
        agrees = is_blind or _words(person.name) in (_words(name), _words(hand_in.name))
        return Match([person] if agrees else [])

    def upload(self, verdicts: dict[str, Verdict]) -> Upload:
        rows, notices = [self._header], []
        for person in self.people:
            verdict, existing = verdicts.get(person.id), number(self._of(person, "grade"))
            cells = {"grade": "" if existing is None else f"{existing:.2f}"}
            if verdict and verdict.comment:
                cells["comment"] = self._comment(person, verdict.comment)
            elif self._of(person, "comment"):
                continue  # sent back, the teacher's comment would lose its formatting
            if verdict and verdict.grade.is_final:
                maximum = number(self._of(person, "maximum")) or 0
                cells["grade"] = f"{min(verdict.grade.scaled(maximum), maximum):.2f}"
                notices += replacing(person.id, existing, float(cells["grade"]))
            rows.append(self._filled(person, cells))
        step = (
            'Moodle, the assignment\'s "Upload grading worksheet": upload/worksheet.csv, with the'
            " interface in the language that you downloaded it in. If you have uploaded or graded"
            " since that download, Moodle skips those rows: run again with a fresh worksheet."
        )
        return Upload({"worksheet.csv": "\ufeff" + raw_csv(rows)}, [step], notices)

    def _comment(self, person: Person, ours: str) -> str:
        theirs = html.unescape(OWN_COMMENT.sub("", self._of(person, "comment"))).strip()
        text = f"{theirs}\n{OPENS} {ours} {CLOSES}".strip()
        return f"<p>{html.escape(text, quote=False)}</p>".replace("\n", "<br>\n")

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
