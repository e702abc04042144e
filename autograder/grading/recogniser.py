"""Recognises the handout, the solution or another assignment by text. No score depends on it."""

import re
from collections.abc import Iterable
from contextlib import suppress

from autograder.intake.submission import answered
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Unworded
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.work import Cell, Work
from autograder.report import catalogues, notebook
from autograder.sources import folders

# Shorter or fewer matching lines could occur in any correct answer.
MIN_LINE_LENGTH, MIN_LINES = 25, 8
SOLUTION_SHARE = 0.9
PASSED = "{} results: All test cases passed!"  # otter's output
BLANK = re.compile(r"(^|=|return) *\.\.\. *$", re.MULTILINE)


def _lines(cells: Iterable[Cell]) -> set[str]:
    return {line.strip() for cell in cells for line in cell.source.splitlines()} | {""}


class Recogniser:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._words = catalogues.load(assignment, "public")
        self._others = []
        self._otters = assignment if isinstance(assignment, OtterAssignment) else None
        for name, root in sorted(folders.available().items()) if not self._otters else ():
            with suppress(UserError):  # a broken assignment must not stop this one
                if name != assignment.name:
                    self._others.append(folders.load(name, root))
        self._solution: set[str] = set()
        with suppress(OSError, UserError):  # Gradescope's zip carries no solution
            given, lines = notebook.template_and_solution(assignment)
            own = set(map(str.strip, lines)) - (
                set(map(str.strip, given)) if self._otters else set()
            )
            self._solution = {line for line in own if len(line) >= MIN_LINE_LENGTH}

    def is_handout(self, work: Work) -> bool:
        """Whether it is an untouched otter handout.

        Its score cannot tell: it may pass some tests.
        """
        if not self._otters:
            return False
        if handout := self._otters.notes.handout:
            return _lines(work.cells) <= _lines(handout)
        return not answered(work, self._assignment) and any(map(BLANK.search, work.code))

    def is_solution(self, work: Work) -> bool:
        """Whether the work has nearly all the lines of the staff's solution."""
        lines = {line.strip() for code in work.code for line in code.split("\n")}
        return len(self._solution & lines) >= max(MIN_LINES, SOLUTION_SHARE * len(self._solution))

    def other_assignment(self, work: Work) -> str | None:
        """The assignment that the work answers instead of this one, if any."""
        if self._otters and self._otters.assignment_name and work.assignment_name:
            is_this = work.assignment_name == self._otters.assignment_name
            return None if is_this else work.assignment_name
        own = answered(work, self._assignment)
        for other in self._others:
            if own <= set(other.answer_names) and own < answered(work, other):
                return other.name
        return None

    def seen_passing(self, work: Work) -> list[str]:
        """The parts that passed the notebook's own checks, according to its saved output."""
        if self._otters:
            return [p.id for p in self._otters.parts if PASSED.format(p.id) in work.checker_output]
        passing = []
        for part in self._assignment.parts if work.checker_output else ():
            with suppress(Unworded):
                title = self._words.text(f"part.{part.id}")
                said = {line for line in work.checker_output if line.endswith(title)}
                if said == {self._words.text("checker.fine", part=title)}:
                    passing.append(part.id)
        return passing
