"""What every roster can do, and the plain kind: any list with Neptun codes or e-mail addresses."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from autograder.intake.handins import HandIn
from autograder.lms.sheets import HEADER_SEARCH, Table, column
from autograder.model.errors import UserError
from autograder.model.grade import Grade, Person
from autograder.model.notice import Notice
from autograder.model.text import folded

CODE_HEADERS = (
    "Neptun kód", "Neptun", "Neptun code", "Neptun azonosító", "Neptun ID", "Hallgató Neptun kódja",
    "Azonosítószám", "ID number", "Kód",
)  # fmt: skip
EMAIL_HEADERS = ("E-mail cím", "E-mail", "Email address")
NAME_HEADERS = (
    "Név",
    "Teljes név",
    "Hallgató neve",
    "Nyomtatási név",
    "Name",
    "Full name",
    "Student",
)
NAME_PARTS = (("Vezetéknév", "Last name", "Surname"), ("Keresztnév", "Utónév", "First name"))


@dataclass(frozen=True)
class Match:
    """Several people are a team only if `is_certain`; otherwise they are the candidates."""

    people: list[Person]
    is_certain: bool = True
    team: str = ""


@dataclass
class Upload:
    files: dict[str, str | bytes] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """What the LMS may be told about one student."""

    grade: Grade
    comment: str  # plain text; empty while there is nothing to tell


@dataclass(frozen=True)
class Letter:
    """The feedback on one hand-in."""

    hand_in: HandIn
    page: bytes
    text: str


class Roster:
    def __init__(self, people: Iterable[Person]) -> None:
        self.people = list(people)
        self._by_identifier: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            for identifier in {person.code.casefold(), person.email.casefold()} - {""}:
                self._by_identifier[identifier].append(person)

    @classmethod
    def read(cls, table: Table) -> Self | None:
        def merit(at: int) -> tuple[int, bool]:
            """A title above the header may hold one such word too, but fewer cells."""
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
        """By a whole code or address in the name of the hand-in, or else of its files."""
        people = self._named_in([hand_in.name])
        if not people:
            with suppress(OSError):  # grading reports that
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

    def upload(self, verdicts: dict[str, Verdict]) -> Upload:
        return Upload(steps=["Enter the grades from grades.xlsx."])


def replacing(student: str, old: float | None, new: float) -> list[Notice]:
    """A notice if the upload changes a grade that is in the LMS already."""
    is_changed = old is not None and abs(old - new) > 0.005
    return [Notice("replaces", student, f"{old:g} -> {new:g}")] if is_changed else []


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
