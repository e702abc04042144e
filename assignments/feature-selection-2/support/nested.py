"""Checks for a function that chooses k by nested cross-validation over given outer folds."""

from dataclasses import replace

import numpy as np
from sklearn.feature_selection import f_classif

from autograder.model.finding import Finding, once
from autograder.probes.evaluation import F_TESTS
from autograder.probes.leaks import blame, culprits, leak
from autograder.probes.scoring import (
    MISTAKEN_METRICS,
    inferred,
    observed,
    roc_auc,
    treats_test_rows_alike,
)
from autograder.probes.student import agrees
from autograder.probes.trace import known_rows, source_columns
from support import answers, folds
from support.calls import generator, tracer

METRICS = {"auc": roc_auc, **MISTAKEN_METRICS}
ROUNDS_WHEN_IN_DOUBT = 3
FOLD_COUNTS = {3, 5}


def _scorings(trace, rows):
    """Each model's scores for exactly these rows: predicted, or failing that worked out by hand."""
    if seen := [s for s in observed(trace) if np.array_equal(s.rows, rows)]:
        return seen
    apart = [fit for fit in trace.fits("classifier") if not np.isin(fit.rows, rows).any()]
    return [s for s in inferred(replace(trace, events=apart)) if np.array_equal(s.rows, rows)]


def _explain(trace, rows, reported):
    """The metric, and the scorings of these rows, that give the reported number."""
    scorings, y = _scorings(trace, rows), trace.data.y[rows]
    for metric, measure in METRICS.items():
        if fitting := [s for s in scorings if agrees(reported, measure(y, s.scores))]:
            return metric, fitting
    return "unknown", []


class NestedProbe:
    name = "nested_auc"

    def __init__(self, student):
        self._student, self._function = student, student.function(self.name)
        self._problem = problem = folds.many_signals(generator(student, 40))
        self._tracer = tracer(self._function, fold=problem.fold, ks=problem.ks)

    def _read(self, value, problem):
        return answers.per_fold(self.name, value, len(problem.folds), problem.ks)

    def _handles(self, count):
        """On the public test's data, so that the two tests agree."""
        rng = np.random.default_rng(1)
        y = rng.permutation(np.arange(150) % 2)
        X = rng.normal(size=(150, 6)) + y[:, None]
        try:
            value = self._function(X, y, fold=np.arange(150) % count, ks=[3])
            answers.per_fold(self.name, value, count, [3])
        except Finding as finding:
            if finding.message.key in ("run.timeout", "run.budget"):
                raise
            return finding.message.key in ("form.chosen_k", "form.scale")
        return True

    @once
    def _base(self):
        handled = set(filter(self._handles, sorted(FOLD_COUNTS)))
        if handled and (others := FOLD_COUNTS - handled):
            raise Finding("form.fold_count", name=self.name, works=min(handled), fails=min(others))
        return self._tracer(self._problem.data, {}, matrices=True)

    def _chosen(self):
        return self._read(self._base().value, self._problem)[1]

    @once
    def _explained(self):
        """For each fold, the metric and the scoring behind its number."""
        base, explained = self._base(), []
        aucs, ks = self._read(base.value, self._problem)
        if not base.fits("classifier"):
            raise Finding("model.none", name=self.name)
        for rows, auc, k in zip(self._problem.folds, aucs, ks, strict=True):
            metric, scorings = _explain(base, rows, auc)
            if not scorings:
                raise Finding("nested.not_outer", name=self.name)
            apart = [s for s in scorings if not np.isin(s.model.rows, rows).any()]
            if not apart:
                raise leak("leak.model", self.name, base, rows, scorings[-1].model)
            # Another fold's inner model, or another k's, may give the same number by chance.
            final = max(reversed(apart), key=lambda s: (len(s.model.rows), s.model.width == k))
            explained.append((metric, final))
        return explained

    @once
    def require_isolation(self):
        """Each fold is changed in turn. Returns the scoring behind each fold's number."""
        finals, rng = [scoring for _, scoring in self._explained()], generator(self._student, 41)
        rounds = [False] + [True, False, False] * (
            ROUNDS_WHEN_IN_DOUBT if self._is_in_doubt() else 0
        )
        for turn, strongest in enumerate(rounds):
            for number, final in enumerate(finals):
                changed, intact = final.rows[turn % 2 :: 2], final.rows[1 - turn % 2 :: 2]
                data = folds.drowned(rng, self._problem.data, changed, strongest=strongest)
                self._require_same_model(number, final, data, intact)
        return finals

    def _is_in_doubt(self):
        """One round shows a leak for sure only if it takes the larger k's advantage away."""
        return bool(self._fits_on_every_fold()) or min(self._chosen()) != self._problem.best_k

    def _fits_on_every_fold(self):
        base, fold = self._base(), self._problem.fold
        steps = culprits(base, np.arange(len(fold)))
        return [step for step in steps if set(fold[known_rows(step)]) == set(fold)]

    def _require_same_model(self, number, final, data, intact):
        try:
            trace = self._tracer(data, {})
            aucs, chosen = self._read(trace.value, self._problem)
        except Finding:  # honest code may refuse odd data
            return
        rows, base = final.rows, self._base()
        # Extreme scores tie once they are probabilities, so the number may have no explanation.
        explained = _explain(trace, rows, aucs[number])[1]
        outer = [s for s in explained if len(s.model.rows) >= len(final.model.rows)]
        scorings = outer or _scorings(trace, rows)
        same = [s for s in scorings if s.has_model_of(final)]
        is_same_k = chosen[number] == self._chosen()[number]
        if is_same_k and any(s.scores_like(final, intact) for s in same):
            return
        if is_same_k and same:
            raise Finding("leak.refit_by_hand", name=self.name)
        suspects = self._fits_on_every_fold()
        if preprocessing := [s for s in suspects if s.parent is None and _is_preprocessing(s)]:
            raise blame(self.name, base, rows, preprocessing)
        if suspects or not is_same_k:
            raise Finding("leak.outer_choice", name=self.name)
        raise Finding("leak.outer_by_hand", name=self.name)

    def require_auc(self):
        finals = self.require_isolation()
        if wrong := [metric for metric, _ in self._explained() if metric != "auc"]:
            raise Finding(f"auc.{max(wrong, key=wrong.count)}", name=self.name)
        if not all(treats_test_rows_alike(self._base(), final) for final in finals):
            raise Finding("auc.mismatch", name=self.name)

    def require_refit(self):
        for final in self.require_isolation():
            if len(set(final.model.rows)) < len(self._problem.fold) - len(final.rows):
                raise Finding("nested.no_refit", name=self.name)

    def require_k(self):
        for final, k in zip(self.require_isolation(), self._chosen(), strict=True):
            if final.model.width != k:
                raise Finding("nested.other_k", name=self.name)
        # Again where the best k is the smaller and comes first, or a fixed one would pass.
        problem = folds.one_signal(generator(self._student, 42))
        trace = tracer(self._function, fold=problem.fold, ks=sorted(problem.ks))(problem.data, {})
        for rows, auc, k in zip(problem.folds, *self._read(trace.value, problem), strict=True):
            widths = {scoring.model.width for scoring in _explain(trace, rows, auc)[1]}
            if widths and k not in widths:
                raise Finding("nested.other_k", name=self.name)

    @once
    def _ranks_by_f_test(self):
        finals, data = self.require_isolation(), self._problem.data
        if any(selector.scorer in F_TESTS for selector in self._base().fits("selector")):
            return True
        for model in (final.model for final in finals):
            rows = known_rows(model)
            best = np.argsort(f_classif(data.X[rows], data.y[rows])[0])[-model.width :]
            if set(source_columns(model, data)) != set(best):
                return False
        return True

    def require_f_test(self):
        if not self._ranks_by_f_test():
            raise Finding("selection.not_f_test", name=self.name)

    def require_logistic_regression(self):
        for final in self.require_isolation():
            if not any("logistic" in fit.roles for fit in self._base().within(final.model)):
                raise Finding("model.not_logistic", name=self.name, step=final.model.step)

    def _finds_best_k(self, problem):
        """In at least one fold: a single inner cross-validation may be unlucky."""
        if not self._ranks_by_f_test():  # then the best k is not known, and that mistake costs once
            return True
        value = self._function(problem.data.X, problem.data.y, fold=problem.fold, ks=problem.ks)
        return problem.best_k in self._read(value, problem)[1]

    def _has_inner(self, role):
        """Whether such a step was fitted on fewer rows than an outer training part has."""
        outer = len(self._problem.fold) - len(self._problem.folds[0])
        return any(len(fit.rows) < outer for fit in self._base().fits(role))

    @once
    def require_inner_choice(self):
        self.require_isolation()
        if not self._has_inner("classifier"):
            raise Finding("nested.no_inner", name=self.name)
        if self._ranks_by_f_test() and self._problem.best_k not in self._chosen():
            raise Finding("nested.choice", name=self.name)

    def require_inner_selection(self):
        self.require_inner_choice()
        if not self._finds_best_k(folds.one_signal(generator(self._student, 42))):
            key = "nested.choice" if self._has_inner("selector") else "nested.inner_selection"
            raise Finding(key, name=self.name)

    def require_inner_auc(self):
        self.require_inner_choice()
        if not self._finds_best_k(folds.faint_signals(generator(self._student, 43))):
            self.require_auc()
            raise Finding("nested.inner_metric", name=self.name)


def _is_preprocessing(step):
    return {"search", "classifier"}.isdisjoint(step.roles)
