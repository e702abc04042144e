"""Runs each program in the sandbox, as many times as the leak experiment needs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from autograder.grading.obstacles import Obstacles
from autograder.grading.roles import imported_libraries
from autograder.intake.handins import HandIn
from autograder.intake.refusal import Refusal
from autograder.leaks import programs
from autograder.leaks.records import Trial
from autograder.leaks.verdicts import Leak
from autograder.model.assignment import BUNDLED, PACKAGE
from autograder.model.message import Message
from autograder.model.result import Result
from autograder.model.work import Work
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.outline import Rules
from autograder.sandbox.program import WORKER, Program
from autograder.sandbox.scratch import Given
from autograder.screening import projects

ANSWERS = ("leak", "unknown", "clean")  # worst first: a student gets their worst program's answer


@dataclass(frozen=True)
class Examined:
    """One program's result. Its data files are dropped, so that a whole class fits in memory."""

    work: Work
    leaks: list[Leak] = field(default_factory=list)
    reasons: list[Message] = field(default_factory=list)  # why the answer is "unknown"

    @property
    def answer(self) -> str:
        return "leak" if self.leaks else "unknown" if self.reasons else "clean"


def examine(launcher: Launcher, work: Work, time: TimeLimits) -> Examined:
    role = replace(WORKER, libraries=tuple(sorted(imported_libraries(work))))
    with Program(launcher, work, time, Rules(), Given(), role) as program:
        base = program.watch(Trial())
        verdict = programs.examine(program.watch, base)
        reasons = [Message(f"unsure.{verdict.doubt}")] if verdict.doubt else []
        if base.failure:
            obstacle = Obstacles(program).doubt(base.failure)
            reasons += [base.failure.message, *([obstacle.message] if obstacle else [])]
    return Examined(replace(work, companions={}, figures={}), verdict.leaks, reasons)


def screen(
    paths: Sequence[Path], out: Path, timeout: float, jobs: int, *, confined: bool
) -> Iterator[tuple[str, list[Examined]]]:
    """Each student's results. A bad file or a grader error gives an "unknown" answer."""

    def of_student(hand_in: HandIn) -> tuple[str, list[Examined]]:
        try:
            works = projects.programs(hand_in, shared)
            return hand_in.student, [examine(launcher, w, TimeLimits(timeout)) for w in works]
        except Refusal as refused:
            reason = refused.message
        except Exception as error:
            reason = Result.of_fault(error).cause or Message("unsure.failed")
        return hand_in.student, [Examined(Work("", ()), reasons=[reason])]

    with ExitStack() as stack:
        found, shared = projects.hand_ins(paths, out, stack), projects.SharedFiles(paths)
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        secrets = [PACKAGE, *(BUNDLED / name for name in ("assignments", "reference")), out, *paths]
        launcher = stack.enter_context(Launcher(secrets, confined=confined))
        yield from tqdm(pool.map(of_student, found), total=len(found), unit="student", disable=None)
