"""Checks for a function that measures permutation importance on the validation rows."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from autograder.model.finding import Finding, once
from autograder.probes import datasets
from autograder.probes.leaks import blame, culprits
from support import answers
from support.calls import generator, tracer
from support.drops import Drops, draw_split

PAIRS_WHEN_IN_DOUBT = 6
SOLVER_DRIFT = 0.002


class ImportanceProbe:
    name = "validation_importance"

    def __init__(self, student):
        self._student, self._function = student, student.function(self.name)
        self._tolerance = student.params[self.name]["tolerance"]
        self._rng = rng = generator(student, 20)
        self._split = draw_split(rng, 110, 90, 60)
        self._data = datasets.signal_in_noise(rng, datasets.labels(rng, len(self._split)), 3)
        self._tracer = tracer(self._function, split=self._split)

    def _values(self, trace):
        return answers.per_column(self.name, trace.value, trace.data.X.shape[1])

    def _run(self, data, seed=0, entropy=0):
        return self._tracer(data, {"seed": seed}, entropy=entropy)

    def _gap(self, trace):
        return np.abs(self._values(trace) - self._values(self._base())).max()

    @once
    def _base(self):
        trace = self._run(self._data)
        self._values(trace)
        return trace

    @once
    def _other_validation(self):
        rows = np.flatnonzero(self._split == "validation")
        return self._run(next(datasets.redrawn(self._rng, self._data, rows, 1)))

    @once
    def require_isolation(self):
        """Each part of the rows plays its own role, and no other."""
        self._require_test_rows_unused()
        if not self._gap(self._other_validation()):
            raise Finding("importance.not_validation", name=self.name)
        self._require_model_of_training_rows()

    def _test_changes(self, rows):
        data, y = self._data, self._data.y.copy()
        y[rows] = self._rng.permutation(1 - y[rows])
        yield datasets.upended(self._rng, data, rows, drown_planted=True)
        yield replace(datasets.mirrored(data, rows), y=y)
        # A choice among a few models can survive two changes by chance.
        if any(np.isin(event.rows, rows).any() for event in self._base().events):
            yield from datasets.redrawn(self._rng, data, rows, PAIRS_WHEN_IN_DOUBT)

    def _require_test_rows_unused(self):
        base, rows = self._base(), np.flatnonzero(self._split == "test")
        for data in self._test_changes(rows):
            gap = 0
            with suppress(Finding):  # honest code may refuse odd data
                gap = self._gap(self._run(data))
            if gap > 1e-9:
                if suspects := culprits(base, rows):
                    raise blame(self.name, base, rows, suspects)
                raise Finding("leak.importance", name=self.name)

    def _models(self, trace):
        """The classifier that predicts most often; where scores are computed by hand, any."""
        uses = Counter(event.owner for event in trace.events if event.owner is not None)
        busiest = [trace.events[owner] for owner, count in uses.most_common(1) if count > 2]
        return busiest or trace.fits("classifier")

    def _require_model_of_training_rows(self):
        models, traces = self._models(self._base()), [self._other_validation()]
        if len(self._base().fits("classifier")) > 1:  # it may choose among them by validation
            rows = np.flatnonzero(self._split == "validation")
            traces += map(
                self._run, datasets.redrawn(self._rng, self._data, rows, PAIRS_WHEN_IN_DOUBT)
            )
        for later in map(self._models, traces):
            pairs = ((old, new) for old in models for new in later)
            if models and not any(
                (a.signature, a.learned) == (b.signature, b.learned) for a, b in pairs
            ):
                raise Finding("leak.validation", name=self.name)

    @once
    def _measured(self):
        self.require_isolation()
        if (models := self._models(self._base())) and not any(
            "logistic" in m.roles for m in models
        ):
            raise Finding("model.not_logistic", name=self.name, step=models[0].step)
        drops = Drops(generator(self._student, 21))
        value = self._function(drops.X, drops.y, split=drops.split, seed=3)
        return drops, answers.per_column(self.name, value, drops.X.shape[1])

    @once
    def _diagnosis(self):
        drops, found = self._measured()
        gap, key = min((np.abs(found - wrong).max(), key) for key, wrong in drops.mistakes())
        raise Finding(key if gap <= self._tolerance else "importance.wrong", name=self.name)

    def require_strongest_column(self):
        drops, found = self._measured()
        strongest = drops.expected.argmax()
        if found[strongest] - np.delete(found, strongest).max() < self._tolerance:
            self._diagnosis()

    def require_values(self):
        drops, found = self._measured()
        if np.abs(found - drops.expected).max() > self._tolerance:
            self._diagnosis()

    def require_seed(self):
        self._base()
        for entropy in range(1, 6):  # unseeded shuffles can come close once, but not every time
            gap = self._gap(self._run(self._data, entropy=entropy))
            if gap > SOLVER_DRIFT:
                raise Finding("seed.unrepeatable", name=self.name)
            if not gap:
                break
        if not any(self._gap(self._run(self._data, seed=seed)) for seed in (1, 2)):
            self.require_values()  # nothing is shuffled at all: one mistake, not two
            raise Finding("importance.seed_ignored", name=self.name)
