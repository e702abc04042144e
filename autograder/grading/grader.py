"""One submission's way: intake, a run in the sandbox, the tests, a result."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from threadpoolctl import threadpool_limits

from autograder.grading import checks
from autograder.intake import explanations, submission
from autograder.intake.files import File
from autograder.intake.refusal import Refusal
from autograder.model.assignment import PACKAGE, Assignment
from autograder.model.options import Options
from autograder.model.result import PartResult, Result, Status
from autograder.model.work import Work
from autograder.probes.student import Setup, Student
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.program import Program

MAX_FAILURES_KEPT = 20


def secrets_of(assignment: Assignment) -> list[Path]:
    return [PACKAGE, assignment.folder, assignment.reference, assignment.templates]


class Grader:
    """Grades any number of submissions, from any number of threads."""

    def __init__(
        self,
        assignment: Assignment,
        options: Options,
        secrets: Iterable[Path] = (),
        launcher: Launcher | None = None,
    ) -> None:
        self.assignment, self.options = assignment, options
        # The server loads its libraries while this process loads otter and the tests.
        hidden = [*secrets_of(assignment), *secrets]
        self._launcher = launcher or Launcher(hidden, confined=options.confined, user=options.user)
        try:
            self.checks = checks.load(assignment)
        except BaseException:
            self._launcher.__exit__()
            raise
        threadpool_limits(1)  # the cores are for the workers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.__exit__()

    def grade(self, files: Iterable[File], own_codes: tuple[str, ...] = ()) -> Result:
        """Never raises for one submission: a bad file or a fault of ours is a result too."""
        try:
            work = submission.read(files, self.assignment)
            with self.running(work) as program:
                student = Student(
                    program, Setup.of(self.assignment, self.options.probe_seed, own_codes)
                )
                parts = checks.run(self.checks, student)
        except Refusal as refused:
            return Result(refused.status, cause=refused.message)
        except Exception as error:
            return Result.of_fault(error)
        return Result(
            Status.GRADED,
            parts,
            file=work.file,
            digest=work.digest,
            is_script=work.is_script,
            passed_over=work.passed_over,
            code=work.code,
            failures=tuple(f.message for f in program.failures[:MAX_FAILURES_KEPT]),
            typed_code=student.typed_code,
            explanations=explanations.collect(work, self.assignment.exercises),
        )

    @contextmanager
    def running(self, work: Work) -> Iterator[Program]:
        time = TimeLimits(self.options.timeout or self.assignment.timeout)
        names = self.assignment.answer_names, list(self.assignment.recall)
        with Program(self._launcher, work, time, *names) as program:
            program.run()
            yield program

    def judge(
        self, program: Program, probe_seed: int, parts: Collection[str] | None = None
    ) -> tuple[PartResult, ...]:
        chosen = [check for check in self.checks if parts is None or check.part in parts]
        program.renew_time()
        return checks.run(chosen, Student(program, Setup.of(self.assignment, probe_seed)))
