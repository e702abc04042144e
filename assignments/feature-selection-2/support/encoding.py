"""Checks for a function that one-hot encodes category codes and describes the sparse result."""

from itertools import product

import numpy as np

from autograder.model.finding import Finding, Undecided, once
from autograder.probes.inspector import Inspector
from autograder.probes.records import Call
from support import answers
from support.calls import generator

# Rows and categories. Even at one byte a cell, the first is beyond the sandbox's memory limit.
BEYOND_THE_LIMIT = 300_000, 10_000
# Stock otter has no limit, so there the dense form must fit (240 MB), and the peak is measured.
HARMLESS = 20_000, 1500
SMALL = 1500, 600  # for code that is dense wherever it thinks that it can afford to
VALUE_SIZES = (1, 2, 4, 8)


def _column(codes, rows):
    """Every code occurs, and the last two only once, unless that leaves none for the other rows."""
    return np.append(codes, np.resize(codes[: max(len(codes) - 2, 1)], rows - len(codes)))


def _codes(rng, rows, *counts):
    """Codes with gaps, 0 among them. The columns share some."""
    pool = np.append(0, 1 + rng.permutation(3 * max(counts)))
    return np.column_stack([rng.permutation(_column(pool[:n], rows)) for n in counts])


def _shape(X):
    return [len(X), sum(len(np.unique(column)) for column in X.T)]


def _csr_sizes(rows, nnz):
    """Each of the three arrays may have its own element type."""
    return {nnz * (v + i) + (rows + 1) * p for v, i, p in product(VALUE_SIZES, repeat=3)}


class EncodingProbe:
    name = "one_hot_summary"

    def __init__(self, student):
        self._student, self._function = student, student.function(self.name)
        self._rng = generator(student, 30)

    def _summary(self, X):
        return answers.summary(self.name, self._function(X))

    @once
    def _results(self):
        tables = _codes(self._rng, 211, 17), _codes(self._rng, 157, 23, 2, 9)
        results = [(X, self._summary(X)) for X in tables]
        if results[0][1] == results[1][1]:
            raise Finding("sparse.ignores_data", name=self.name)
        return results

    def _finding(self, key, X):
        return Finding(key, name=self.name, **self._function.shown({}, on=X))

    def require_shape(self):
        for X, found in self._results():
            rows, columns = _shape(X)
            if found[:2] != [rows, columns]:
                is_dropped = found[0] == rows and columns - X.shape[1] <= found[1] < columns
                raise self._finding("sparse.dropped" if is_dropped else "sparse.shape", X)

    def require_nnz(self):
        for X, (rows, columns, nnz, _) in self._results():
            if nnz != X.size:
                self.require_shape()
                key = "sparse.all_cells" if nnz == rows * columns else "sparse.nnz"
                raise self._finding(key, X)

    def require_bytes(self):
        """The bytes must be those of the right matrix, or of the one that the student describes."""
        for X, (rows, columns, nnz, n_bytes) in self._results():
            # Two bytes each for the values and the indices, or one array forgotten?
            if n_bytes == 4 * (nnz + rows + 1):
                raise Undecided("sparse.no_indices", name=self.name)
            if n_bytes in _csr_sizes(len(X), X.size) | _csr_sizes(rows, nnz):
                continue
            if any(n_bytes == rows * columns * size for size in VALUE_SIZES):
                self.require_sparse()
                raise self._finding("sparse.dense_bytes", X)
            if n_bytes in _csr_sizes(columns, nnz):
                raise self._finding("sparse.by_column", X)
            is_partial = n_bytes % X.size == 0
            raise self._finding("sparse.no_indices" if is_partial else "sparse.bytes", X)

    @once
    def require_sparse(self):
        self._results()
        self._require_small_peak(_codes(self._rng, *SMALL), bytes_a_cell=4)
        if isinstance(self._student.subject, Inspector):
            self._require_small_peak(_codes(self._rng, *HARMLESS), bytes_a_cell=1)
            return
        X = _codes(self._rng, *BEYOND_THE_LIMIT)
        try:
            found = self._summary(X)
        except Finding as finding:
            if finding.message.key == "run.memory":
                place = finding.message.params["place"]
                raise Finding("sparse.densified", name=self.name, place=place) from None
            raise
        if found[:2] != _shape(X):
            self.require_shape()
            raise Finding("sparse.shape", name=self.name)

    def _require_small_peak(self, X, bytes_a_cell):
        reply = self._function.send(Call(self.name, (X,), measures_memory=True))
        if reply.peak_bytes >= bytes_a_cell * np.prod(_shape(X)):
            raise Finding("sparse.densified", name=self.name)
