"""Identifies which rows of the source data a table holds."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from autograder.leaks import tables
from autograder.leaks.records import UNKNOWN, Rows, as_rows
from autograder.leaks.tables import Matrix

REMEMBERED = 40  # the number of derived tables to keep
SAMPLE, COLUMNS_TRIED = 100, 10
RARE = 50  # a value that occurs more often than this does not identify a row


@dataclass(eq=False)
class TrackedTable:
    cells: Matrix
    index: Any  # pandas' row labels, if it has them
    rows: Rows

    @staticmethod
    def of(thing: Any, rows: Rows | None = None) -> "TrackedTable":
        cells = tables.as_matrix(thing).astype(np.float32)
        index = thing.index if isinstance(thing, pd.DataFrame | pd.Series) else None
        return TrackedTable(
            cells, index, as_rows(np.full(len(cells), UNKNOWN) if rows is None else rows)
        )

    def take(self, positions: Any) -> "TrackedTable":
        index = None if self.index is None else self.index[positions]
        return TrackedTable(self.cells[positions], index, self.rows[positions])

    def shares_columns_with(self, other: "TrackedTable") -> bool:
        is_same = (self.cells == other.cells).all(axis=0)
        return bool(is_same.mean() > 0.5 and np.ptp(self.cells[:, is_same], axis=0).any())

    @cached_property
    def hashes(self) -> Any:
        return tables.row_hashes(self.cells)

    @cached_property
    def by_hash(self) -> tuple[Any, Rows]:
        """The sorted row hashes, and each one's row: `UNKNOWN` where different rows are equal."""
        order = np.argsort(self.hashes)
        hashes, rows = self.hashes[order], self.rows[order]
        shared = hashes[1:][(hashes[1:] == hashes[:-1]) & (rows[1:] != rows[:-1])]
        return hashes, np.where(np.isin(hashes, shared), UNKNOWN, rows)

    @cached_property
    def by_value(self) -> tuple[Matrix, Any]:
        order = np.argsort(self.cells, axis=None)
        return self.cells.ravel()[order], order

    @cached_property
    def varied(self) -> Matrix:
        """The columns with the most different values."""
        sample = np.sort(self.cells[:: 1 + len(self.cells) // SAMPLE], axis=0)
        counts = (np.diff(sample, axis=0) > 0).sum(axis=0)
        return self.cells[:, np.argsort(-counts, kind="stable")[:COLUMNS_TRIED]]


def rank_correlations(one: Matrix, other: Matrix) -> Matrix:
    """The absolute rank correlation of each column of `one` with each column of `other`."""

    def ranks(matrix: Matrix) -> Matrix:
        centred = rankdata(np.nan_to_num(matrix), axis=0) - (len(matrix) + 1) / 2
        return np.asarray(centred / np.linalg.norm(centred, axis=0).clip(1e-9))

    return np.asarray(np.abs(ranks(one).T @ ranks(other)))


def _by_whole_rows(new: TrackedTable, old: TrackedTable) -> tuple[float, Rows]:
    """Match rows by hash. Returns the share of new rows found, and their row numbers."""
    if old.cells.shape[1] != new.cells.shape[1]:
        return 0, new.rows
    hashes, rows = old.by_hash
    at = np.searchsorted(hashes, new.hashes).clip(max=len(hashes) - 1)
    is_there = hashes[at] == new.hashes
    return is_there.mean(), np.where(is_there, rows[at], UNKNOWN)


def _alignments(new: TrackedTable, old: TrackedTable) -> Iterator[Any]:
    if new.index is not None and old.index is not None and old.index.is_unique:
        with suppress(Exception):
            if (positions := old.index.get_indexer(new.index)).min() >= 0:
                yield positions
    if len(new.rows) == len(old.rows):
        yield np.arange(len(new.rows))


def _by_alignment(new: TrackedTable, old: TrackedTable) -> tuple[float, Rows]:
    """Match rows by pandas index or by position. The score is the columns' rank correlation."""
    best, step = (0.0, new.rows), 1 + len(new.rows) // SAMPLE
    for positions in _alignments(new, old) if len(new.rows) >= 10 else ():
        fits = np.sort(
            rank_correlations(new.varied[::step], old.cells[positions[::step]]).max(axis=1)
        )
        if (score := fits[len(fits) // 2 :].mean() + fits.mean() / 100) > best[0]:
            best = float(score), old.rows[positions]
    return best


def _by_values(new: TrackedTable, old: TrackedTable) -> tuple[float, Rows]:
    """Match rows by cell values. Columns vote, as an imputed or clipped value may mislead."""
    values, order = old.by_value
    ballots, size = [], len(old.rows)
    for column in new.varied.T:
        first, end = np.searchsorted(values, column), np.searchsorted(values, column, "right")
        counts = np.where((end - first <= RARE) & ~np.isnan(column), end - first, 0)
        voter = np.repeat(np.arange(len(column)), counts)
        hit = order[np.arange(len(voter)) + np.repeat(first - counts.cumsum() + counts, counts)]
        row, source = divmod(hit, old.cells.shape[1])
        is_own = source == np.bincount(source, minlength=1).argmax()
        if len(np.unique(voter[is_own])) > len(column) / 2:
            ballots.append(voter[is_own] * size + row[is_own])
    if not ballots:
        return 0, new.rows
    pairs, votes = np.unique(np.concatenate(ballots), return_counts=True)
    voter, most = pairs // size, np.zeros(len(new.rows), int)
    np.maximum.at(most, voter, votes)
    wins = (votes == most[voter]) & (votes > len(ballots) / 3)
    wins &= np.bincount(voter[wins], minlength=len(most))[voter] == 1
    rows = new.rows.copy()
    rows[voter[wins]] = old.rows[pairs[wins] % size]
    if len(np.unique(rows)) < len(rows) / 10:
        # Probably a plot's grid, built from a few rows' values.
        return 0, new.rows
    return np.mean(rows != UNKNOWN), rows


class Lineage:
    """Follows rows through slicing, shuffling, pandas, transformers and arithmetic on columns."""

    def __init__(self) -> None:
        self.sources: list[TrackedTable] = []
        self._derived: deque[TrackedTable] = deque(maxlen=REMEMBERED)
        self._named: deque[tuple[Any, Rows]] = deque(maxlen=REMEMBERED)  # hashes and rows

    def remember(self, table: TrackedTable) -> None:
        if (table.rows != UNKNOWN).any():
            self._derived.appendleft(table)

    def remember_variable(self, table: TrackedTable) -> None:
        """Keep a variable's rows apart from `_derived`, which one search's folds can fill."""
        self._named.appendleft((table.hashes, table.rows))

    def identify(self, new: TrackedTable) -> bool:
        """Fill in `new.rows` as far as possible, and return whether that succeeded."""
        known = [*list(self._derived), *self.sources]
        as_large = [old for old in known if old.cells.shape == new.cells.shape]
        for hashes, rows in chain(((old.hashes, old.rows) for old in as_large), list(self._named)):
            if np.array_equal(hashes, new.hashes):
                new.rows = rows
                return True
        for old in as_large if len(new.rows) >= 10 else ():
            if new.shares_columns_with(old):  # the same rows, with some columns shuffled or imputed
                new.rows = old.rows
                return True
        for old in known:  # a sampler appends its new rows to the old ones
            size = len(old.rows)
            if 10 < size < len(new.rows) and np.array_equal(old.hashes, new.hashes[:size]):
                below = new.take(slice(size, None))
                rest = below.rows if self.identify(below) else new.rows[size:]
                new.rows = as_rows(np.concatenate([old.rows, rest]))
                self.remember(new)
                return True

        def best(way: Any, among: list[TrackedTable]) -> tuple[float, Rows]:
            return max((way(new, old) for old in among), key=lambda x: x[0], default=(0, new.rows))

        # Large tables reveal duplicate rows.
        largest = sorted(known, key=lambda old: -len(old.rows))
        share, rows = best(_by_whole_rows, largest)
        if (rows == UNKNOWN).any():
            if (aligned := best(_by_alignment, known))[0] > 0.93:
                share, rows = aligned
            elif share < 0.9:
                voted = best(_by_values, [*self.sources, *known[:6]])
                share, rows = voted if voted[0] > share + 0.1 else (share, rows)
        rest = np.flatnonzero(rows == UNKNOWN)
        if len(rest) in {len(source.rows) for source in self.sources} - {len(rows)}:
            rows, part = rows.copy(), new.take(rest)  # two concatenated sources
            rows[rest] = part.rows if self.identify(part) else UNKNOWN
        if is_found := np.mean(rows != UNKNOWN) > 0.25:
            new.rows = as_rows(rows)
            self.remember(new)
        return bool(is_found)

    def guess(self, new: TrackedTable) -> bool:
        """Match a table by length alone. A wrong guess shows when an edit misses its rows."""
        for old in (*self._derived, *self.sources):
            if len(old.rows) == len(new.rows):
                new.rows = old.rows
                return True
        return False
