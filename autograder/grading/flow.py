"""Which statements an answer depends on, and other orders in which they may be meant to run."""

import builtins
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, takewhile

from autograder.model.work import Work
from autograder.sandbox.names import ANY_NAME
from autograder.sandbox.program import Statement

ALWAYS_THERE = {*dir(builtins), "_", "__", "___", "In", "Out", "display", "get_ipython"}
MAX_NAMES_FOLLOWED = 200  # per statement, through the functions that it calls
MAX_DEPTH = 100  # of a chain of definitions that are moved up


class Flow:
    def __init__(self, statements: Sequence[Statement], answers: Collection[str]) -> None:
        self._statements, self._answers = statements, answers
        self._position = {statement: n for n, statement in enumerate(statements)}
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        self._reads_later: dict[str, set[str]] = defaultdict(set)
        for statement in statements:
            for name in () if statement.outline.is_stub else statement.outline.binds:
                self._binders[name].append(statement)
                if len(helpers := self._reads_later[name]) < MAX_NAMES_FOLLOWED:
                    helpers.update(statement.outline.reads_later[:MAX_NAMES_FOLLOWED])

    def names_behind(self, answers: Iterable[str]) -> set[str]:
        """These names, and every name that their values may depend on."""
        names, visited = list(answers), set[Statement]()
        seen = set(names)
        for name in names:
            used = set() if self._binders[name] or name in ALWAYS_THERE else {ANY_NAME}
            for statement in set(self._binders[name]) - visited:
                visited.add(statement)
                outline = statement.outline
                used |= {*outline.reads, *outline.reads_later} - set(outline.binds)
            names += used - seen
            seen |= used
        return seen

    def behind(self, answers: Iterable[str]) -> set[Statement]:
        return {s for name in self.names_behind(answers) for s in self._binders[name]}

    def needed_by_checks(self, answers: Iterable[str]) -> set[str]:
        """These answers, the answers that they depend on, and the helpers of all of them."""
        return set(self._with_helpers(self.names_behind(answers).intersection(self._answers)))

    def touching(self, answers: Iterable[str], among: Iterable[Statement]) -> Iterator[Statement]:
        """The statements that may change these names or their dependencies, even via a call."""
        names = self.names_behind(answers)
        imported = {name for s in self._statements for name in s.outline.imports}
        own = names - imported - ALWAYS_THERE
        for statement in among:
            outline = statement.outline
            if names.intersection(outline.binds) or own.intersection(self._used(statement)):
                yield statement

    def _used(self, statement: Statement) -> Iterator[str]:
        return islice(self._with_helpers(statement.outline.reads), MAX_NAMES_FOLLOWED)

    def _with_helpers(self, names: Iterable[str]) -> Iterator[str]:
        """These names, and the globals that the functions among them use, recursively."""
        pending = list(names)
        seen = set(pending)
        for name in pending:
            yield name
            pending += sorted(self._reads_later[name] - seen)
            seen |= self._reads_later[name]

    def definitions_first(self, needed: Collection[Statement]) -> list[Statement]:
        """All statements, with definitions moved above the needed statements that use them."""
        order: dict[Statement, None] = {}
        begun: set[Statement] = set()

        def place(statement: Statement, depth: int) -> None:
            if statement in begun:
                return
            begun.add(statement)
            if (depth or statement in needed) and depth < MAX_DEPTH:
                for name in self._used(statement):
                    if name not in ALWAYS_THERE and name not in statement.outline.binds:
                        for source in self._sources(name, statement, begun):
                            place(source, depth + 1)
            order[statement] = None

        for statement in self._statements:
            place(statement, 0)
        return list(order)

    def _sources(self, name: str, user: Statement, begun: set[Statement]) -> list[Statement]:
        """The statements to move up for an undefined name: those of the first cell that sets it."""
        binders = self._binders[name]
        if not binders or binders[0] in begun:
            return []
        own_cell = [binder for binder in binders if binder.cell == binders[0].cell]
        if binders[0].cell == user.cell:  # within one cell, move only what sets or updates the name
            return [binders[0], *(b for b in own_cell[1:] if name in b.outline.reads)]
        end = self._position[own_cell[-1]]
        upward = (self._statements[at] for at in range(end, end - own_cell[-1].index - 1, -1))
        return list(takewhile(lambda statement: statement not in begun, upward))[::-1]

    def as_last_run(self, work: Work) -> list[Statement]:
        """The statements of the cells that the student ran, ordered by execution count."""
        numbered = [s for s in self._statements if work.cells[s.cell - 1].run_number]
        return sorted(numbered, key=lambda s: work.cells[s.cell - 1].run_number or 0)

    def differs(self, order: Sequence[Statement], among: Collection[Statement]) -> bool:
        """Whether this order changes which statement supplies a name to any of `among`."""

        def sources(run: Sequence[Statement]) -> dict[tuple[Statement | None, str], object]:
            latest: dict[str, object] = {}
            found: dict[tuple[Statement | None, str], object] = {}
            for statement in (s for s in run if s in among):
                outline = statement.outline
                for name in self._used(statement):
                    found[statement, name] = latest.get(name)
                latest |= {name: outline.imports.get(name, statement) for name in outline.binds}
            return found | {(None, name): source for name, source in latest.items()}

        usual = sources(self._statements)
        return any(usual[use] != source for use, source in sources(order).items())


def reuses(
    changes: Mapping[Statement, Collection[str]], answers: Collection[str], watched: set[str]
) -> Iterator[tuple[Statement, bool]]:
    """The statements that change a watched name again, after all these answers have been set.

    Each comes with whether it only refines the statement before it, as `a = round(a, 3)` does.
    """
    made = {s: watched.intersection(names) for s, names in changes.items() if not s.outline.is_stub}
    waiting = set(answers) & set().union(*made.values())
    known: set[str] = set()
    for _, cell in groupby(made, key=lambda statement: statement.cell):
        previous: set[str] = set()
        in_a_row: set[str] = set()  # consecutive changes to different names count as one reuse
        for statement in cell:
            names = made[statement]
            if (again := names & known) and not waiting:
                if again <= previous.intersection(statement.outline.reads):
                    yield statement, True
                elif not in_a_row or again & in_a_row:
                    in_a_row = again
                    yield statement, False
                else:
                    in_a_row |= again
            known |= names
            waiting -= names
            previous = names
