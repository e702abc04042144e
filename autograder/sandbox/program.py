"""A student's program, as the grader drives it: statement by statement, then call by call.

When a statement kills its worker, a new worker replays the other statements without it.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from autograder.model.errors import GraderFault
from autograder.model.failure import Failure, Kind, Place
from autograder.model.work import Work
from autograder.probes.records import Call, Definition, Reply, Value
from autograder.sandbox import scratch
from autograder.sandbox.channel import Broken
from autograder.sandbox.launcher import Job, Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.statements import Statement
from autograder.sandbox.watchdog import Step, Watchdog

RESTART_COST = 0.5  # seconds charged, so that crashes too use up the time


class _Died(Exception):
    def __init__(self, kind: Kind, place: Place | None = None) -> None:
        self.failure = Failure(kind, place)


@dataclass(frozen=True)
class _Position:
    cell: int
    index: int
    statement: Statement

    @property
    def place(self) -> Place:
        return Place(self.cell, self.statement.line)


class Program:
    def __init__(
        self,
        launcher: Launcher,
        work: Work,
        time: TimeLimits,
        answers: list[str],
        recall: list[str],
    ) -> None:
        self._launcher, self._work, self._time = launcher, work, time
        self._cells = {n: c.source for n, c in enumerate(work.cells, 1) if c.is_code}
        self._load = work.file, self._cells, answers, recall
        self._running: tuple[Job, Watchdog] | None = None
        self._history: list[_Position] = []
        self._failed: list[tuple[_Position, Failure]] = []
        self._spent = 0.0
        self._is_finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(failure for _, failure in self._failed))

    def run(self) -> None:
        for cell in self._cells:
            try:
                statements = self._ask(list[Statement], "statements", cell)
            except _Died as died:
                self._fail(_Position(cell, 0, Statement(1, ())), died.failure)
                continue
            for index, statement in enumerate(statements):
                self._run(_Position(cell, index, statement))
        self.renew_time()
        try:
            self._ask(None, "finish")
        except _Died:  # the next request starts a new worker
            self._stop()
        self._is_finished = True

    def renew_time(self) -> None:
        self._spent = 0

    def _run(self, position: _Position) -> None:
        if text := position.statement.syntax_error:
            self._fail(position, Failure("syntax", None, "SyntaxError", text))
            return
        try:
            failure = self._ask(Failure | None, "run", position.cell, position.index)
        except _Died as died:
            self._fail(position, died.failure)
            return
        if failure:
            self._fail(position, failure)
        if not failure or failure.kind != "timeout":
            self._history.append(position)

    def _fail(self, position: _Position, failure: Failure) -> None:
        is_placed = failure.place and failure.place.cell in self._cells
        if failure.kind != "budget" or all(f.kind != "budget" for _, f in self._failed):
            failure = failure if is_placed else replace(failure, place=position.place)
        self._failed.append((position, failure))

    def cause(self, name: str) -> Failure | None:
        """The last failed statement that sets this name, followed back through missing names."""
        found = None
        for position, failure in reversed(self._failed):
            if name in position.statement.binds or (failure.kind == "budget" and not found):
                found = failure
                missing = re.match(r"name '(\w+)' is not defined", failure.text)
                if not missing:
                    break
                name = missing[1]
        return found

    def look(self, name: str) -> Value:
        try:
            value: Value = self._ask(Value, "look", name)
        except _Died:
            return Value("other")
        return value

    def define(self, name: str, handout: str) -> Definition:
        try:
            definition: Definition = self._ask(Definition, "define", name, handout)
        except _Died:
            return Definition({}, is_empty=False, is_handout=False, place=None)
        return definition

    def call(self, call: Call) -> Reply:
        try:
            reply: Reply = self._ask(Reply, "call", call)
        except _Died as died:
            return Reply(failure=died.failure)
        if reply.failure and reply.failure.error == "NameError":
            missing = re.match(r"name '(\w+)' is not defined", reply.failure.text)
            if missing and (cause := self.cause(missing[1])):
                return Reply(failure=cause)
        return reply

    def _ask(self, kind: Any, method: str, *args: Any) -> Any:
        """A death with no known cause is tried once more: the host may have killed the worker."""
        if self._spent > self._time.phase:
            raise _Died("budget")
        try:
            self._revive()
            return self._exchange(kind, method, *args)
        except _Died as died:
            if died.failure.kind != "crash":
                raise
        self._revive()
        return self._exchange(kind, method, *args)

    def _exchange(self, kind: Any, method: str, *args: Any) -> Any:
        assert self._running
        job, watchdog = self._running
        answer, is_alive = None, True
        with watchdog.step() as step:
            try:
                answer = job.channel.ask(kind, method, *args)
            except Broken:
                is_alive = False
        self._spent += step.spent
        if step.is_stalled or self._launcher.is_closed:
            raise GraderFault("the host stalled, or grading was stopped")
        failure = answer.failure if isinstance(answer, Reply) else answer
        failure = failure if isinstance(failure, Failure) else None
        if failure and not step.exceeded and scratch.is_disk_full(job.folder):
            raise GraderFault(f"no space is left for student code in {job.folder.parents[1]}")
        if verdict := _fatality(step, failure, is_alive):
            self._stop()
            raise _Died(verdict, failure.place if failure else None)
        return answer

    def _revive(self) -> None:
        while not self._running:
            job = self._launcher.start(self._work.companions)
            self._running = job, Watchdog(job, self._time)
            try:
                job.channel.ask(type(None), "load", *self._load)
            except Broken as error:  # no student code has run yet
                raise GraderFault(f"a worker failed: {self._launcher.last_words()}") from error
            self._spent += RESTART_COST
            self._replay()

    def _replay(self) -> None:
        for position in self._history:
            try:
                self._exchange(Failure | None, "run", position.cell, position.index)
            except _Died as died:
                self._history.remove(position)
                self._fail(position, died.failure)
                if self._spent > self._time.phase:
                    raise _Died("budget") from died
                return
        if self._is_finished:
            self._exchange(None, "finish")

    def _stop(self) -> None:
        if self._running:
            job, watchdog = self._running
            self._running = None
            watchdog.stop()
            job.close()


def _fatality(step: Step, failure: Failure | None, is_alive: bool) -> Kind | None:
    """Why the worker cannot go on, if it cannot."""
    reported = failure.kind if failure else None
    if step.exceeded and not (step.exceeded == reported == "timeout"):
        return step.exceeded
    if reported == "memory":  # what it filled may still be held
        return "memory"
    return None if is_alive else "crash"
