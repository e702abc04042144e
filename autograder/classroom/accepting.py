"""`vidra accept`: the instructor has looked at some doubts, and lets the points stand."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from autograder.classroom.gradebook_file import GradebookFile
from autograder.classroom.matching import Entry, require_known
from autograder.gradebook.events import Accepted
from autograder.model.doubt import Acceptance, Doubt
from autograder.model.errors import UserError


@dataclass(frozen=True)
class AcceptRequest:
    """Which doubts to accept, by group and by student. An empty list means any."""

    groups: Collection[str]
    students: Collection[str]
    reason: str = ""
    is_undo: bool = False
    _chosen: dict[str, list[Acceptance]] = field(default_factory=dict)  # by student or team

    def choose(self, entries: list[Entry], book: GradebookFile) -> None:
        """Selects the doubts. Raises if a group or a student matches none."""
        found = list(self._candidates(entries, book))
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
            require_known(entries, name)
            if not any(entry.is_called(name) for entry, _ in found):
                raise UserError(f"{name} has no such {state} doubt; to change one, --undo it first")
        for entry, doubt in found:
            if not self.students or any(entry.is_called(name) for name in self.students):
                own = self._chosen.setdefault(entry.author, [])
                if (one := Acceptance(doubt, book.seen[entry.key].work, self.reason)) not in own:
                    own.append(one)

    def _candidates(
        self, entries: list[Entry], book: GradebookFile
    ) -> Iterator[tuple[Entry, Doubt]]:
        """The last run's open doubts, or its accepted ones for an undo."""
        for entry in entries:
            if (ledger := book.ledger_of(entry.key)) and (grade := ledger.grade):
                doubts = [one.doubt for one in grade.accepted] if self.is_undo else grade.doubts
                yield from ((entry, doubt) for doubt in doubts)

    def event_for(self, entry: Entry, by: str) -> list[Accepted]:
        chosen = tuple(self._chosen.get(entry.author, ()))
        return [Accepted(entry.key, chosen, self.is_undo, by=by)] if chosen else []


def _is_in(doubt: Doubt, group: str) -> bool:
    return group.casefold() in (doubt.group.casefold(), doubt.cause)
