"""Data in outer folds, made so that one of two values of k is the clear choice."""

from dataclasses import dataclass

import numpy as np

from autograder.probes.datasets import Data

FOLDS = 3  # the fewest with which the other outer folds can serve as the inner ones


@dataclass(frozen=True)
class Problem:
    data: Data  # `planted` holds the strongest column
    fold: np.ndarray
    ks: list[int]
    best_k: int

    @property
    def folds(self):
        return [np.flatnonzero(self.fold == number) for number in np.unique(self.fold)]


def _problem(rng, rows, effects, width, ks, best_k, scale=1.0):
    """Every fold has the same share of each class and the same effects, not only on average."""
    cells = rng.permutation(FOLDS * rows)
    fold, y = cells // rows, (cells % rows < 0.4 * rows).astype(int)
    X, signals = rng.normal(size=(len(y), width)), len(effects)
    for group in np.unique(2 * fold + y):
        block = X[2 * fold + y == group, :signals]
        X[2 * fold + y == group, :signals] = (block - block.mean(axis=0)) / block.std(axis=0)
    X[:, :signals] += np.outer(y, effects)
    order = rng.permutation(width)
    return Problem(Data(scale * X[:, order], y, np.flatnonzero(order == 0)), fold, ks, best_k)


def many_signals(rng, scale=1.0):
    return _problem(rng, 70, (1.4, -0.9, 0.9, -0.9, 0.9, -0.9), 24, [1, 12], 12, scale)


def faint_signals(rng):
    """On this scale a penalised model ranks well but always predicts 0: all accuracies tie."""
    return many_signals(rng, scale=0.02)


def one_signal(rng):
    """The larger k wins only where the selection has seen the rows that it is judged on.

    Either way, the winner leads by more than four standard deviations over seeds.
    """
    return _problem(rng, 60, (1.2,), 500, [60, 1], 1)


def drowned(rng, data, rows, *, strongest):
    """These rows made wild in the strongest column, or clear in it and wild in all the others."""
    is_strongest = np.isin(np.arange(data.X.shape[1]), data.planted)
    own, wild = data.X[rows], 40 * rng.normal(size=data.X[rows].shape) + 20
    if strongest:
        return data.with_rows(rows, np.where(is_strongest, wild, own))
    clear = 2.4 * data.y[rows, None] - 0.5 + 0.1 * rng.normal(size=(len(rows), 1))
    return data.with_rows(rows, np.where(is_strongest, clear, wild))
