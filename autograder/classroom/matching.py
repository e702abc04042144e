"""Matches hand-ins to the people on the roster. An uncertain match gives nobody the work."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from autograder.intake.handins import HandIn
from autograder.lms.roster import Roster
from autograder.model.errors import UserError
from autograder.model.grade import Hold, Person
from autograder.model.variant import NEPTUN_CODE, tidy


@dataclass(frozen=True)
class Entry:
    """One row of the grade table."""

    student: str
    person: Person
    hand_in: HandIn | None
    mismatch: Hold | None = None
    candidates: tuple[str, ...] = ()
    own_codes: tuple[str, ...] = ()  # the Neptun codes of all its authors
    team: str = ""
    is_code_unsure: bool = False

    @property
    def key(self) -> str:
        """The id in the gradebook. It comes from the roster, so renaming a file keeps its marks."""
        return self.student if self.mismatch and self.hand_in else self.person.id

    @property
    def aliases(self) -> set[str]:
        """Every name by which an instructor may refer to the student."""
        return {self.key, self.student, self.person.code, self.person.email} - {""}

    def is_called(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.aliases)

    @property
    def author(self) -> str:
        """The id for marking written answers. A team's are marked once, for all its members."""
        return f"{self.team} (team)" if self.team else self.key


def _unlisted_person(hand_in: HandIn) -> Person:
    return Person(hand_in.student, hand_in.name, is_late=hand_in.is_late)


def entries(hand_ins: list[HandIn], roster: Roster | None) -> list[Entry]:
    if not roster:
        return [Entry(h.student, _unlisted_person(h), h) for h in hand_ins]
    matches = [(hand_in, roster.match(hand_in)) for hand_in in hand_ins]
    claims = Counter(person.id for _, match in matches for person in match.people)
    matched, doubtful, served = [], [], set()
    for hand_in, match in matches:
        if match.people and match.is_certain and all(claims[p.id] == 1 for p in match.people):
            codes = tuple(sorted(tidy(person.code) for person in match.people if person.code))
            for person in match.people:
                student = person.id if hand_in.source else hand_in.student
                flagged = replace(person, is_late=hand_in.is_late)
                matched.append(Entry(student, flagged, hand_in, own_codes=codes, team=match.team))
                served.add(person.id)
        else:
            candidates = tuple(f"{p.name} ({p.code or p.id})" for p in match.people)
            mismatch = Hold.AMBIGUOUS if candidates else Hold.UNMATCHED
            doubtful.append(
                Entry(hand_in.student, _unlisted_person(hand_in), hand_in, mismatch, candidates)
            )
    absent = [
        Entry(person.id, person, None, Hold.AMBIGUOUS if claims[person.id] else None)
        for person in roster.people
        if person.id not in served
    ]
    taken = {entry.student.casefold() for entry in matched + absent}
    apart = [
        replace(e, student=f"{e.student} ({e.mismatch})") if e.student.casefold() in taken else e
        for e in doubtful
    ]
    return matched + absent + apart


def require_known(found: list[Entry], name: str) -> None:
    if not any(entry.is_called(name) for entry in found):
        raise UserError(f"no student is {name!r}; give an id of grades.csv or a Neptun code")


def named(found: list[Entry], names: Collection[str]) -> set[str]:
    """The roster's ids of these students, or of `all`."""
    for name in names:
        if name != "all":
            require_known(found, name)
    return {e.person.id for e in found if "all" in names or any(map(e.is_called, names))}


def by_hand_in(found: list[Entry]) -> dict[str, list[Entry]]:
    sharing: dict[str, list[Entry]] = {}
    for entry in found:
        if entry.hand_in:
            sharing.setdefault(entry.hand_in.student, []).append(entry)
    return sharing


def with_codes_checked(found: list[Entry], typed: Mapping[str, str]) -> list[Entry]:
    """Where the roster has no code, the one `typed` in a hand-in must be well formed and unique."""
    claims = Counter(typed.values())
    listed = {tidy(entry.person.code) for entry in found}

    def is_unsure(entry: Entry) -> bool:
        code = typed.get(entry.hand_in.student) if entry.hand_in else None
        if code is None or entry.own_codes or entry.mismatch:
            return False
        is_in_address = code and code == tidy(entry.person.email.partition("@")[0])
        return not is_in_address and (
            not NEPTUN_CODE.fullmatch(code) or claims[code] > 1 or code in listed
        )

    return [replace(entry, is_code_unsure=is_unsure(entry)) for entry in found]


def with_own_codes(found: list[Entry]) -> list[HandIn]:
    """Each hand-in once, with the codes that decide its variant."""
    unique = {
        e.hand_in.student: replace(e.hand_in, own_codes=e.own_codes) for e in found if e.hand_in
    }
    return list(unique.values())
