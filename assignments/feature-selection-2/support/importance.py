"""Checks for a function that measures permutation importance on the validation rows."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from autograder.leaks import functions
from autograder.leaks.claims import ReturnedScoreClaim, UnusedRowsClaim
from autograder.leaks.scorings import roc_auc
from autograder.model.finding import Finding, once
from autograder.probes import auc, datasets
from autograder.probes.leaks import require_clean
from autograder.probes.trace import Tracer, trace_of
from support import answers
from support.drops import Drops, draw_split

SOLVER_DRIFT = 0.002
OTHER_PENALTIES = {"penalty": ("l1", "elasticnet", "None"), "C": ("inf",)}


class ImportanceProbe:
    name = "validation_importance"

    def __init__(self, student):
        self._function = student.function(self.name)
        self._tolerance, rng = student.params[self.name]["tolerance"], datasets.generator(20)
        split = draw_split(rng, 110, 90, 60)
        y = datasets.labels(rng, len(split))
        # Every column tells as much, so a prediction on a shuffled one stands out.
        self._data = datasets.mixed(rng, rng.normal(size=(len(y), 3)) + y[:, None], y, planted=3)
        self._validation, self._test = (np.flatnonzero(split == s) for s in ("validation", "test"))
        self._tracer = Tracer(self._function, split=split)

    def _values(self, trace):
        return answers.per_column(self.name, trace.value, trace.data.X.shape[1])

    def _run(self, data, seed=0, entropy=0):
        return self._tracer(data, {"seed": seed}, entropy)

    def _gap(self, trace):
        return np.abs(self._values(trace) - self._values(self._base())).max()

    @once
    def _base(self):
        trace = self._run(self._data)
        self._values(trace)
        return trace

    def _models(self, trace):
        """The model that predicts most often; where scores are computed by hand, any."""
        record = trace.record
        uses = Counter(
            event.owner for event in record.of("predict") if event.owner in record.events
        )
        busiest = [record.events[owner] for owner, count in uses.most_common(1) if count > 2]
        return busiest or record.fits("model")

    def _unshuffled(self, record):
        """The models' scores for the validation rows before any shuffle."""
        trace, found = trace_of(record), []
        for model in self._models(trace):
            own = [s for s in auc.observed(trace, self._validation) if s.model is model]
            if expected := auc.carried_over(trace, model, self._validation):
                own = [s for s in own if _agree(s.scores, expected.scores, trace)] or [expected]
            found += own[:1]
        return "importance", found

    @once
    def require_isolation(self):
        """Each part of the rows plays its own role, and no other."""
        base = self._base()
        experiment = self._tracer.experiment(base)
        unmoved = UnusedRowsClaim(
            base.record,
            self._test,
            lambda other: self._gap(trace_of(other)) < 1e-9,
            is_split_given=True,
        )
        functions.leave_unused(experiment, unmoved)
        self._require_clean(experiment, {"by_hand", "labels", "tuning"}, "leak.importance")
        if candidates := self._unshuffled(base.record)[1]:
            claim = ReturnedScoreClaim(base.record, self._unshuffled, candidates)
            forced = functions.forced_labels(base.record, claim.scoring)
            if functions.change_rows(experiment, claim, twice=False):
                all(experiment.test(claim, edit) for edit in forced)
            self._require_clean(experiment, None, "leak.validation")
        if not any(scoring.event.action == "predict" for scoring in candidates):
            self._require_use_of_validation_rows()
        elif not self._moves(experiment.record(*functions.first_change(claim))):
            raise Finding("importance.not_validation", name=self.name)

    def _moves(self, record):
        return bool(record.failure or self._gap(trace_of(record)))

    def _require_use_of_validation_rows(self):
        """For code with no `predict`. Rows scaled by their own statistics ignore a stretch."""
        stretched, mirrored = self._data.X.copy(), self._data.X.copy()
        stretched[self._validation, 0] *= 8
        mirrored[self._validation, 0] *= -1
        if not self._gap(self._run(replace(self._data, X=mirrored))):
            raise Finding("importance.not_validation", name=self.name)
        if self._gap(self._run(replace(self._data, X=stretched))) < 1e-6:
            raise Finding("leak.validation_refit", name=self.name)

    def _require_clean(self, experiment, causes, key):
        """Report a leak in this exercise's words: the engine's own speak of test rows."""
        for leak in experiment.verdict.leaks[:1]:
            if causes is None or leak.cause in causes:
                key = "leak.validation_refit" if leak.kind == "refit" else key
                lines = {name: leak.message.params[name] for name in ("place", "marked_places")}
                raise Finding(key, name=self.name, **lines)
        require_clean(experiment.verdict, self.name)

    @once
    def _require_logistic_regression(self):
        self.require_isolation()
        models = self._models(self._base())
        if models and not any("logistic" in model.roles for model in models):
            raise Finding("model.not_logistic", name=self.name, step=models[0].step)
        return models

    def require_model(self):
        if models := self._require_logistic_regression():
            if all(map(_has_other_penalty, models)):
                raise Finding("importance.penalty", name=self.name)
            if all(model.width < self._data.X.shape[1] for model in models):
                raise Finding("importance.columns", name=self.name)
            scored = [s.model for s in auc.observed(self._base(), self._validation)]
            variants = {model.inputs.tobytes() for model in scored if model in models}
            if len(variants) > self._data.X.shape[1] and len(set(scored)) == len(scored):
                raise Finding("importance.refitted", name=self.name)

    @once
    def _measured(self):
        self._require_logistic_regression()
        drops = Drops(datasets.generator(21))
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

    def require_mean(self):
        """Where the shuffles can be watched, the values must be the means of those very drops."""
        self.require_values()
        y, noise = self._data.y, datasets.generator(22).normal(size=(len(self._data.y), 3))
        trace = self._run(
            datasets.Data(np.column_stack([self._data.X[:, 0], noise]), y, np.array([0]))
        )
        found, models = self._values(trace), self._models(trace)
        own = [s for s in auc.observed(trace, self._validation) if s.model in models]
        if len(own) < 2 * len(found) or (len(own) - 1) % len(found):
            return
        baseline, labels = roc_auc(own[0].labels, own[0].scores), own[0].labels
        shuffled = np.array([scoring.scores for scoring in own[1:]])
        column_by_column = shuffled.reshape(len(found), -1, len(labels))
        round_by_round = shuffled.reshape(-1, len(found), len(labels)).swapaxes(0, 1)
        for scores in (column_by_column, round_by_round):
            drops = baseline - np.apply_along_axis(partial(roc_auc, labels), 2, scores)
            is_mean = np.abs(found - drops.mean(axis=1)) < 0.00051
            of_mean_scores = [baseline - roc_auc(labels, column.mean(axis=0)) for column in scores]
            mistakes = {
                "importance.median": np.allclose(found, np.median(drops, axis=1)),
                "importance.small": is_mean.any() and not found[~is_mean].any(),
                "importance.rounded": np.allclose(found, drops.mean(axis=1).round(2)),
                "importance.wrong": np.allclose(found, of_mean_scores),
            }
            for key in (key for key, fits in mistakes.items() if fits and not is_mean.all()):
                raise Finding(key, name=self.name)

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
            shown = self._function.shown({"seed": 1}, {"seed": 2})
            raise Finding("importance.seed_ignored", name=self.name, **shown)


def _agree(scores, expected, trace):
    """Once rows are changed, no shuffle can be told from a refit: the first prediction will do."""
    return (
        bool(trace.edits)
        or np.corrcoef(scores.argsort().argsort(), expected.argsort().argsort())[0, 1] > 0.9
    )


def _has_other_penalty(model):
    given = model.given
    is_other = any(given.get(name) in values for name, values in OTHER_PENALTIES.items())
    return is_other or given.get("l1_ratio", "0") not in ("0", "0.0", "None", "warn")
