"""Data made so that one property of the student's code decides the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from autograder.probes.lineage import Matrix, Rows


@dataclass(frozen=True)
class Data:
    X: Matrix
    y: Rows
    planted: Rows  # the columns that a right selection must find

    def with_rows(self, rows: Rows, values: Matrix) -> "Data":
        X = self.X.copy()
        X[rows] = values
        return replace(self, X=X)


def labels(rng: Generator, n: int) -> Rows:
    """Unbalanced, so that resampling has something to do."""
    return rng.permutation(np.arange(n) < 0.4 * n).astype(np.intp)


def _shuffled(rng: Generator, X: Matrix, y: Rows, planted: int) -> Data:
    """Give each column its own place, scale and offset. The first columns are the planted ones."""
    width = X.shape[1]
    order = rng.permutation(width)
    scaled = X[:, order] * rng.uniform(0.5, 2, width) + rng.uniform(-1, 1, width)
    return Data(scaled, y, np.flatnonzero(order < planted))


def signal_in_noise(rng: Generator, y: Rows, width: int) -> Data:
    X = rng.normal(size=(len(y), width))
    X[:, :2] += np.outer(y, [1.2, -1.0])
    return _shuffled(rng, X, y, planted=2)


def pure_noise(rng: Generator, y: Rows, width: int) -> Data:
    return _shuffled(rng, rng.normal(size=(len(y), width)), y, planted=0)


def for_f_test(rng: Generator, y: Rows, k: int) -> Data:
    """The F test prefers `k` columns by a wide margin; each decoy wins another kind of ranking."""
    n = len(y)

    def noise() -> Matrix:
        return rng.normal(size=n)

    shared = noise()
    planted = [(-1) ** j * (1.4 * y + 0.8 * shared + 0.6 * noise()) for j in range(k)]
    decoys = [
        shared + 0.05 * noise(),  # a model's coefficients
        *(300 * noise() for _ in range(3)),  # variance, covariance, difference of means
        *(noise() * np.where(y, 0.02, 1) for _ in range(2)),  # mutual information
        3 * y + noise() + 150 * noise() * (rng.random(n) < 0.12),  # ranks
        *(noise() for _ in range(k + 3)),
    ]
    return _shuffled(rng, np.column_stack(planted + decoys), y, planted=k)


def for_mutual_information(rng: Generator, y: Rows, k: int, width: int) -> Data:
    """`k` columns tell the class by their distance from the mean, which the F test cannot see."""
    n = len(y)
    planted = 0.3 * rng.normal(size=(n, k)) + 2 * y[:, None] * rng.choice([-1, 1], size=(n, k))
    shifted = rng.normal(size=(n, width - k)) + np.outer(y, np.linspace(0.5, 1.1, width - k))
    return _shuffled(rng, np.hstack([planted, shifted]), y, planted=k)


def uninformative(rng: Generator, y: Rows, width: int) -> Data:
    """Each class is spread evenly over the same range, so mutual information comes out as zero."""
    X = np.empty((len(y), width))
    for rows in (np.flatnonzero(y == 0), np.flatnonzero(y == 1)):
        for column in range(width):
            X[rows, column] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    return _shuffled(rng, X, y, planted=0)


def degenerate(rng: Generator, y: Rows, width: int) -> Data:
    """A constant, a tiny and a repeated column: what filters on variance or correlation drop."""
    data = signal_in_noise(rng, y, width)
    constant, repeated = np.setdiff1d(np.arange(width), data.planted)[:2]
    data.X[:, constant] = 1.0
    data.X[:, repeated] = data.X[:, data.planted[0]]
    data.X[:, data.planted[1]] *= 0.01
    return data


def with_gaps(rng: Generator, data: Data) -> Data:
    """Missing values in a fifth of the rows, in every column but the last planted one."""
    gaps = (rng.random(data.X.shape) < 0.3) & (rng.random((len(data.y), 1)) < 0.2)
    gaps[:, data.planted[-1]] = False
    return replace(data, X=np.where(gaps, np.nan, data.X))


def _replaced(data: Data, rows: Rows, standard: Matrix) -> Data:
    """These rows set to so many standard deviations from the mean, with their gaps kept."""
    spread = np.nanstd(data.X, axis=0)
    values = np.nanmean(data.X, axis=0) + standard * np.where(spread > 0, spread, 1)
    return data.with_rows(rows, np.where(np.isnan(data.X[rows]), np.nan, values))


def mirrored(data: Data, rows: Rows) -> Data:
    """These rows reflected through the mean, which turns a linear model's ranking round."""
    return data.with_rows(rows, 2 * np.nanmean(data.X, axis=0) - data.X[rows])


def upended(rng: Generator, data: Data, rows: Rows, *, drown_planted: bool) -> Data:
    """These rows made extreme, so that any statistic that includes them favours other columns."""
    noise = rng.normal(size=(len(rows), data.X.shape[1]))
    side = 2.0 * data.y[rows, None] - 1
    standard = 3 * noise + 30 * side + (10 if drown_planted else -10)
    planted = noise[:, data.planted]
    standard[:, data.planted] = 100 * planted + 60 if drown_planted else 0.1 * planted
    return _replaced(data, rows, standard)


def redrawn(rng: Generator, data: Data, rows: Rows, pairs: int) -> Iterator[Data]:
    """Plausible other contents for these rows, each also mirrored: no model wins on both."""
    width, spread = data.X.shape[1], np.nanstd(data.X, axis=0).clip(1e-9)
    gap = np.nanmean(data.X[data.y == 1], axis=0) - np.nanmean(data.X[data.y == 0], axis=0)
    for pair in range(pairs):
        # The data's own signal, ever stronger, favours a bolder model; a new one favours none.
        effect = (
            rng.normal(size=width) * (pair % 4) if pair % 2 == 0 else gap / spread * (1 + pair / 6)
        )
        signal = np.outer(data.y[rows] - 0.5, effect)
        changed = _replaced(data, rows, rng.normal(size=(len(rows), width)) + signal)
        yield changed
        yield mirrored(changed, rows)
