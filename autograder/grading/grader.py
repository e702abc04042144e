"""Grades one submission: intake, a run in the sandbox, the tests, a result."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

from autograder.grading import judging, roles, verdict
from autograder.grading.check_cells import CheckCells
from autograder.grading.judging import Judging
from autograder.grading.pointing import MistakeLocator
from autograder.grading.readings import Readings
from autograder.grading.recogniser import Recogniser
from autograder.intake import submission, written
from autograder.intake.files import File
from autograder.intake.refusal import Refusal
from autograder.model.assignment import PACKAGE, Assignment
from autograder.model.doubt import Cause, Doubt
from autograder.model.options import Options
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.result import Result, Status
from autograder.model.work import Work
from autograder.probes.student import Setup
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import Deadline, TimeLimits
from autograder.sandbox.program import Program
from autograder.sources import otter_files

MAX_FAILURES_KEPT = 20
MAX_DOUBTS_KEPT = 20


def secrets_of(assignment: Assignment) -> list[Path]:
    own = [assignment.source] if isinstance(assignment, OtterAssignment) else []
    return [PACKAGE, assignment.folder, assignment.reference, assignment.templates, *own]


class Grader:
    """Grades any number of submissions, from any number of threads."""

    def __init__(
        self,
        assignment: Assignment,
        options: Options,
        secrets: Iterable[Path] = (),
        launcher: Launcher | None = None,
        deadline: Deadline | None = None,
    ) -> None:
        self.assignment, self.options = assignment, options
        self._deadline = deadline or Deadline()
        if isinstance(assignment, OtterAssignment):
            otter_files.require_libraries(assignment)
        self._roles = roles.Roles(assignment)
        hidden = [*secrets_of(assignment), *secrets]
        self._launcher = launcher or Launcher(hidden, confined=options.confined, user=options.user)
        try:
            self._launcher.warm_up(self._roles.worker())
            self._launcher.warm_up(self._roles.judge())
            self._recogniser = Recogniser(assignment)
            self.checks = judging.listed(self._launcher, self._roles.judge())
        except BaseException:
            if not launcher:  # a shared launcher serves other assignments too
                self._launcher.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.__exit__()

    def grade(self, files: Iterable[File], own_codes: tuple[str, ...] = ()) -> Result:
        """Grade one hand-in. A bad file or a grader error is returned as a result, never raised."""
        setup = Setup.of(self.assignment, self.options.probe_seed, own_codes)
        try:
            work = submission.read(files, self.assignment)
            result = self.judge(work, setup)
            explanations, figures = written.collect(work, self.assignment)
            return replace(
                result,
                doubts=(*self._file_doubts(work, result, setup), *result.doubts),
                file=work.file,
                digest=work.digest,
                is_script=work.is_script,
                passed_over=work.passed_over,
                left_out=work.left_out[:MAX_FAILURES_KEPT],
                is_solution=self._recogniser.is_solution(work),
                explanations=explanations,
                figures=figures,
            )
        except Refusal as refused:
            return Result(refused.status, cause=refused.message)
        except Exception as error:
            return Result.of_fault(error)

    def judge(self, work: Work, setup: Setup, parts: Collection[str] | None = None) -> Result:
        """Run and score one file's code, for the given parts or else for all."""
        assignment = self.assignment
        chosen = [check for check in self.checks if parts is None or check.part in parts]
        time = TimeLimits(self.options.timeout or assignment.timeout, self._deadline)
        worker, judge = self._roles.worker(work), self._roles.judge(work)
        self._launcher.warm_up(judge)
        passing = self._recogniser.seen_passing(work)
        with (
            Program(
                self._launcher, work, time, self._roles.rules, self._roles.given, worker
            ) as program,
            Judging(self._launcher, judge, program, setup, time) as judged,
        ):
            read: Readings | CheckCells
            if isinstance(assignment, OtterAssignment):
                read = CheckCells(assignment, chosen, program, judged, passing)
            else:
                read = Readings(assignment, chosen, program, judged, passing)
        scored = list(verdict.results(assignment.parts, read.verdicts))
        doubted: dict[Doubt, list[str]] = defaultdict(list)
        for part, own in read.verdicts.items():
            for doubt in own.doubts:
                doubted[doubt].append(part)
        return Result(
            Status.GRADED,
            MistakeLocator(assignment, program, scored).parts(),
            code=work.code,
            headings=work.headings,
            failures=tuple(failure.message for failure in read.failures[:MAX_FAILURES_KEPT]),
            typed_code=judged.typed_code,
            doubts=tuple(replace(d, parts=tuple(p)) for d, p in doubted.items())[:MAX_DOUBTS_KEPT],
        )

    def _file_doubts(self, work: Work, result: Result, setup: Setup) -> Iterator[Doubt]:
        short = {part.id: part.score for part in result.parts if part.score < part.points}
        if not short:
            return
        if other := self._recogniser.other_assignment(work):
            yield Doubt(Cause.OTHER_ASSIGNMENT, other)
        elif result.is_blank or self._recogniser.is_handout(work):
            yield Doubt(Cause.NO_ANSWERS)
        alternatives = {alternative.file: alternative for alternative in work.alternatives}
        for file in work.passed_over:
            if file not in alternatives:  # it was not graded, being damaged or over the limit
                yield Doubt(Cause.OTHER_FILE, file, tuple(short))
                continue
            theirs = self.judge(alternatives[file], setup, short)
            gains = {p.id: p.score - short[p.id] for p in theirs.parts if p.score > short[p.id]}
            unsure = [part for doubt in theirs.doubts for part in doubt.parts]
            if parts := tuple(dict.fromkeys([*gains, *unsure])):
                yield Doubt(Cause.OTHER_FILE, file, parts, sum(gains.values()) or None)
