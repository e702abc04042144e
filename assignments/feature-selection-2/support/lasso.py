"""The optimum of L1 logistic regression: sum of losses + |w|₁ / C. No library solver is used."""

import numpy as np
from scipy.special import expit

ZERO = 1e-5  # what SelectFromModel takes for zero
SLACK = 0.1  # as a share of the penalty: room for any solver's stopping rule, and for rounding
CLEARLY_NONZERO = 0.02


def _pull(X, y, C, weights, intercept):
    """How hard the loss pulls each coefficient, in units of the penalty."""
    return C * X.T @ (y - expit(X @ weights + intercept))


def _free_intercept(X, y, weights):
    intercept = 0.0
    for _ in range(60):
        intercept += 4 * np.mean(y - expit(X @ weights + intercept))
    return intercept


def is_optimal(X, y, C, weights):
    """The penalty just balances the pull on a nonzero coefficient, and outweighs it on a zero.

    Solvers differ in how far they shrink the intercept, so any amount is accepted.
    """
    for intercept in np.linspace(0, _free_intercept(X, y, weights), 9):
        pull = _pull(X, y, C, weights, intercept)
        excess = np.where(np.abs(weights) > ZERO, np.abs(pull - np.sign(weights)), np.abs(pull) - 1)
        if excess.max() <= SLACK:
            return True
    return False


class Optimum:
    """By proximal gradient descent. Columns near the border are neither `kept` nor `dropped`."""

    def __init__(self, X, y, C):
        step = 3.5 / max(np.linalg.eigvalsh(X.T @ X)[-1], len(y))
        weights, intercept = np.zeros(X.shape[1]), 0.0
        for _ in range(3000):
            residual = y - expit(X @ weights + intercept)
            moved, before = weights + step * (residual @ X), weights
            weights = np.sign(moved) * np.maximum(np.abs(moved) - step / C, 0)
            intercept += step * residual.sum()
            if np.abs(weights - before).max() < 1e-6:
                break
        self.weights = weights
        self.kept = set(np.flatnonzero(np.abs(weights) > CLEARLY_NONZERO))
        self.dropped = set(np.flatnonzero(np.abs(_pull(X, y, C, weights, intercept)) < 1 - SLACK))
