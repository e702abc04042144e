"""The base of the two gradebook stores: an output folder, and the service's database."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from autograder.gradebook.events import GradeEvent
from autograder.gradebook.state import Gradebook, Move
from autograder.gradebook.step import step
from autograder.model.assignment import Assignment


class GradebookStore(ABC):
    """The caller of `apply` must hold the store's lock."""

    assignment: Assignment

    @abstractmethod
    def load(self, students: Collection[str] | None = None) -> Gradebook:
        """The rules and these students' ledgers. None loads all."""

    @abstractmethod
    def history(self) -> list[Move]: ...

    @abstractmethod
    def _save(self, old: Gradebook, new: Gradebook, moves: list[Move]) -> None: ...

    def preview(self, event: GradeEvent) -> list[Move]:
        return step(self.assignment, self.load(event.concerns), event)[1]

    def apply(self, event: GradeEvent) -> list[Move]:
        old = self.load(event.concerns)
        new, moves = step(self.assignment, old, event)
        self._save(old, new, moves)
        return moves
