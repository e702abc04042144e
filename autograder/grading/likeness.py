"""What a file's text shows without running it. None of this gives or takes a point."""

from contextlib import suppress

from autograder.intake.submission import answered
from autograder.model import assignment as assignments
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Unworded
from autograder.model.work import Work
from autograder.report import catalogues, notebook

# Shorter lines, or fewer, are what any right answer may have.
MIN_LINE_LENGTH, MIN_LINES = 25, 8
SOLUTION_SHARE = 0.9


class Likeness:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._words = catalogues.load(assignment, "public")
        self._others = []
        for name in sorted(assignments.available().keys() - {assignment.name}):
            with suppress(UserError):  # a broken one must not stop this one
                self._others.append(assignments.load(name, assignments.languages(name)[0]))
        self._solution: set[str] = set()
        with suppress(OSError, UserError):  # Gradescope's zip carries no solution
            lines = "\n".join(notebook.reference_answers(assignment).values()).split("\n")
            self._solution = {x for x in map(str.strip, lines) if len(x) >= MIN_LINE_LENGTH}

    def is_solution(self, work: Work) -> bool:
        """Whether it is the staff's own, line for line."""
        lines = {line.strip() for code in work.code for line in code.split("\n")}
        return len(self._solution & lines) >= max(MIN_LINES, SOLUTION_SHARE * len(self._solution))

    def other_assignment(self, work: Work) -> str | None:
        """The one that it answers in place of this. Two assignments may share some names."""
        own = answered(work, self._assignment)
        for other in self._others:
            if own <= set(other.answer_names) and own < answered(work, other):
                return other.name
        return None

    def seen_passing(self, work: Work) -> list[str]:
        """The parts that the notebook's own checks passed, by their saved output."""
        passing = []
        for part in self._assignment.parts if work.checker_said else ():
            with suppress(Unworded):
                title = self._words.text(f"part.{part.id}")
                said = {line for line in work.checker_said if line.endswith(title)}
                if said == {self._words.text("checker.fine", part=title)}:
                    passing.append(part.id)
        return passing
