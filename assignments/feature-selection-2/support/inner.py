"""The inner cross-validation of one outer fold, worked out again from the watched fits."""

from collections import defaultdict

import numpy as np

from autograder.probes import auc

ROUNDING = 0.001  # a student may round the means before comparing them
OTHER_SUMMARIES = (lambda s: s[-1], lambda s: s[0], np.max, np.min, np.median)


class InnerSearch:
    def __init__(self, trace, fold_rows):
        self._trace = trace
        outer = np.setdiff1d(np.arange(len(trace.y)), fold_rows)
        inside = [m for m in trace.record.fits("model") if np.isin(m.rows, outer).all()]
        inside = [m for m in inside if len(set(m.rows)) < len(outer)]
        size = max((len(model.rows) for model in inside), default=0)
        predicted = defaultdict(list)
        for scoring in auc.observed(trace):
            own = scoring.only(np.isin(scoring.rows, outer) & ~scoring.is_seen)
            if len(own.rows):
                predicted[scoring.model].append(own)
        self.models = [model for model in inside if len(model.rows) > 0.8 * size]
        # By the model's settings and its k: one scoring for each set of training rows.
        self._scorings = defaultdict(dict)
        for model in self.models:
            rest = np.setdiff1d(outer, model.rows)
            found = max(predicted[model], key=lambda s: len(s.rows), default=None)
            if found := found or auc.carried_over(trace, model, rest):
                self._scorings[model.settings, model.width][model.rows.tobytes()] = found

    @property
    def splits(self):
        return max(map(len, self._scorings.values()), default=0)

    def scores(self, metric="auc", summary=np.mean):
        return {
            key: summary([auc.METRICS[metric](s.labels, s.scores) for s in found.values()])
            for key, found in self._scorings.items()
        }

    def prefers(self, k, metric="auc", summary=np.mean):
        """Whether `k` scores best: of all candidates, or of those with the same other settings."""
        scores, ks = self.scores(metric, summary), {width for _, width in self._scorings}
        contests = [{key: s for key, s in scores.items() if key[0] == one} for one, _ in scores]
        for contest in (scores, *(c for c in contests if len(c) == len(ks))):
            best = max(contest.values())
            if any(key[1] == k and score >= best - ROUNDING for key, score in contest.items()):
                return True
        return False

    def reuses_columns(self):
        """Whether every inner fit of the largest k has the same columns, though most are noise."""
        widest = max(model.width for model in self.models)
        fits = [model for model in self.models if model.width == widest]
        columns = {frozenset(self._trace.columns(model)) for model in fits}
        return self.splits > 1 and len(columns) == 1 and -1 not in next(iter(columns))
