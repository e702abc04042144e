"""Reproduces the first run's splits, however the rows' values and labels have been edited."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.leaks import tables, taps
from autograder.leaks.lineage import TrackedTable
from autograder.leaks.log import Log
from autograder.leaks.records import UNKNOWN, Pin, Rows, Site, as_rows
from autograder.leaks.variables import RowFinder

MAX_PINNED = 500_000  # rows, over all splits

Split = tuple[Any, Any]  # the positions of the training rows and of the test rows


def pin_of(rows: Rows, labels: Any, groups: Any) -> Pin:
    def codes(values: Any) -> Rows:
        is_flat = values is not None and np.size(values) == len(rows)
        return as_rows(np.unique(np.ravel(values), return_inverse=True)[1] if is_flat else ())

    return Pin(rows, codes(labels), codes(groups))


def _numbered(rows: Rows) -> Rows:
    """Give the unknown rows distinct negative numbers, in their order."""
    return np.where(rows == UNKNOWN, -np.cumsum(rows == UNKNOWN), rows)


def _positions_now(pin: Pin, rows: Rows, is_resampled: bool) -> Any:
    """The current position of each pinned row, or -1 if it is gone. None if too few match."""
    if len(rows) == len(pin.rows):
        is_unknown = (rows == UNKNOWN) | (pin.rows == UNKNOWN)
        if (is_unknown | (rows == pin.rows)).all():
            return np.arange(len(rows))
    before, rows = _numbered(pin.rows), _numbered(rows)
    is_as_many = before.min().clip(max=0) == rows.min().clip(max=0)
    if not (is_as_many or is_resampled) or np.isin(before, rows).mean() < 0.5:
        return None
    order = np.argsort(rows, kind="stable")
    at = order[np.searchsorted(rows[order], before).clip(max=len(rows) - 1)]
    return np.where(rows[at] == before, at, -1)


def redrawn(
    pin: Pin, rows: Rows, draw: Callable[[Any, Any, Any], Iterable[Split]], is_resampled: bool
) -> Iterator[Split] | None:
    """Repeat a pinned split with `draw(X, y, groups)`. Any new row is left out of both sides."""
    if (now := _positions_now(pin, rows, is_resampled)) is None:
        return None
    labels, groups = (codes if len(codes) else None for codes in (pin.labels, pin.groups))
    drawn = draw(np.arange(len(pin.rows)), labels, groups)
    return ((now[train][now[train] >= 0], now[test][now[test] >= 0]) for train, test in drawn)


class Splitter:
    """Handles the intercepted calls that split rows. `pins` come from the first run."""

    def __init__(self, log: Log, rows: RowFinder, pins: dict[str, Pin]) -> None:
        self.log, self.rows, self._pins, self.record = log, rows, pins, log.record
        self._draws: Counter[Site] = Counter()

    def _drawn(self, table: TrackedTable, labels: Any, groups: Any, draw: Any) -> Iterable[Split]:
        site = self.log.site()
        self._draws[site] += 1
        key = f"{[(place.cell, place.line) for place in site]} {self._draws[site]}"
        if sum(len(pin.rows) for pin in self.record.pins.values()) < MAX_PINNED:
            with suppress(TypeError):
                self.record.pins[key] = pin_of(table.rows, labels, groups)
        pin = self._pins.get(key)
        again = pin and redrawn(pin, table.rows, draw, bool(self.record.fits("sampler")))
        return again or draw(None, labels, groups)

    def _note_sides(self, table: TrackedTable, train: Any, test: Any) -> None:
        self.rows.lineage.remember(table)
        for side in (test, train):
            self.rows.lineage.remember(table.take(side))
        self.log.begin("split", "split", [], as_rows(table.rows[test]))

    def split(self, original: taps.Original, splitter: Any, /, *args: Any, **kwargs: Any) -> Any:
        data, y, groups = (taps.argument(args, kwargs, *x) for x in enumerate(("X", "y", "groups")))
        if not tables.length(data) or self.log.is_inner_detail():
            return original(splitter, *args, **kwargs)

        def draw(stand_in: Any, labels: Any, groups: Any) -> Iterator[Split]:
            labels = strata if labels is None else labels
            given = (data, y) if stand_in is None else (stand_in, labels)
            with self.log.inside():
                drawn = iter(original(splitter, *given, groups))
            while True:
                with self.log.inside():  # one splitter may use another
                    sides = next(drawn, None)
                if sides is None:
                    return
                yield sides

        def noted(drawn: Iterable[Split]) -> Iterator[Split]:
            for sides in drawn:
                self._note_sides(table, *sides)
                yield sides

        table = self.rows.table_of(data, y)
        is_stratified = any("Stratified" in base.__name__ for base in type(splitter).__mro__)
        strata = y if is_stratified else None
        return noted(self._drawn(table, strata, groups, draw))

    def hold_out(self, original: taps.Original, /, *arrays: Any, **options: Any) -> Any:
        """Handle `train_test_split`."""
        sizes = set(map(tables.length, arrays))
        if len(sizes) != 1 or 0 in sizes or self.log.is_inner_detail():
            return original(*arrays, **options)

        def draw(stand_in: Any, labels: Any, _: Any) -> Iterator[Split]:
            with self.log.inside():
                positions = np.arange(len(table.rows)) if stand_in is None else stand_in
                sides = original(positions, **options | {"stratify": labels})
            yield sides

        table = self.rows.table_of(*sorted(arrays, key=tables.width, reverse=True))
        ((train, test),) = self._drawn(table, options.get("stratify"), None, draw)
        self._note_sides(table, train, test)
        return [tables.take(array, side) for array in arrays for side in (train, test)]
