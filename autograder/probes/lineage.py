"""Tells which rows of the data matrix an array holds, by their values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Matrix = NDArray[np.floating[Any]]
Rows = NDArray[np.intp]

COLUMNS_TRIED = 12
SOURCES_TRIED = 8


def as_matrix(data: Any) -> Matrix | None:
    try:
        array = np.asarray(data.toarray() if sparse.issparse(data) else data)
        matrix: Matrix = array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError):
        return None
    return matrix if matrix.ndim == 2 and matrix.size else None


class _Source:
    """A matrix whose rows are known, with an index from each unique value to its row."""

    def __init__(self, matrix: Matrix, rows: Rows) -> None:
        self.matrix, self.rows = matrix, rows
        self._indexes: dict[Any, tuple[Matrix, Rows]] = {}

    def _index(self, dtype: Any) -> tuple[Matrix, Rows]:
        if dtype not in self._indexes:
            values = self.matrix.astype(dtype).ravel()
            order = np.argsort(values)
            values, rows = values[order], self.rows[order // self.matrix.shape[1]]
            shared = np.flatnonzero((values[1:] == values[:-1]) & (rows[1:] != rows[:-1]))
            if len(shared):
                rows[np.isin(values, values[shared])] = -1
            self._indexes[dtype] = values, rows
        return self._indexes[dtype]

    def find(self, matrix: Matrix) -> Rows:
        values, rows = self._index(matrix.dtype)
        if not len(values):
            return np.full(len(matrix), -1)
        columns = matrix.T[:COLUMNS_TRIED]
        at = np.searchsorted(values, columns).clip(max=len(values) - 1)
        hits = np.where(values[at] == columns, rows[at], -1)
        hits = hits[(hits >= 0).mean(axis=1) > 0.25]  # fewer are coincidences
        if not len(hits):
            return np.full(len(matrix), -1)
        # The columns vote, since an imputed median or a clipped value is another row's.
        votes = (hits[:, None] == hits).sum(axis=0) * (hits >= 0)
        found = hits[votes.argmax(axis=0), np.arange(len(matrix))]
        is_tied = ((votes == votes.max(axis=0)) & (hits != found)).any(axis=0)
        return np.where(is_tied, -1, found)


class Lineage:
    """Follows rows through slicing, shuffling, pandas and scikit-learn's transformers."""

    def __init__(self, data: Matrix) -> None:
        self._data = _Source(data, np.arange(len(data)))
        self._derived: list[_Source] = []
        self._by_identity: dict[int, tuple[Any, Rows]] = {}

    def rows(self, thing: Any, matrix: Matrix) -> Rows:
        if id(thing) in self._by_identity:
            return self._by_identity[id(thing)][1]
        for source in (self._data, *reversed(self._derived[-SOURCES_TRIED:])):
            found = source.find(matrix)
            if (found >= 0).any():
                break
        return found

    def derive(self, thing: Any, rows: Rows) -> None:
        """Note that a transformer made `thing` out of these rows."""
        matrix = as_matrix(thing)
        if matrix is not None and len(matrix) == len(rows) and (rows >= 0).any():
            self._by_identity[id(thing)] = thing, rows
            self._derived.append(_Source(matrix, rows))
