"""The base class of rosters. It also reads any plain list of Neptun codes or e-mail addresses."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from autograder.intake.handins import HandIn
from autograder.lms.sheets import HEADER_SEARCH, Table, column
from autograder.model.errors import UserError
from autograder.model.grade import Person
from autograder.model.text import folded

FEEDBACK_FILE = "visszajelzes.html"
CODE_HEADERS = (
    "Neptun kód", "Neptun", "Neptun code", "Neptun azonosító", "Neptun ID", "Hallgató Neptun kódja",
    "Azonosítószám", "ID number", "Kód",
)  # fmt: skip
EMAIL_HEADERS = ("E-mail cím", "E-mail", "Email address")
NAME_HEADERS = (
    "Név", "Teljes név", "Hallgató neve", "Nyomtatási név", "Name", "Full name", "Student",
)  # fmt: skip
NAME_PARTS = (("Vezetéknév", "Last name", "Surname"), ("Keresztnév", "Utónév", "First name"))


@dataclass(frozen=True)
class Match:
    """Several people are a team only if `is_certain`; otherwise they are the candidates."""

    people: list[Person]
    is_certain: bool = True
    team: str = ""


@dataclass
class UploadFiles:
    files: dict[str, str | bytes] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LmsGrade:
    """What the LMS has for one student."""

    points: float | None
    maximum: float
    changed_at: float | None = None  # of the grade or the work, where the LMS tells
    obstacle: str = ""  # why the LMS cannot take a grade now, as a kind of notice


@dataclass(frozen=True)
class GradeUpdate:
    """The grade and the feedback to send for one student."""

    points: float | None
    is_final: bool  # if not, the points are the LMS's own, and only feedback is sent
    comment: str  # plain text; empty while there is nothing to tell
    page: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.comment.encode() + self.page).hexdigest()[:20]


@dataclass(frozen=True)
class FeedbackFile:
    """The feedback on one hand-in."""

    hand_in: HandIn
    page: bytes
    text: str


class Roster:
    is_live = False  # read from the LMS's web service, which takes the grades back too
    is_current = False  # fetched from the LMS during this run
    takes_files = True  # whether the LMS accepts feedback files
    column = ""  # the id of the gradebook column to fill, where the LMS has several

    def __init__(self, people: Iterable[Person]) -> None:
        self.people = list(people)
        self._by_id = {person.id: person for person in self.people}
        self._by_identifier: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            for identifier in {person.code.casefold(), person.email.casefold()} - {""}:
                self._by_identifier[identifier].append(person)

    @classmethod
    def read(cls, table: Table) -> Self | None:
        def merit(at: int) -> tuple[int, bool]:
            """Ranks a row as the header. A title above it may have a header's word, but fewer."""
            row, kinds = table.rows[at], (CODE_HEADERS, EMAIL_HEADERS, NAME_HEADERS, *NAME_PARTS)
            return sum(column(row, *names) is not None for names in kinds), all(row)

        rows = enumerate(table.rows[:HEADER_SEARCH])
        headers = [at for at, row in rows if column(row, *CODE_HEADERS, *EMAIL_HEADERS) is not None]
        if not headers:
            return None
        at = max(headers, key=merit)
        code, email = (column(table.rows[at], *names) for names in (CODE_HEADERS, EMAIL_HEADERS))
        return cls(_people(table, at, code, email))

    def match(self, hand_in: HandIn) -> Match:
        """Looks for a whole code or address in the hand-in's name, then in its file names."""
        people = self._named_in([hand_in.name])
        if not people:
            with suppress(OSError):  # grading will report the error
                people = self._named_in(file.name for file in hand_in.files())
        return Match(people, is_certain=len(people) == 1)

    def _named_in(self, names: Iterable[str]) -> list[Person]:
        found: dict[str, Person] = {}
        for name in map(str.casefold, names):
            words = list(re.finditer(r"[^\W_]+", name))[:40]
            spans = {(a.start(), b.end()) for i, a in enumerate(words) for b in words[i:]}
            hits = {span for span in spans if name[slice(*span)] in self._by_identifier}
            for start, end in sorted(hits):
                # `anna@x.hu` inside `kiss.anna@x.hu` is not Anna's, even if Kiss Anna is unlisted.
                is_part = any(a <= start and end <= b for a, b in hits - {(start, end)})
                if not is_part and not ("@" in name[start:end] and name[:start].endswith(".")):
                    found |= {person.id: person for person in self._by_identifier[name[start:end]]}
        return list(found.values())

    def grade_of(self, person: str) -> LmsGrade | None:
        return None

    def upload(self, changes: dict[str, GradeUpdate]) -> UploadFiles:
        return UploadFiles(steps=["Enter the grades from grades.xlsx."])


def cell(row: list[str], index: int | None) -> str:
    return "" if index is None else row[index].strip()


def _people(table: Table, header: int, code: int | None, email: int | None) -> Iterable[Person]:
    titles = table.rows[header]
    people: dict[str, Person] = {}
    whole = column(titles, *NAME_HEADERS)
    columns = [whole] if whole is not None else [column(titles, *names) for names in NAME_PARTS]
    for number, row in table.below(header):
        name = " ".join(word for index in columns for word in cell(row, index).split())
        key = cell(row, code).upper() or cell(row, email).lower()
        if not key and not name:
            continue
        person = Person(
            key or f"row {number}", name, cell(row, code).upper(), cell(row, email).lower()
        )
        if folded(people.setdefault(person.id, person).name) != folded(name):
            raise UserError(f"{table.path}, row {number}: {key} is listed under two names")
    return people.values()
