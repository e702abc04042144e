"""`vidra accept`: the instructor has looked at some doubts, and lets the points stand."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from autograder.classroom.ledger import Ledger
from autograder.classroom.matching import Entry
from autograder.model.doubt import Acceptance, Doubt
from autograder.model.errors import UserError


@dataclass(frozen=True)
class Decision:
    """On the doubts of these groups and these students. Either may be left open."""

    groups: Collection[str]
    students: Collection[str]
    reason: str = ""
    is_undo: bool = False

    def enter(self, entries: list[Entry], ledger: Ledger) -> None:
        """All of it, or with a name that fits nothing, none."""
        found = list(self._candidates(entries, ledger))
        state = "accepted" if self.is_undo else "open"
        groups = sorted({doubt.group for _, doubt in found})
        for name in self.groups:
            if not any(_is_in(doubt, name) for _, doubt in found):
                raise UserError(
                    f"no {state} doubt is in the group {name!r}; there is:"
                    f" {', '.join(groups) or 'none'}. Name a student with --student."
                )
        if self.groups:
            found = [(e, d) for e, d in found if any(_is_in(d, name) for name in self.groups)]
        for name in self.students:
            if not any(_is_called(entry, name) for entry in entries):
                raise UserError(
                    f"no student is {name!r}; give an id of grades.csv or a Neptun code"
                )
            if not any(_is_called(entry, name) for entry, _ in found):
                raise UserError(f"{name} has no such {state} doubt; to change one, --undo it first")
        for entry, doubt in found:
            if not self.students or any(_is_called(entry, name) for name in self.students):
                own = ledger.accepted(entry.author)
                own[:] = [earlier for earlier in own if earlier.doubt != doubt]
                if not self.is_undo:
                    own.append(Acceptance(doubt, ledger.work_of(entry.key) or "", self.reason))

    def _candidates(self, entries: list[Entry], ledger: Ledger) -> Iterator[tuple[Entry, Doubt]]:
        """As the last run showed them."""
        for entry in entries:
            if grade := ledger.grade_of(entry.key):
                doubts = [one.doubt for one in grade.accepted] if self.is_undo else grade.doubts
                yield from ((entry, doubt) for doubt in doubts)


def _is_in(doubt: Doubt, group: str) -> bool:
    return group.casefold() in (doubt.group.casefold(), doubt.cause)


def _is_called(entry: Entry, name: str) -> bool:
    return name.casefold() in map(str.casefold, entry.aliases)
