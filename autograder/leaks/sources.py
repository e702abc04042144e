"""The data that the code loads or is given: its rows are numbered, and edited as the trial asks."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from autograder.leaks import changes, tables
from autograder.leaks.lineage import Lineage, TrackedTable
from autograder.leaks.records import ROWS_PER_SOURCE, UNKNOWN, Edit, Numbers, Rows, as_rows

MAX_SOURCES, MIN_ROWS = 100, 8
SAMPLE = 300


def local_path(path: Any) -> Any:
    """Replace a missing path or a URL by the handed-in file of the same name, if there is one."""
    if isinstance(path, str | Path) and not os.path.exists(path):  # noqa: PTH110  (it never raises)
        name = PureWindowsPath(path).name
        namesakes = [file for file in islice(Path().rglob("*"), 2000) if file.name == name]
        return str(namesakes[0]) if len(namesakes) == 1 else path
    return path


def column_names(part: Any, position: int) -> list[str]:
    if isinstance(part, pd.DataFrame):
        return list(map(str, part.columns))
    if isinstance(part, pd.Series) and isinstance(part.name, str):
        return [part.name]
    return [f"{position}:{column}" for column in range(tables.width(part))]


def _edited_column(column: Any, name: str, edits: Sequence[Edit], number: int) -> Any:
    original = column
    for edit in edits:
        is_here = edit.rows // ROWS_PER_SOURCE == number
        positions = edit.rows[is_here] % ROWS_PER_SOURCE
        if edit.style == changes.COPIED and name == edit.label:
            column = column.copy()
            column[positions] = original[edit.donors[is_here] % ROWS_PER_SOURCE % len(column)]
        elif edit.style in (changes.OF_LABELS if name == edit.label else changes.OF_FEATURES):
            column = changes.changed(column, positions, edit.style)
    return column


def edited(part: Any, position: int, edits: Sequence[Edit], number: int = 0) -> Any:
    """Apply the edits to one table of source `number`, keeping the table's type.

    An array or frame is rebuilt even with no edits, since its memory layout affects rounding.
    """
    edits = [edit for edit in edits if (edit.rows // ROWS_PER_SOURCE == number).any()]
    if not edits and (sparse.issparse(part) or isinstance(part, list)):
        return part
    if sparse.issparse(part):
        return type(part)(edited(part.toarray(), position, edits, number))
    names = column_names(part, position)
    if isinstance(part, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(part).copy()
        for at, name in enumerate(names):
            old = frame.iloc[:, at]
            with suppress(TypeError, ValueError):
                # Such as a column of lists, which stays unchanged.
                new = _edited_column(old.to_numpy(), name, edits, number)
                frame.isetitem(at, pd.Series(new, old.index, old.dtype))
        return frame if part.ndim == 2 else frame.iloc[:, 0].rename(part.name)
    array = np.array(part, dtype=object if isinstance(part, list) else None, order="C")
    cells = array.reshape(len(array), -1)
    for at, name in enumerate(names if edits else ()):
        cells[:, at] = _edited_column(cells[:, at], name, edits, number)
    return array.tolist() if isinstance(part, list) else array


def _without_duplicates(edit: Edit, part: Any, rows: Rows) -> Edit:
    """Leave duplicated rows out of an edit, or `drop_duplicates` would keep different rows."""
    if not isinstance(part, pd.DataFrame) or edit.style in (changes.COPIED, "typical"):
        return edit
    is_duplicate = pd.Series(tables.row_hashes(tables.as_matrix(part))).duplicated(keep=False)
    single = edit.rows[~np.isin(edit.rows, rows[is_duplicate])]
    return replace(edit, rows=single) if len(single) > len(edit.rows) / 2 else edit


def _determines(columns: Any, labels: Numbers) -> Any:
    """For each column, its number of distinct values if it determines the labels, else infinity."""
    order = np.argsort(columns, axis=0)
    is_new = np.diff(np.take_along_axis(columns, order, axis=0), axis=0) != 0
    moves, counts = np.diff(labels[order], axis=0), is_new.sum(axis=0) + 1
    is_orderly = (moves >= 0).all(axis=0) | (moves <= 0).all(axis=0) | (counts < len(labels) / 3)
    is_function = (is_new | np.isclose(moves, 0, atol=1e-4)).all(axis=0)
    return np.where(is_orderly & is_function & (counts > 1), counts, np.inf)


class Sources:
    def __init__(self, lineage: Lineage, edits: Sequence[Edit]) -> None:
        self._lineage, self._edits = lineage, edits
        self._numbers: dict[int, int] = {}  # by content hash, so a file read twice is one source
        self._columns: list[dict[str, Numbers]] = []
        self.sizes: list[int] = []
        self.label = ""

    def admit(self, things: Sequence[Any]) -> list[Any]:
        """Register the equally long tables among these as one source, and return them edited."""
        size = next((n for n in map(tables.length, things) if n >= MIN_ROWS), 0)
        places = [at for at, thing in enumerate(things) if size and tables.length(thing) == size]
        if not places or size >= ROWS_PER_SOURCE or len(self.sizes) >= MAX_SOURCES:
            return list(things)
        number = self._numbers.setdefault(tables.digest(things[places[0]]), len(self.sizes))
        given, columns = list(things), dict[str, Numbers]()
        rows = as_rows(number * ROWS_PER_SOURCE + np.arange(size))
        edits = [_without_duplicates(edit, things[places[0]], rows) for edit in self._edits]
        for position, at in enumerate(places):
            given[at] = part = edited(things[at], position, edits, number)
            self._lineage.sources.append(TrackedTable.of(part, rows))
            if not sparse.issparse(part):
                names = column_names(part, position)
                columns |= dict(zip(names, tables.as_matrix(part).T.copy(), strict=True))
                self.label = self.label or (names[0] if position and len(names) == 1 else "")
        if number == len(self.sizes):
            self.sizes.append(size)
            self._columns.append(columns)
        return given

    def admit_loaded(self, loaded: Any) -> Any:
        """Register a loader's result: a table, a sequence of tables, or a dict of them."""
        if isinstance(loaded, dict):
            loaded.update(zip(list(loaded), self.admit([*loaded.values()]), strict=True))
            return loaded
        is_several = isinstance(loaded, tuple | list)
        return type(loaded)(self.admit(loaded)) if is_several else self.admit([loaded])[0]

    def values(self, column: str, rows: Rows) -> Numbers:
        """A source column's values for these rows. NaN where a row's source lacks the column."""
        found, (numbers, positions) = np.full(len(rows), np.nan), divmod(rows, ROWS_PER_SOURCE)
        for number, columns in enumerate(self._columns):
            if column in columns:
                found[numbers == number] = columns[column][positions[numbers == number]]
        return found

    def label_column(self, rows: Rows, labels: Numbers) -> str:
        """The source column from which these rows' labels were derived, or "" if none was."""
        sample = np.flatnonzero(rows != UNKNOWN)[:: 1 + len(rows) // SAMPLE]
        if len(sample) < MIN_ROWS // 2:
            return ""
        columns = self._columns[rows[sample[0]] // ROWS_PER_SOURCE]
        given = self.values(self.label, rows[sample])
        if np.array_equal(given, labels[sample]) and np.ptp(given):  # the usual case, and quick
            return self.label
        for names in ([self.label] if self.label in columns else [], list(columns)[-500:]):
            if names:
                values = np.column_stack([self.values(name, rows[sample]) for name in names])
                counts = _determines(values, labels[sample])
                if np.isfinite(counts).any():
                    return names[::-1][int(counts[::-1].argmin())]
        return ""
