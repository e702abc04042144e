"""Made-up data for the calls that are watched.

The data does not depend on the probe seed, so no verdict does. A student gains nothing by knowing
it, because the checks look at what the code does with it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from autograder.leaks.records import Rows
from autograder.leaks.tables import Matrix


@dataclass(frozen=True)
class Data:
    X: Matrix
    y: Rows
    planted: Rows  # the columns that a right selection must find


def generator(purpose: int) -> Generator:
    return np.random.default_rng([0, purpose])


def labels(rng: Generator, n: int) -> Rows:
    """Two classes of unequal size, so that any resampling changes the rows."""
    return rng.permutation(np.arange(n) < 0.4 * n).astype(np.intp)


def mixed(rng: Generator, X: Matrix, y: Rows, planted: int) -> Data:
    """Give each column its own place, scale and offset. The first columns are the planted ones.

    The last two become the first two, where a student may expect the signals.
    """
    width = X.shape[1]
    order = np.append([width - 1, width - 2], rng.permutation(width - 2))
    scaled = X[:, order] * rng.uniform(0.5, 2, width) + rng.uniform(-1, 1, width)
    return Data(scaled, y, np.flatnonzero(order < planted))


def signal_in_noise(rng: Generator, y: Rows, width: int) -> Data:
    X = rng.normal(size=(len(y), width))
    X[:, :2] += np.outer(y, [1.2, -1.0])
    return mixed(rng, X, y, planted=2)


def pure_noise(rng: Generator, y: Rows, width: int) -> Data:
    return mixed(rng, rng.normal(size=(len(y), width)), y, planted=0)


def degenerate(rng: Generator, y: Rows, width: int) -> Data:
    """A constant, a tiny and a repeated column: what filters on variance or correlation drop."""
    data = signal_in_noise(rng, y, width)
    constant, repeated = np.setdiff1d(np.arange(width), data.planted)[:2]
    data.X[:, constant] = 1.0
    data.X[:, repeated] = data.X[:, data.planted[0]]
    data.X[:, data.planted[1]] *= 0.01
    return data


def with_gaps(rng: Generator, data: Data) -> Data:
    """Missing values in a third of the rows, in every column but the last planted one."""
    gaps = (rng.random(data.X.shape) < 0.3) & (rng.random((len(data.y), 1)) < 0.33)
    gaps[:, data.planted[-1]] = False
    return replace(data, X=np.where(gaps, np.nan, data.X))
