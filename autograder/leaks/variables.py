"""Identifies a table's rows, using the code's variables where the table alone is not enough."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.leaks import tables
from autograder.leaks.lineage import Lineage, TrackedTable
from autograder.leaks.log import Log


class RowFinder:
    """With `guesses`, a table may be identified by its length alone."""

    def __init__(self, log: Log, *, guesses: bool) -> None:
        self.lineage, self._log, self._guesses = Lineage(), log, guesses
        self._seen: dict[int, Any] = {}  # by id: the tables already examined
        self._lock = threading.RLock()

    def look_at(self, variables: Mapping[str, Any]) -> list[str]:
        """Identify the tables among these variables, and return the names of those that failed."""
        unidentified = []
        for name, thing in list(variables.items()):
            if tables.length(thing) > 1 and self._seen.get(id(thing)) is not thing:
                self._seen[id(thing)] = thing
                with suppress(Exception):
                    table = TrackedTable.of(thing)
                    is_wide = table.cells.shape[1] > 1 or table.index is not None
                    if not is_wide and len(np.unique(table.cells)) <= 20:
                        continue  # labels or predictions cannot identify rows
                    if self._identify(table):
                        self.lineage.remember_variable(table)
                    else:
                        unidentified.append(name)
        self._seen = dict(list(self._seen.items())[-60:])
        return unidentified

    def _identify(self, table: TrackedTable) -> bool:
        if self.lineage.identify(table):
            return True
        if not self._guesses:
            return False
        is_identified = self.lineage.guess(table)
        self.lineage.remember(table)
        return is_identified

    def table_of(self, *things: Any, is_sure: bool = True) -> TrackedTable:
        """Identify the first table's rows.

        The others have the same rows, and serve as fallbacks.
        """
        with self._lock:
            table = TrackedTable.of(things[0])
            if self.lineage.identify(table):
                return table
            if not is_sure:
                self.lineage.guess(table)
                return table
            for frame in reversed(list(self._log.own_frames())):
                self.look_at(frame.f_locals)
            for other in things:
                if (other is things[0] or hasattr(other, "iloc")) and self.lineage.identify(
                    told := TrackedTable.of(other)
                ):
                    self.lineage.remember(table := TrackedTable.of(things[0], told.rows))
                    return table
            self._identify(table)
            return table
