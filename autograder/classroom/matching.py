"""Joins hand-ins to the people on the roster. Where there is doubt, nobody gets the work."""

from collections import Counter
from dataclasses import dataclass, replace

from autograder.intake.handins import HandIn
from autograder.lms.roster import Roster
from autograder.model.grade import Hold, Person
from autograder.model.variant import tidy


@dataclass(frozen=True)
class Entry:
    """One row of the grade table."""

    student: str
    person: Person
    hand_in: HandIn | None
    mismatch: Hold | None = None
    candidates: tuple[str, ...] = ()
    own_codes: tuple[str, ...] = ()  # of everyone whose work it is
    team: str = ""

    @property
    def key(self) -> str:
        """Marks and the log follow the person on the roster, whatever their file is called."""
        return self.student if self.mismatch and self.hand_in else self.person.id

    @property
    def aliases(self) -> set[str]:
        """All by which an instructor may name the student."""
        return {self.key, self.student, self.person.code, self.person.email} - {""}

    @property
    def author(self) -> str:
        """Whose written answers these are. A team's are marked once, for all its members."""
        return f"{self.team} (team)" if self.team else self.key


def _stranger(hand_in: HandIn) -> Person:
    return Person(hand_in.student, hand_in.name, is_late=hand_in.is_late)


def entries(hand_ins: list[HandIn], roster: Roster | None) -> list[Entry]:
    if not roster:
        return [Entry(h.student, _stranger(h), h) for h in hand_ins]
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
                Entry(hand_in.student, _stranger(hand_in), hand_in, mismatch, candidates)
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


def by_hand_in(found: list[Entry]) -> dict[str, list[Entry]]:
    sharing: dict[str, list[Entry]] = {}
    for entry in found:
        if entry.hand_in:
            sharing.setdefault(entry.hand_in.student, []).append(entry)
    return sharing


def with_own_codes(found: list[Entry]) -> list[HandIn]:
    """Each hand-in once, with the codes that decide its variant."""
    unique = {
        e.hand_in.student: replace(e.hand_in, own_codes=e.own_codes) for e in found if e.hand_in
    }
    return list(unique.values())
