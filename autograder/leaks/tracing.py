"""Records what each statement reads and writes. It is slow, so it only runs to locate a leak."""

import dis
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from autograder.leaks import tables
from autograder.leaks.records import UNKNOWN, Record, Rows, TracedStatement
from autograder.model.failure import Place
from autograder.model.places import is_own, place_in

MAX_STATEMENTS = 12_000
MAX_REPEATS = 30  # traced runs of one statement, not counting those with a fit or prediction
ENDS_A_STATEMENT = ("STORE", "POP_TOP", "POP_JUMP", "RETURN", "FOR_ITER", "JUMP", "PRINT", "DELETE")
ON_A_VARIABLE = re.compile(r"(LOAD|STORE|DELETE)_(NAME|FAST|GLOBAL|DEREF|CLOSURE)")
RETURNED = "return"  # the name under which a function's result is recorded


@cache
def _statements(code: CodeType) -> dict[int, tuple[int, set[str], set[str]]]:
    """For each line: its statement's first line, the names read, and all the names used."""
    found: dict[int, tuple[int, set[str], set[str]]] = {}
    lines, reads, names = set[int](), set[str](), set[str]()
    for step in dis.get_instructions(code):
        if step.positions and step.positions.lineno and step.opname not in ("RESUME", "NOP"):
            lines.add(step.positions.lineno)
        if ON_A_VARIABLE.match(step.opname):
            used = set(step.argval) if isinstance(step.argval, tuple) else {step.argval}
            names |= used
            reads |= used if "LOAD" in step.opname else set()
        if lines and step.opname.startswith(ENDS_A_STATEMENT):
            whole = found.get(min(lines), (min(lines), set(), set()))
            whole[1].update(reads)
            whole[2].update(names)
            found |= dict.fromkeys(lines, whole)
            lines, reads, names = set(), set(), set()
    return found


class LineTracer:
    def __init__(
        self,
        record: Record,
        namespace: dict[str, Any],
        table_of: Callable[..., Any],
        changed: Rows | None,
    ) -> None:
        self._statements, self._events = record.statements, record.events
        self._namespace = namespace
        self._table_of, self._changed = table_of, changed
        # The running statement of each frame: its line, number and names.
        self._open: dict[FrameType, tuple[int, int | None, set[str]]] = {}
        self.is_on = changed is not None and len(changed) > 0
        self._events_then: dict[Place, int] = {}
        self._repeats: Counter[Place] = Counter()

    @contextmanager
    def tracing(self) -> Iterator[None]:
        if not self.is_on:
            yield
            return
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        return self._on_line if is_own(frame, self._namespace) else None

    def _on_line(self, frame: FrameType, event: str, result: Any) -> Any:
        found = _statements(frame.f_code).get(frame.f_lineno)
        if event == "return":
            self._end(frame, {} if result is None else {RETURNED: result})
        elif event == "line" and found and found[0] != self._open.get(frame, (0,))[0]:
            self._end(frame, {})
            self._start(frame, *found)
        return self._on_line

    def statement_behind(self, frame: FrameType | None) -> int | None:
        while self._open and (frame := frame and frame.f_back):
            if frame in self._open:
                return self._open[frame][1]
        return None

    def _start(self, frame: FrameType, line: int, reads: set[str], names: set[str]) -> None:
        place, number = place_in(frame.f_code, line), None
        self._repeats[place] += self._events_then.get(place) == len(self._events)
        self._events_then[place] = len(self._events)
        if self._repeats[place] <= MAX_REPEATS and len(self._statements) < MAX_STATEMENTS:
            number = len(self._statements)
            self._statements.append(
                statement := TracedStatement(place, self.statement_behind(frame), {})
            )
            statement.reads = self._digests(statement, self._values(frame, reads))
            statement.tables.clear()
        self._open[frame] = line, number, names

    def _end(self, frame: FrameType, result: dict[str, Any]) -> None:
        _, number, names = self._open.pop(frame, (0, None, set()))
        if number is not None:
            statement = self._statements[number]
            after = self._digests(statement, self._values(frame, names) | result)
            statement.writes = {n: d for n, d in after.items() if statement.reads.get(n) != d}
            if result and statement.caller is not None:
                reads = self._statements[statement.caller].reads
                reads[f"{RETURNED} {len(reads)}"] = after[RETURNED]

    def _values(self, frame: FrameType, names: set[str]) -> dict[str, Any]:
        scopes = frame.f_globals, frame.f_locals
        return {name: scope[name] for scope in scopes for name in sorted(names) if name in scope}

    def _digests(self, statement: TracedStatement, values: dict[str, Any]) -> dict[str, int]:
        return {name: self._digest(statement, name, value) for name, value in values.items()}

    def _digest(self, statement: TracedStatement, name: str, value: Any) -> int:
        assert self._changed is not None
        if isinstance(value, tuple | dict) and 1 < len(value) < 10:  # such as `(X, y)`
            parts = value.values() if isinstance(value, dict) else value
            return tables.digest([self._digest(statement, name, part) for part in parts])
        with suppress(Exception):
            if (
                tables.length(value) > 5
                and (rows := self._table_of(value, is_sure=False).rows).max() != UNKNOWN
            ):
                is_changed = np.isin(rows, self._changed)
                kept = tables.row_hashes(tables.as_matrix(value))[~is_changed]
                digest = zlib.crc32(np.sort(kept).data)  # sorted, as an edit may reorder the rows
                statement.tables.append(name)
                if is_changed.sum() > len(np.unique(rows[is_changed])):
                    statement.copies.append(digest)
                return digest
        with suppress(Exception):
            return tables.digest(value)
        return 0
