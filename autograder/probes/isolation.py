"""Changes the held-out rows, and sees whether anything behind the result changes with them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from autograder.model.finding import Finding
from autograder.probes import datasets
from autograder.probes.datasets import Data
from autograder.probes.leaks import blame, culprits, leak
from autograder.probes.lineage import Rows
from autograder.probes.records import Event
from autograder.probes.scoring import Explanation, Scoring, explain, inferred, observed, roc_auc
from autograder.probes.trace import Trace, known_rows

# A choice among a few candidates can survive one change by chance, but not this many pairs.
PAIRS_WHEN_IN_DOUBT = 10


class Isolation:
    """One data set's experiments. Each raises a finding if the test rows shape the result."""

    def __init__(self, name: str, run: Callable[[Data], Trace], base: Trace, rng: Generator):
        self._name, self._run, self._base, self._rng = name, run, base, rng
        self._explained = explain(base)
        # Two models can give the same AUC by chance. One of them must pass every experiment.
        self._candidates = self._explained.scorings
        self._refused = False
        self.metrics = [self._explained.metric]

    @property
    def final(self) -> Scoring:
        return self._candidates[-1]

    @property
    def is_explained(self) -> bool:
        return {"unknown", "averaged"}.isdisjoint(self.metrics)  # one match can be chance

    def require_separate_rows(self) -> None:
        scoring, n = self.final, len(self._base.data.y)
        apart = [s for s in self._candidates if not np.isin(s.rows, s.model.rows).any()]
        if apart:
            self._candidates = apart
            return
        trained, scored = np.unique(known_rows(scoring.model)), np.unique(scoring.rows)
        if len(scored) == n:
            raise Finding("split.none" if len(trained) == n else "auc.all_rows", name=self._name)
        if np.array_equal(trained, scored) and len(scored) > n / 2:
            raise Finding("auc.training_rows", name=self._name)
        key = "leak.model" if np.isin(scored, trained).all() else "leak.overlap"
        if len(trained) < len(known_rows(scoring.model)) and key == "leak.overlap":
            key = "leak.resampling"
        raise leak(key, self._name, self._base, scoring.rows, scoring.model)

    def change_extremely(self) -> None:
        """Half of the test rows at a time: the other half shows a step refitted on them."""
        for half, drown in enumerate((True, False)):
            changed, intact = self.final.rows[half::2], self.final.rows[1 - half :: 2]
            data = datasets.upended(self._rng, self._base.data, changed, drown_planted=drown)
            if trace := self._attempt(data):
                self._require_same_model(trace, intact)

    def change_plausibly(self) -> None:
        """All test rows, mildly: the returned number must follow the same model each time."""
        data, rows = self._base.data, self.final.rows
        self._require_same_choice(datasets.mirrored(data, rows))
        rivals = [s for s in observed(self._base) if np.isin(s.rows, rows).any()]
        is_only_model = rivals and all(s.model is self.final.model for s in rivals)
        if self._refused or not is_only_model or culprits(self._base, rows):
            for other in datasets.redrawn(self._rng, data, rows, PAIRS_WHEN_IN_DOUBT):
                self._require_same_choice(other)

    def swap_rows(self) -> None:
        """A test row must keep its score under another row's label. The split cannot move."""
        data, final = self._base.data, self.final
        order = self._rng.permutation(len(final.rows))
        if trace := self._attempt(data.with_rows(final.rows, data.X[final.rows[order]])):
            self._require_same_model(trace, intact=final.rows[:0])
            expected = replace(final, scores=final.scores[order])
            after = [s for s in observed(trace) if np.array_equal(s.rows, final.rows)]
            after = [s for s in after if s.has_model_of(final)]
            before = [s for s in observed(self._base) if s.scores_like(final, final.rows)]
            if before and after and not any(s.scores_like(expected, final.rows) for s in after):
                raise Finding("leak.own_label", name=self._name)

    def change_labels(self) -> None:
        data, rows = self._base.data, self.final.rows
        y = data.y.copy()
        y[rows[y[rows] == 0][::2]] = 1
        self._change_if_split_stays(replace(data, y=y), "leak.labels")

    def change_gaps(self) -> None:
        data, rows = self._base.data, self.final.rows[::2]
        values = data.X[rows]
        values[:, data.planted] = np.nan
        self._change_if_split_stays(data.with_rows(rows, values), "leak.gaps")

    def _change_if_split_stays(self, data: Data, key: str) -> None:
        """Stratifying, or dropping incomplete rows, rightly moves the split with such a change."""
        if trace := self._attempt(data):
            same_split = [
                s for s in explain(trace).scorings if s.model.rows == self.final.model.rows
            ]
            if same_split and not any(
                s.has_model_of(c) for s in same_split for c in self._candidates
            ):
                raise leak(key, self._name, self._base, self.final.rows)

    def _attempt(self, data: Data) -> Trace | None:
        with suppress(Finding):  # honest code may refuse odd data
            return self._run(data)
        self._refused = True
        return None

    def _require_same_model(self, trace: Trace, intact: Rows) -> None:
        def survivors(scorings: list[Scoring]) -> list[Scoring]:
            return [
                old
                for old in self._candidates
                if any(old.has_model_of(new) and old.scores_like(new, intact) for new in scorings)
            ]

        scorings = observed(trace)
        alive = survivors(scorings) or survivors(list(inferred(trace)))
        if not alive:
            raise self._diagnose(trace, scorings)
        self._candidates = alive

    def _require_same_choice(self, data: Data) -> None:
        trace = self._attempt(data)
        if trace is None:
            return
        self._require_same_model(trace, intact=self.final.rows[:0])
        explained = explain(trace)
        self.metrics.append(explained.metric)
        if explained.metric in ("unknown", "averaged"):
            return
        alive = [c for c in self._candidates if any(map(c.has_model_of, explained.scorings))]
        if not alive and explained.metric == self._explained.metric:
            raise leak("leak.tuning", self._name, self._base, self.final.rows)
        if self._is_flipped(explained, data):
            raise Finding("leak.flipped", name=self._name)
        self._candidates = alive or self._candidates

    def _is_flipped(self, explained: Explanation, data: Data) -> bool:
        scoring = explained.scorings[-1]
        is_poor = roc_auc(data.y[scoring.rows], scoring.scores) < 0.45
        return is_poor and (self._explained.metric, explained.metric) == ("auc", "inverted")

    def _diagnose(self, changed: Trace, scorings: list[Scoring]) -> Finding:
        base, rows, model = self._base, self.final.rows, self.final.model
        suspects = culprits(base, rows)
        if any(s.has_model_of(self.final) and len(s.rows) == len(rows) for s in scorings):
            on_test_only = [e for e in suspects if np.isin(known_rows(e), rows).all()]
            if on_test_only:
                return leak("leak.refit", self._name, base, rows, on_test_only[0])
            return leak("leak.refit_by_hand", self._name, base, rows)
        earlier = [event for event in suspects if _precedes(base, event, model)]
        rivals = {id(s.model) for s in observed(base) if np.array_equal(s.rows, rows)}
        if not earlier and len(rivals) > 1:
            return leak("leak.tuning", self._name, base, rows)
        if not earlier and all(fit.rows != model.rows for fit in changed.fits("classifier")):
            return leak("leak.row_filter", self._name, base, rows)
        n = len(base.data.y)
        folds = [e for e in earlier if "classifier" in e.roles and len(e.rows) < n]
        if searches := [e for e in earlier if "search" in e.roles] + folds:
            return leak("leak.search", self._name, base, rows, searches[0])
        return blame(self._name, base, rows, earlier)


def _precedes(trace: Trace, event: Event, later: Event) -> bool:
    return next(e for e in trace.events if e is event or e is later) is event
