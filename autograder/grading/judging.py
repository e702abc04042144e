"""Runs the checks in a confined judge, and relays its messages to and from the worker unread."""

from collections.abc import Iterable
from typing import Any, Self

from autograder.grading.verdict import Findings
from autograder.judge.protocol import Check, CheckContext, JudgeReply, Listing, Ruling
from autograder.model.errors import GraderFault, UserError
from autograder.model.message import Message
from autograder.probes.student import Setup
from autograder.sandbox import scratch
from autograder.sandbox.channel import Broken
from autograder.sandbox.launcher import Job, Launcher, Role
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.program import Program
from autograder.sandbox.watchdog import Watchdog

LEAST_TIME = 60  # the judge's minimum CPU seconds per check, whatever the student's limit
COST_OF_ASKING = 0.005  # seconds charged for each check, which bounds their number


def listed(launcher: Launcher, role: Role) -> tuple[Check, ...]:
    job = launcher.start(role, folder := launcher.new_folder())
    try:
        listing: Listing = job.channel.ask(Listing, "list")[0]
    except Broken as error:
        raise GraderFault(f"the tests could not be loaded: {launcher.last_words()}") from error
    finally:
        job.close()
        scratch.remove(folder)
    if listing.error:
        raise UserError(listing.error)
    return listing.checks


class Judging:
    def __init__(
        self, launcher: Launcher, role: Role, program: Program, setup: Setup, time: TimeLimits
    ) -> None:
        self._launcher, self._role, self._program, self._setup = launcher, role, program, setup
        self._time = TimeLimits(max(LEAST_TIME, time.step), time.deadline)
        self._running: tuple[Job, Watchdog] | None = None
        self._is_new = True  # the current judge has not run a check yet
        self._has_replied = False  # some judge has replied
        self.typed_code: str | None = None
        self.redacted: set[Check] = set()  # checks whose feedback omits the worker's output

    def __enter__(self) -> Self:
        self._start()  # the judge starts up while the notebook runs
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def run(self, checks: Iterable[Check]) -> Findings:
        """Run the checks in this order, on the program's current state."""
        self._program.failed_calls.clear()
        findings: Findings = {}
        for check in checks:
            ruling = self._ruling(check, is_first=not findings)
            if ruling.fault:
                raise GraderFault(ruling.fault)
            for name, failures in ruling.failures.items():
                self._program.failed_calls[name or check.part] += failures
            if self.typed_code is None:
                self.typed_code = ruling.typed_code
            (self.redacted.add if ruling.is_redacted else self.redacted.discard)(check)
            findings[check] = ruling.finding
        return findings

    def _ruling(self, check: Check, is_first: bool) -> Ruling:
        """Run one check. It is undecided if the judge crashes twice or runs out of time."""
        reason = "crash"
        for _ in range(2):
            try:
                return self._converse(check, is_first)
            except Broken as broken:
                self._stop()
                self._program.stop()  # the worker may be waiting for the judge
                if isinstance(broken, _OutOfTime):
                    reason = "time"
                    break
        if self._launcher.is_closed:
            raise GraderFault("grading was stopped")
        if (
            reason == "crash" and not self._has_replied
        ):  # it died before any student data reached it
            raise GraderFault(f"a judge failed: {self._launcher.last_words()}")
        params = {"name": check.full_name, "case": check.id, "reason": reason}
        return Ruling(Message("case.undecided", params), "Undecided")

    def _converse(self, check: Check, is_first: bool) -> Ruling:
        program, (job, watchdog) = self._program, self._running or self._start()
        cells = enumerate(program.work.cells if self._is_new else (), 1)
        sources = {number: cell.source for number, cell in cells if cell.is_code}
        context = CheckContext(self._setup, sources) if is_first or self._is_new else None
        self._is_new = False
        request: list[Any] = ["rule", check.number, program.is_exposed, context]
        begun, message = watchdog.cpu, b""
        program.charge(COST_OF_ASKING)
        while True:
            with watchdog.step() as step:
                try:
                    turn, message = job.channel.ask(JudgeReply, *request, message=message)
                except Broken as error:
                    if step.is_stalled:
                        raise GraderFault("the host stalled") from error
                    if step.exceeded:
                        program.charge(step.spent)
                        raise _OutOfTime from error
                    raise
            self._has_replied = True
            program.is_exposed |= check.is_hidden and turn.reveals_inputs and bool(turn.ruling)
            if turn.ruling:
                program.charge(watchdog.cpu - begun)
                ruling: Ruling = turn.ruling
                return ruling
            if watchdog.cpu - begun > self._time.step:
                program.charge(watchdog.cpu - begun)
                raise _OutOfTime
            told, message = self._answer(check, turn, message)
            request = ["answer", told]

    def _answer(self, check: Check, turn: JudgeReply, message: bytes) -> tuple[object, bytes]:
        program = self._program
        if turn.about:
            return (program.cause(turn.about), program.is_stub(turn.about)), b""
        return program.exchange(message, turn.is_first, check.is_hidden and turn.reveals_inputs)

    def _start(self) -> tuple[Job, Watchdog]:
        job = self._launcher.start(self._role, self._program.folder.parent)
        self._running, self._is_new = (job, Watchdog(job, self._time)), True
        return self._running

    def _stop(self) -> None:
        if self._running:
            job, watchdog = self._running
            self._running = None
            watchdog.stop()
            job.kill()
            job.channel.close()


class _OutOfTime(Broken):
    pass
