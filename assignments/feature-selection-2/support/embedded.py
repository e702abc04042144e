"""Checks for the two functions that fit L1 logistic regression."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from autograder.model.finding import Finding, once
from autograder.probes import datasets
from autograder.probes.forms import Sample, positions
from support import answers, lasso
from support.calls import generator

STRONG, WEAK = 0.02, 0.5  # values of C on both sides of the default
BOTH_SIDES = {"C": WEAK}, {"C": STRONG}
UNIT = 20
EFFECTS = (2.0, -1.5, 1.0, -0.9, 0.6, -0.5)
# Mistakes in setting up the model, which a student makes alike in every part of the exercise.
SET_UP_MISTAKES = ("l1.no_zeros", "l1.ignores_c", "l1.inverts_c")


class Dataset(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    C: float


def _data(rng, secret, n, width):
    """Standardised and balanced, so that a scaler or class weights change nothing."""
    y = rng.permutation(np.arange(n) % 2)
    X = rng.normal(size=(n, width))
    X[:, : len(EFFECTS)] += np.outer(y, EFFECTS)
    X = X[:, secret.permutation(width)]
    return (X - X.mean(axis=0)) / X.std(axis=0), y


def trials(student, name):
    """The default C, a weaker and a stronger penalty on one matrix; then another shape."""
    rng, secret = datasets.generator(10), generator(student, 10)
    first, default = _data(rng, secret, 240, 16), student.params[name]["C"]
    return [
        *(Dataset(*first, C) for C in (default, WEAK, STRONG)),
        Dataset(*_data(rng, secret, 330, 70), 0.3),
    ]


class CoefficientProbe:
    name = "l1_coefficients"

    def __init__(self, student):
        self._student, self._function = student, student.function(self.name)
        self._trials = trials(student, self.name)

    def coefficients(self, X, y, C):
        return answers.per_column(self.name, self._function(X, y, C=C), X.shape[1])

    @once
    def _results(self):
        results = [self.coefficients(*trial) for trial in self._trials]
        self._student.shared(Sample, self.name, 12).require_use_of_arguments()
        return results

    def _has_zeros(self):
        is_zero = np.abs(self._results()[0]) <= lasso.ZERO
        return is_zero.mean() > 0.4 and not is_zero.all()

    def require_zeros(self):
        if not self._has_zeros():
            raise self._diagnosis()

    def require_precision(self):
        self.require_zeros()
        if all(np.allclose(weights, weights.round(2), atol=1e-7) for weights in self._results()):
            raise Finding("l1.rounded", name=self.name)

    def require_optimum_at_default(self):
        if not lasso.is_optimal(*self._trials[0], self._results()[0]):
            raise self._diagnosis()

    def require_optimum(self):
        pairs = zip(self._trials, self._results(), strict=True)
        if not all(lasso.is_optimal(*trial, weights) for trial, weights in pairs):
            raise self._diagnosis()

    def _diagnosis(self):
        _, weak, strong, _ = self._results()
        if np.allclose(weak, strong, atol=0.01):
            key = "l1.ignores_c"
        elif weak.min() >= 0:
            key = "l1.signs"
        elif np.abs(strong).sum() > np.abs(weak).sum():
            key = "l1.inverts_c"
        elif np.sum(np.abs(strong) <= lasso.ZERO) < 3:
            key = "l1.no_zeros"
        else:
            key = "l1.not_optimal"
        return Finding(key, name=self.name, **self._function.shown(*BOTH_SIDES))


def blame_set_up_first(student):
    """The same wrong model in a later part is one mistake, not two."""
    try:
        student.shared(CoefficientProbe).require_optimum()
    except Finding as finding:
        if finding.message.key in SET_UP_MISTAKES:
            raise


class LassoSelectionProbe:
    name = "l1_select"

    def __init__(self, student):
        self._student, self._function = student, student.function(self.name)
        self._trials = trials(student, self.name)

    def _select(self, X, y, C):
        value = self._function(X, y, C=C)
        is_empty = value.is_collection and not value.items
        found = [] if is_empty else positions(self.name, value, X.shape[1])
        if len(found) > 1 and not any(found):
            raise Finding("l1.row_indices", name=self.name)
        return set(found)

    def _follows_own_coefficients(self, chosen, trials):
        with suppress(Finding):
            own = self._student.shared(CoefficientProbe).coefficients
            return chosen == [set(np.flatnonzero(own(*trial))) for trial in trials]
        return False

    @once
    def _errors(self):
        """The coefficients of the columns left out, and the number kept in error."""
        chosen = [self._select(*trial) for trial in self._trials]
        _, weak, strong, _ = chosen
        if weak != strong and self._follows_own_coefficients(chosen, self._trials):
            return [], 0
        if not weak:
            self._fail("l1.threshold")
        if weak == strong:
            keeps_all = len(weak) == self._trials[0].X.shape[1]
            self._fail("l1.keeps_all" if keeps_all else "l1.other_columns")
        missed, extra = [], 0
        for columns, trial in zip(chosen, self._trials, strict=True):
            optimum = lasso.Optimum(*trial)
            missed += [optimum.weights[column] for column in optimum.kept - columns]
            extra += len(columns & optimum.dropped)
        return missed, extra

    def _fail(self, key, calls=BOTH_SIDES):
        blame_set_up_first(self._student)
        raise Finding(key, name=self.name, **self._function.shown(*calls))

    def require_kept(self):
        missed, extra = self._errors()
        if missed and not extra:
            weights = lasso.Optimum(*self._trials[1]).weights[list(self._select(*self._trials[1]))]
            self._fail("l1.positive_only" if weights.min() >= 0 else "l1.threshold")
        if missed:
            self._fail("l1.other_columns")
        # In a larger unit the same columns are kept, with small coefficients; or it scales them.
        X, y, C = self._trials[1]
        kept = set(np.flatnonzero(np.abs(lasso.Optimum(X, y, C).weights) > 0.05))
        found, scaled = self._select(UNIT * X, y, C / UNIT), lasso.Optimum(X, y, C / UNIT)
        is_scaled = scaled.kept <= found and not scaled.dropped & found
        if not (kept <= found or is_scaled or kept - self._select(X, y, C)):
            self._fail("l1.threshold", [{"C": C / UNIT}])

    def require_dropped(self):
        strongest, found = self._trials[0]._replace(C=1e-4), set()
        with suppress(Finding):  # it may refuse this penalty; and a threshold costs only once
            self.require_kept()
            found = self._select(*strongest)
        is_own = not found or self._follows_own_coefficients([found], [strongest])
        if self._errors()[1] or not is_own:
            self._fail("l1.other_columns", BOTH_SIDES if is_own else [{"C": strongest.C}])
