"""How the worker and the judge of an assignment are started, and with which libraries."""

import re
from collections.abc import Iterable
from dataclasses import replace

from autograder.judge.protocol import write_brief
from autograder.model import libraries
from autograder.model.assignment import Assignment
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.work import Work
from autograder.sandbox.launcher import Role
from autograder.sandbox.outline import Rules
from autograder.sandbox.program import WORKER
from autograder.sandbox.scratch import Given

IMPORT = re.compile(r"^[ \t]*(?:from|import) +([\w.]+)", re.MULTILINE)
SHARED_WITH_THE_JUDGE = {"datascience"}  # tests take its functions from the notebook's names


def _loadable(modules: Iterable[str]) -> set[str]:
    return {m for m in modules if m.partition(".")[0] not in libraries.STARTS_THREADS}


def imported_libraries(work: Work) -> set[str]:
    code = (cell.source for cell in work.cells if cell.is_code)
    return libraries.of_student(name for source in code for name in IMPORT.findall(source))


class Roles:
    def __init__(self, assignment: Assignment) -> None:
        files = assignment.files if assignment.files.is_dir() else None
        readable = (str(files),) if files else ()
        self._judge = Role("autograder.judge.process", (), write_brief(assignment), readable, False)
        self._for_code, self._for_tests = set[str](), set[str]()
        self._follows_students = isinstance(assignment, OtterAssignment)
        if isinstance(assignment, OtterAssignment):
            seeds = assignment.seed, assignment.seed_variable
            self.rules = Rules((), (), (), True, *seeds)
            self.given = Given(files, assignment.notes.withheld)
            self._for_code = _loadable(assignment.imports) | libraries.of_student(
                assignment.imports
            )
            self._for_tests = _loadable(assignment.test_imports)
        else:
            handouts = tuple(assignment.handouts.values())
            self.rules = Rules(tuple(assignment.answer_names), assignment.recall, handouts)
            self.given = Given(files)

    def _libraries(self, work: Work | None) -> set[str]:
        """The libraries to preload. An otter zip may not list them, so the work's imports count."""
        own = imported_libraries(work) if work and self._follows_students else set()
        return self._for_code | own

    def worker(self, work: Work | None = None) -> Role:
        return replace(WORKER, libraries=tuple(sorted(self._libraries(work))))

    def judge(self, work: Work | None = None) -> Role:
        borrowed = self._libraries(work) & SHARED_WITH_THE_JUDGE
        return replace(self._judge, libraries=tuple(sorted(self._for_tests | borrowed)))
