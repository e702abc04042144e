"""A student's program, as the grader drives it: statement by statement, then call by call.

When a statement kills its worker, a new worker replays the other statements without it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from autograder.model.errors import GraderFault
from autograder.model.failure import FATAL, Failure, Kind, Place
from autograder.model.work import Work
from autograder.probes.records import Call, Definition, Reply, Value
from autograder.sandbox import scratch
from autograder.sandbox.channel import Broken
from autograder.sandbox.launcher import Job, Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.names import ANY_NAME
from autograder.sandbox.outline import Effect, Outline
from autograder.sandbox.watchdog import Step, Watchdog

RESTART_COST = 0.5  # seconds charged, so that crashes too use up the time


class _Died(Exception):
    def __init__(self, kind: Kind, place: Place | None = None) -> None:
        self.failure = Failure(kind, place)


@dataclass(frozen=True, eq=False)
class Statement:
    cell: int
    index: int
    outline: Outline

    @property
    def place(self) -> Place:
        return Place(self.cell, self.outline.line)


class Program:
    def __init__(
        self,
        launcher: Launcher,
        work: Work,
        time: TimeLimits,
        answers: list[str],
        recall: list[str],
        handouts: Iterable[str] = (),
    ) -> None:
        self._launcher, self.work, self._time = launcher, work, time
        self._cells = {n: cell for n, cell in enumerate(work.cells, 1) if cell.is_code}
        self._answers = set(answers)
        self._load = work.file, self._cells, answers, recall, list(handouts)
        self._running: tuple[Job, Watchdog] | None = None
        self._spent = 0.0
        self._hopeless: dict[Statement, Failure] = {}  # in whatever order they run
        self._begin()

    def _begin(self) -> None:
        self.changes: dict[Statement, tuple[str, ...]] = {}  # of each that ran, in that order
        self.failed: dict[Statement, Failure] = {}
        self.failed_calls: dict[str, list[Failure]] = defaultdict(list)  # by function
        self._history: list[Statement] = []  # what a worker must have run before it answers
        self._reached = 0  # how much of that the present worker has run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(self.failed.values()))

    @cached_property
    def statements(self) -> list[Statement]:
        """From top to bottom."""
        found = []
        for cell in self._cells:
            try:
                outlines = self._ask(list[Outline], "outlines", cell)
            except _Died as died:
                found.append(Statement(cell, 0, Outline(1)))
                self._hopeless[found[-1]] = died.failure
            else:
                found += [Statement(cell, index, one) for index, one in enumerate(outlines)]
        return found

    def run(self, order: Sequence[Statement] | None = None) -> None:
        """From a fresh start. A stub is passed over if its answer is already there."""
        if self._reached:
            self._stop()
        self._begin()
        given = set[str]()
        for statement in self.statements if order is None else order:
            answers = self._answers.intersection(statement.outline.binds)
            if not (statement.outline.is_stub and answers & given):
                self._run(statement)
                given.update(self.changes.get(statement, ()))

    def rewind(self, before: Statement) -> None:
        """Answer from now on as things stood just before this statement of the run."""
        ran = list(self.changes)
        self._history = [s for s in ran[: ran.index(before)] if s not in self._hopeless]
        if self._reached > len(self._history):
            self._stop()

    def renew_time(self) -> None:
        self._spent = 0

    def _run(self, statement: Statement) -> None:
        if text := statement.outline.syntax_error:
            self._fail(statement, Failure("syntax", None, "SyntaxError", text))
        elif statement in self._hopeless:
            self._fail(statement, self._hopeless[statement])
        else:
            try:
                effect = self._ask(Effect, "run", statement.cell, statement.index)
            except _Died as died:
                effect = Effect(died.failure)
            if effect.failure:
                self._fail(statement, effect.failure)
            if statement not in self._hopeless:
                self.changes[statement] = effect.changed
                self._history.append(statement)
                self._reached += 1

    def _fail(self, statement: Statement, failure: Failure) -> None:
        is_placed = failure.place and failure.place.cell in self._cells
        latest = next(reversed(self.failed.values()), None)
        if failure.kind == "budget" and latest and latest.kind == "budget":
            failure = latest  # the time ran out once, however many statements follow
        elif not is_placed:
            failure = replace(failure, place=statement.place)
        self.failed[statement] = failure
        if failure.kind in FATAL:
            self._hopeless[statement] = failure

    def cause(self, name: str) -> Failure | None:
        """The last failed statement that sets this name, followed back through missing names."""
        found = None
        for statement, failure in reversed(self.failed.items()):
            if name in statement.outline.binds or (failure.kind == "budget" and not found):
                found, name = failure, failure.missing_name
                if not name:
                    return found
        if any(name in names for names in self.changes.values()):
            return found
        wildcards = (f for s, f in self.failed.items() if ANY_NAME in s.outline.binds)
        return next(wildcards, found)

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
            reply = Reply(failure=died.failure)
        if failure := reply.failure:
            if failure.missing_name and (cause := self.cause(failure.missing_name)):
                reply = Reply(failure=(failure := cause))
            self.failed_calls[call.name].append(failure)
        return reply

    def _ask(self, kind: Any, method: str, *args: Any) -> Any:
        """A death with no known cause is tried once more: the host may have killed the worker."""
        try:
            self._catch_up()
            return self._exchange(kind, method, *args)
        except _Died as died:
            if died.failure.kind != "crash":
                raise
        self._catch_up()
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
        failure = answer.failure if isinstance(answer, Reply | Effect) else None
        if failure and not step.exceeded and scratch.is_disk_full(job.folder):
            raise GraderFault(f"no space is left for student code in {job.folder.parents[1]}")
        if verdict := _fatality(step, failure, is_alive):
            self._stop()
            raise _Died(verdict, failure.place if failure else None)
        return answer

    def _catch_up(self) -> None:
        """Have a worker that has run the history."""
        while self._spent <= self._time.phase:
            if not self._running:
                self._start()
            if self._reached == len(self._history):
                return
            statement = self._history[self._reached]
            try:
                self._exchange(Effect, "run", statement.cell, statement.index)
                self._reached += 1
            except _Died as died:
                self._history.remove(statement)
                self._fail(statement, died.failure)
        raise _Died("budget")

    def _start(self) -> None:
        job = self._launcher.start(self.work.companions)
        self._running = job, Watchdog(job, self._time)
        try:
            job.channel.ask(type(None), "load", *self._load)
        except Broken as error:  # no student code has run yet
            raise GraderFault(f"a worker failed: {self._launcher.last_words()}") from error
        self._spent += RESTART_COST

    def _stop(self) -> None:
        if self._running:
            job, watchdog = self._running
            self._running, self._reached = None, 0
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
