"""A student's program, as the grader drives it: statement by statement, and for the tests.

When a statement kills its worker, a new worker replays the other statements without it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any, Self

from autograder.leaks.records import Record, Trial
from autograder.model.errors import GraderFault
from autograder.model.failure import FATAL, Failure, Kind, Place
from autograder.model.work import Work
from autograder.sandbox import scratch
from autograder.sandbox.channel import Broken
from autograder.sandbox.launcher import Job, Launcher, Role
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.names import ANY_NAME
from autograder.sandbox.outline import Effect, Outline, Rules
from autograder.sandbox.watchdog import Step, Watchdog

WORKER = Role("autograder.sandbox.worker")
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
        rules: Rules,
        given: scratch.Given,
        role: Role = WORKER,
    ) -> None:
        self._launcher, self.work, self._time = launcher, work, time
        self._rules, self._given, self._role = rules, given, role
        self._cells = {
            number: cell
            for number, cell in enumerate(work.cells, 1)
            if cell.is_code and not (cell.is_ignored and rules.is_like_otter)
        }
        self.folder = launcher.new_folder() / "work"  # made afresh for each worker
        self.is_exposed = False  # hidden inputs have reached the present worker
        self._running: tuple[Job, Watchdog] | None = None
        self._spent = self._spent_apart = 0.0
        self._hopeless: dict[Statement, Failure] = {}  # these kill a worker, in any order
        self._begin()

    def _begin(self) -> None:
        self.changes: dict[Statement, tuple[str, ...]] = {}  # the names that each one changed
        self.failed: dict[Statement, Failure] = {}
        # Errors in the tests' calls, by the name of the function or else of the part.
        self.failed_calls: dict[str, list[Failure]] = defaultdict(list)
        self._history: list[Statement] = []  # what a worker must have run before it answers
        self._reached = 0  # how much of that the present worker has run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        scratch.remove(self.folder.parent)

    @property
    def failures(self) -> list[Failure]:
        return list(dict.fromkeys(self.failed.values()))

    @cached_property
    def statements(self) -> list[Statement]:
        """From top to bottom."""
        return self._outlined(list(self._cells)) if self._cells else []

    def _outlined(self, cells: list[int]) -> list[Statement]:
        """Parse all the cells in one request or, if that kills the worker, one by one."""
        try:
            outlines = self._ask(list[list[Outline]], "outlines", cells)
        except _Died as died:
            if len(cells) > 1:
                return [statement for cell in cells for statement in self._outlined([cell])]
            self._hopeless[whole := Statement(cells[0], 0, Outline(1))] = died.failure
            return [whole]
        pairs = zip(cells, outlines, strict=False)
        return [Statement(cell, n, one) for cell, own in pairs for n, one in enumerate(own)]

    def run(self, order: Sequence[Statement] | None = None) -> None:
        """Run from the start. A template's stub is skipped if it would replace an answer."""
        self._restart()
        given = set[str]()
        for statement in self.statements if order is None else order:
            answers = set(self._rules.answers).intersection(statement.outline.binds)
            if not (statement.outline.is_stub and answers & given):
                self._run(statement)
                given.update(self.changes.get(statement, ()))

    def _restart(self) -> None:
        if self._reached or self.is_exposed:
            self.stop()
        self._begin()

    def run_like_otter(self) -> Iterator[str]:
        """Run, pausing to yield each question to check. A cell ends at its first error."""
        self._restart()
        by_cell = {cell: list(own) for cell, own in groupby(self.statements, lambda s: s.cell)}
        for number, cell in enumerate(self.work.cells, 1):
            statements = by_cell.get(number, [])
            ending = next((s for s in statements if s.outline.syntax_error), None)
            if ending:
                self._run(ending)
            for statement in statements:
                if ending:
                    self.failed[statement] = self.failed[ending]
                else:
                    yield from self._run(statement)
                    ending = statement if statement in self.failed else None
            if cell.checks and not cell.is_ignored:
                with suppress(_Died):
                    self._ask(type(None), "reseed")
                yield from cell.checks

    def watch(self, trial: Trial) -> Record:
        """Run from the start to the end or the first error, recording for a leak experiment."""
        self._restart()
        self.renew_time()
        self._hopeless.clear()  # with other data, they may not kill the worker
        statements, record = self.statements, Record()
        needed = [s for s in statements if not trial.until or s.place <= trial.until]
        try:
            self._ask(type(None), "watch", trial)
            for statement in takewhile(lambda _: not self.failed, needed):
                self._run(statement)
            if self._running:
                record = self._exchange(Record, "recorded")[0]
        except _Died as died:
            return Record(failure=died.failure)
        finally:
            self.stop()
        failure = next((f for f in self.failed.values() if not f.is_normal_exit), None)
        return (
            replace(record, failure=failure)
            if record.is_sound()
            else Record(failure=Failure("crash"))
        )

    def rewind(self, before: Statement) -> None:
        """Answer from now on as things stood just before this statement of the run."""
        ran = list(self.changes)
        self._history = [s for s in ran[: ran.index(before)] if s not in self._hopeless]
        if self._reached > len(self._history):
            self.stop()

    def renew_time(self) -> None:
        self._spent = 0

    @contextmanager
    def time_apart(self) -> Iterator[None]:
        """Use a second time budget, so that checks between statements take none of theirs."""
        self._spent, self._spent_apart = self._spent_apart, self._spent
        try:
            yield
        finally:
            self._spent, self._spent_apart = self._spent_apart, self._spent

    def charge(self, seconds: float) -> None:
        self._spent += seconds

    def _run(self, statement: Statement) -> tuple[str, ...]:
        """Run one statement, and return the questions that it asked otter to check."""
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
            return tuple(effect.checked)
        return ()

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

    def is_stub(self, name: str) -> bool:
        setters = (s for s in reversed(self.changes) if name in self.changes[s])
        return next((statement.outline.is_stub for statement in setters), False)

    def exchange(
        self, message: bytes, is_first: bool, is_hidden: bool
    ) -> tuple[Failure | None, bytes]:
        """Pass on a message of the tests'. The answer is empty if the worker could not give one."""
        try:
            if not (self._running or is_first):
                raise _Died("crash")
            self._catch_up()
            self.is_exposed |= is_hidden
            effect, answer = self._exchange(Effect, "exchange", is_first, message=message)
        except _Died as died:
            return died.failure, b""
        return effect.failure, answer

    def _ask(self, kind: Any, method: str, *args: Any) -> Any:
        """If the worker dies for no known reason, ask once more: the host may have killed it."""
        try:
            self._catch_up()
            return self._exchange(kind, method, *args)[0]
        except _Died as died:
            if died.failure.kind != "crash":
                raise
        self._catch_up()
        return self._exchange(kind, method, *args)[0]

    def _exchange(
        self, kind: Any, method: str, *args: Any, message: bytes = b""
    ) -> tuple[Any, bytes]:
        assert self._running
        job, watchdog = self._running
        answer, reply, is_alive, cpu = None, b"", True, watchdog.cpu
        with watchdog.step() as step:
            try:
                answer, reply = job.channel.ask(kind, method, *args, message=message)
            except Broken:
                is_alive = False
        self._spent += step.waiting + watchdog.cpu - cpu
        if step.is_stalled or self._launcher.is_closed:
            raise GraderFault("the host stalled, or grading was stopped")
        failure = answer.failure if isinstance(answer, Effect) else None
        if failure and not step.exceeded and scratch.is_disk_full(job.folder):
            raise GraderFault(f"no space is left for student code in {job.folder.parents[2]}")
        if verdict := _fatality(step, failure, is_alive):
            self.stop()
            raise _Died(verdict, failure.place if failure else None)
        if isinstance(answer, Effect) and failure and self.is_exposed:
            answer = replace(answer, failure=replace(failure, is_private=True))
        return answer, reply

    def _catch_up(self) -> None:
        """Start a worker if there is none, and have it run the statements that it has not."""
        while self._spent <= self._time.phase and self._time.deadline.allows():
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
        try:
            scratch.remove(self.folder)
            self.folder.mkdir(0o700)
            self._given.place(self.folder, self._launcher.keeps_secrets)
            scratch.fill(self.folder, self.work.companions)
        except OSError as error:
            raise GraderFault(f"no worker could start: {error}") from error
        job = self._launcher.start(self._role, self.folder)
        self._running = job, Watchdog(job, self._time, self._given.sizes.values())
        try:
            job.channel.ask(type(None), "load", self.work.file, self._cells, self._rules)
        except Broken as error:  # no student code has run yet
            raise GraderFault(f"a worker failed: {self._launcher.last_words()}") from error
        self._spent += RESTART_COST

    def stop(self) -> None:
        """The next request starts a new worker."""
        if self._running:
            job, watchdog = self._running
            self._running, self._reached, self.is_exposed = None, 0, False
            watchdog.stop()
            job.close()


def _fatality(step: Step, failure: Failure | None, is_alive: bool) -> Kind | None:
    """Why the worker cannot go on, if it cannot."""
    reported = failure.kind if failure else None
    if step.exceeded and not (step.exceeded == reported == "timeout"):
        return step.exceeded
    if reported == "memory":  # the memory may still be in use
        return "memory"
    return None if is_alive else "crash"
