"""Traces a difference between two runs back to the statements that caused it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from autograder.leaks.records import Event, Record, TracedStatement
from autograder.leaks.tracing import RETURNED
from autograder.model.failure import Place


def _occurrences(statements: list[TracedStatement]) -> Iterator[tuple[Place, int]]:
    counts: Counter[Place] = Counter()
    for statement in statements:
        counts[statement.place] += 1
        yield statement.place, counts[statement.place]


def _writes(own: TracedStatement, twin: TracedStatement | None) -> dict[str, int]:
    """A statement's writes, including values that it changes only in the other run.

    For example, centring does not change data that is already centred.
    """
    return {
        name: own.reads[name] for name in own.reads if twin and name in twin.writes
    } | own.writes


class Trail:
    """The statements through which a difference flows to `start`, traced backwards.

    Statements are identified by their numbers in the unchanged run. With `follows_copies`, a table
    that holds a changed row twice counts as different.
    """

    def __init__(
        self, control: Record, changed: Record, start: int | None, *, follows_copies: bool = False
    ) -> None:
        self.control, self.changed, self._all = control, changed, control.statements
        others = dict(zip(_occurrences(changed.statements), changed.statements, strict=True))
        self._twins = [others.get(turn) for turn in _occurrences(self._all)]
        self._writes = list(map(_writes, self._all, self._twins))
        self._follows_copies = follows_copies
        self.passed = [number for number in range(len(self._all)) if number == start]
        self.origins: list[int] = []  # where the difference arises: none of their inputs differ
        self.branches: list[int] = []  # statements that run or not, depending on the change
        self._readers: dict[int, int] = {}  # a statistic's statement → its first reader
        if self.passed and self._is_conditional(self.passed[0]):
            self.branches.append(self.passed[0])
            self.passed += self._condition(self.passed[0])
        for number in self.passed:
            leads = [
                lead for lead in self._leads(number) if self._is_begun_by(lead, self.passed[0])
            ]
            self.origins += [] if leads else [number]
            self.passed += [lead for lead in dict.fromkeys(leads) if lead not in self.passed]
        self.start = start
        self.passed.sort()
        # If the trail is a cycle through a callback and its caller, the caller is the origin.
        self.origins = sorted({*self.origins, *self.branches}) or self.passed[:1]

    def _is_conditional(self, number: int) -> bool:
        """Whether the statement's line runs a different number of times in the two runs."""
        place, runs = self._all[number].place, (self.control, self.changed)
        return len({sum(s.place == place for s in run.statements) for run in runs}) > 1

    def _is_begun_by(self, number: int | None, start: int) -> bool:
        """Whether the statement began before `start`, or was called from within it."""
        if number is None or number <= start:
            return number is not None
        caller = self._all[number].caller
        return caller is not None and caller >= start and self._is_begun_by(caller, start)

    def _differs(self, number: int, name: str, *, is_write: bool) -> bool:
        own, twin = self._all[number], self._twins[number]
        digest = (self._writes[number] if is_write else own.reads)[name]
        theirs = twin and (twin.reads | twin.writes if is_write else twin.reads).get(name)
        return digest != theirs or (self._follows_copies and digest in own.copies)

    def _maker(self, number: int, name: str) -> tuple[int, str] | None:
        """The statement that wrote a value that this one reads, and the name that it wrote."""
        reader = self._all[number]
        is_result = name.startswith(f"{RETURNED} ")
        span = range(number + 1, len(self._all)) if is_result else range(number - 1, -1, -1)
        written = [(n, key) for n in span for key in self._writes[n]]
        found = [(n, key) for n, key in written if self._writes[n][key] == reader.reads[name]]
        if not found and reader.caller is None:
            # The value was changed through an alias, or in a loop too long to trace.
            found = [pair for pair in written if self._differs(*pair, is_write=True)]
        return next((pair for pair in found if pair[1] == name), next(iter(found), None))

    def _leads(self, number: int) -> Iterator[int]:
        statement = self._all[number]
        names = [name for name in statement.reads if self._differs(number, name, is_write=False)]
        # Skip what the statement also writes: a refit discards the model's old state, and a list of
        # scores does not affect the next score.
        if self.events(number, "fit") or (
            number == self.passed[0] and self.events(number, "predict")
        ):
            names = [
                n for n in names if n not in statement.writes or n in statement.tables
            ] or names
        for name in names:
            if not (made := self._maker(number, name)):
                yield from () if statement.caller is None else (statement.caller,)
            elif self._differs(*made, is_write=True):
                if made[1] not in self._all[made[0]].tables:
                    self._readers[made[0]] = min(number, self._readers.get(made[0], number))
                yield made[0]
            else:
                self.branches.append(made[0])
                yield from self._condition(made[0])

    def _condition(self, number: int) -> list[int]:
        """The likely `if` above: the nearest statement that writes nothing and reads a change."""
        own = self._all[number]
        above = [
            n
            for n in range(number - 1, max(number - 8, -1), -1)
            if self._all[n].caller == own.caller
        ]
        tests = (n for n in above if not self._all[n].writes)
        return [
            n for n in tests if any(self._differs(n, x, is_write=False) for x in self._all[n].reads)
        ][:1]

    @property
    def has_copies(self) -> bool:
        return self._follows_copies and any(self._all[n].copies for n in self.passed)

    def uses(self, numbers: Iterable[int]) -> list[int]:
        return [self._readers[number] for number in numbers if number in self._readers]

    def sources(self, numbers: Iterable[int]) -> list[int]:
        """The statements that wrote the values that these statements read."""
        makers = (self._maker(n, name) for n in numbers for name in self._all[n].reads)
        return [made[0] for made in makers if made]

    def events(self, number: int | None, action: str) -> list[Event]:
        return [event for event in self.control.of(action) if event.statement == number]

    def places(self, numbers: Iterable[int]) -> list[Place]:
        return [self._all[number].place for number in numbers]
