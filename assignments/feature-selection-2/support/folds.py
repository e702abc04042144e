"""Watched calls with given outer folds, and the model behind each fold's number."""

from functools import cache, partial
from itertools import permutations

import numpy as np

from autograder.leaks.claims import ReturnedScoreClaim
from autograder.leaks.scorings import roc_auc
from autograder.model.finding import Finding, Undecided, once
from autograder.probes import auc, datasets
from autograder.probes.student import agrees
from autograder.probes.trace import Tracer, trace_of
from support import answers
from support.inner import InnerSearch

WIDTH = 24


def one_signal(rng, y, fold):
    X = rng.normal(size=(len(y), WIDTH))
    X[:, 0] += y
    return X


def fading_signals(rng, y, fold):
    X = rng.normal(size=(len(y), WIDTH))
    X[:, :6] += np.outer(y, (0.9, -0.5, 0.4, -0.4, 0.3, -0.3))
    return X


def copies(rng, y, fold):
    """Equal columns, so every k ties. The middle fold would break the tie if it leaked in."""
    signal = rng.normal(size=len(y)) + (y - 0.5) * np.where(fold == 1, 4, 1.2)
    return np.repeat(signal[:, None], 8, axis=1)


def flawed_copies(rng, y, fold):
    """The smallest k wins by a hair."""
    X = copies(rng, y, fold)
    X[::12, 1:] += 4 * rng.normal(size=(len(X[::12]), 1))
    return X


def one_fold_blurred(rng, y, fold):
    """The other folds tie. On the middle one the largest k wins, and loses if its labels turn."""
    X = copies(rng, y, fold)
    return X + 4 * rng.normal(size=X.shape) * (fold == 1)[:, None]


class Problem:
    """One watched call. Every fold has the same share of each class."""

    def __init__(self, function, purpose, make, folds, rows, ks):
        rng, self._name, self.ks = datasets.generator(purpose), function.name, ks
        cells = rng.permutation(folds * rows)
        fold, y = cells // rows, (cells % rows < 0.4 * rows).astype(int)
        self.folds = [np.flatnonzero(fold == number) for number in range(folds)]
        self.tracer = Tracer(function, fold=fold, ks=ks)
        self.trace = self.tracer(
            datasets.mixed(rng, make(rng, y, fold), y, planted=1), {}, matrices=True
        )
        self.aucs, self.chosen = self._read(self.trace)

    def _read(self, trace):
        return answers.per_fold(self._name, trace.value, len(self.folds), self.ks)

    def explain(self, fold, position, record):
        try:
            number = self._read(trace := trace_of(record))[0][position]
        except Finding:
            return auc.Derivation("", [])
        metric, found = auc.explain(trace, number, self.folds[fold])
        # Another fold's inner model may give the same number by chance.
        size = max((len(s.model.rows) for s in found if not s.is_seen.any()), default=0)
        return auc.Derivation(
            metric, [s for s in found if not s.is_seen.any() and len(s.model.rows) == size] or found
        )

    @once
    def positions(self):
        """Where each fold's number stands in the result."""
        record, folds = self.trace.record, range(len(self.folds))
        if not record.fits("model"):
            raise Finding("model.none", name=self._name)
        metric = cache(lambda fold, position: self.explain(fold, position, record).metric)
        for order in permutations(folds):
            if all(map(metric, folds, order)) and len(set(map(metric, folds, order))) == 1:
                return list(order)
        if all(map(metric, folds, folds)):  # two metrics can agree by chance
            return list(folds)
        others = [roc_auc(s.labels, s.scores) for s in auc.observed(self.trace)]
        others += [mean for search in self.searches() for mean in search.scores().values()]
        is_known = all(any(agrees(number, other) for other in others) for number in self.aucs)
        has_outer = all(auc.observed(self.trace, rows) for rows in self.folds)
        if is_known or (record.of("predict") and not has_outer):
            raise Finding("nested.not_outer", name=self._name)
        raise Undecided("auc.unknown", name=self._name)

    def keeps_choice(self, position, record):
        return self._read(trace_of(record))[1][position] == self.chosen[position]

    def claim(self, fold):
        explain = partial(self.explain, fold, self.positions()[fold])
        return ReturnedScoreClaim(self.trace.record, explain, explain(self.trace.record).scorings)

    def explained(self):
        """For each fold: the metric, the scoring behind its number, and the k that is reported."""
        for fold, at in enumerate(self.positions()):
            metric, found = self.explain(fold, at, self.trace.record)
            k = self.chosen[at]
            yield metric, max(reversed(found), key=lambda s: s.model.width == k), k

    @once
    def searches(self):
        return [InnerSearch(self.trace, rows) for rows in self.folds]
