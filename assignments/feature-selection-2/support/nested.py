"""Checks for a function that chooses k by nested cross-validation over given outer folds."""

from functools import partial

import numpy as np
from sklearn.feature_selection import f_classif

from autograder.leaks import functions
from autograder.leaks.claims import UnusedRowsClaim
from autograder.leaks.records import Edit
from autograder.model.finding import Finding, once
from autograder.probes import auc
from autograder.probes.leaks import require_clean
from support import folds
from support.folds import Problem
from support.inner import OTHER_SUMMARIES

F_TESTS = ("f_classif", "f_regression")
OWN_WORDS = {"tuning": "outer_choice", "search": "outer_choice", "by_hand": "outer_by_hand"}


def _best_columns(trace, model):
    """The columns that the F test prefers on the model's training rows."""
    rows = model.known_rows
    return set(np.argsort(f_classif(trace.X[rows], trace.y[rows])[0])[-model.width :])


class NestedProbe:
    name = "nested_auc"

    def __init__(self, student):
        self._function = student.function(self.name)
        self._all_columns = None  # a problem in which one candidate keeps every column

    @once
    def _plain(self):
        return Problem(self._function, 40, folds.one_signal, folds=3, rows=70, ks=[8])

    @once
    def _close_race(self):
        """On this draw, each mistaken rule picks another k in some fold, for the usual splits."""
        return Problem(self._function, 108, folds.fading_signals, folds=5, rows=45, ks=[6, 12, 2])

    @once
    def _problems(self):
        problems, failures = {}, {}
        for count, make in ((3, self._plain), (5, self._close_race)):
            try:
                problems[count] = make()
            except Finding as finding:
                failures[count] = finding
        for fails, finding in failures.items():
            if problems and finding.message.key == "form.per_fold":
                raise Finding(
                    "form.fold_count",
                    name=self.name,
                    works=min(problems),
                    fails=fails,
                    calls_made=[],
                )
            raise finding
        return list(problems.values())

    @once
    def require_isolation(self):
        """Change each outer fold in turn. Its own model must stay the same."""
        problem = self._problems()[0]
        experiment = problem.tracer.experiment(problem.trace)
        for claim in map(problem.claim, range(len(problem.folds))):
            functions.change_rows(experiment, claim, twice=False)
            self._require_clean(experiment)
        self._require_own_choice(problem.positions()[1])

    def _require_own_choice(self, position):
        """A fold must have no say in its own k. The middle one shows leaks from either side."""
        ways = (
            (folds.copies, "blurred"),
            (folds.one_fold_blurred, "opposite"),
            (folds.flawed_copies, "blurred"),
        )
        for make, style in ways:
            try:
                tied = Problem(self._function, 40, make, folds=3, rows=70, ks=[1, 8])
            except Finding:  # honest code may refuse such data
                return
            self._all_columns = tied
            claim = UnusedRowsClaim(
                tied.trace.record,
                tied.folds[1],
                partial(tied.keeps_choice, position),
                is_split_given=True,
            )
            experiment = tied.tracer.experiment(tied.trace)
            experiment.test(claim, Edit(style, claim.rows))
            for leak in experiment.verdict.leaks[:1]:
                raise Finding("leak.outer_choice", name=self.name, **leak.message.params)
            if tied.chosen[position] == 1 and make is folds.copies:  # else a tie favours the larger
                return

    def _require_clean(self, experiment):
        for leak in experiment.verdict.leaks[:1]:
            if leak.cause in OWN_WORDS:
                raise Finding(
                    f"leak.{OWN_WORDS[leak.cause]}", name=self.name, **leak.message.params
                )
        require_clean(experiment.verdict, self.name)

    def _finding(self, key, problem=None):
        shown = self._function.shown({"ks": (problem or self._close_race()).ks})
        return Finding(key, name=self.name, **shown)

    @once
    def _explained(self):
        self.require_isolation()
        return [(problem, *one) for problem in self._problems() for one in problem.explained()]

    def require_order(self):
        self.require_isolation()
        if any(p.positions() != sorted(p.positions()) for p in self._problems()):
            raise self._finding("nested.order")

    def require_auc(self):
        if wrong := [metric for _, metric, _, _ in self._explained() if metric != "auc"]:
            raise self._finding(f"auc.{max(wrong, key=wrong.count)}")
        if not all(
            auc.treats_test_rows_alike(p.trace, final) for p, _, final, _ in self._explained()
        ):
            raise self._finding("auc.mismatch")

    def require_refit(self):
        for problem, _, final, _ in self._explained():
            trace, model = problem.trace, final.model
            outer, chosen = len(trace.y) - len(final.rows), set(trace.columns(model))
            sizes = [len(s.rows) for s in trace.record.fits("selector") if set(s.learned) == chosen]
            is_stale = max(sizes, default=outer) < outer and chosen != _best_columns(trace, model)
            if len(set(model.rows)) < outer or is_stale:
                raise self._finding("nested.no_refit", problem)

    def require_k(self):
        for problem, _, final, k in self._explained():
            if final.model.width != k:
                raise self._finding("nested.other_k", problem)

    def require_f_test(self):
        for problem, _, final, _ in self._explained():
            trace, model = problem.trace, final.model
            chosen = set(trace.columns(model))
            kept = [set(s.learned) for s in trace.record.fits("selector") if s.scorer in F_TESTS]
            if chosen not in (_best_columns(trace, model), *kept) and not (kept and -1 in chosen):
                raise self._finding("selection.not_f_test", problem)

    def require_logistic_regression(self):
        finals = [final.model for _, _, final, _ in self._explained()]
        record = self._close_race().trace.record
        for model in (*finals[3:], *(m for s in self._close_race().searches() for m in s.models)):
            if not any("logistic" in fit.roles for fit in (model, *record.within(model))):
                raise Finding("model.not_logistic", name=self.name, step=model.step)

    @once
    def _searches(self):
        """Each fold's inner search, with the k that was reported and the k that was used."""
        self.require_isolation()
        race = self._close_race()
        if not all(search.splits for search in race.searches()):
            raise self._finding("nested.no_inner")
        pairs = zip(race.searches(), race.explained(), strict=True)
        return [(search, (k, final.model.width)) for search, (_, final, k) in pairs]

    def _follows(self, **rule):
        """Whether this rule explains each chosen k. A misreported k is left to `require_k`."""
        return all(any(search.prefers(k, **rule) for k in ks) for search, ks in self._searches())

    @once
    def _mistaken_rule(self):
        if self._follows():
            return None
        if any(self._follows(metric=metric) for metric in ("accuracy", "hard_labels")):
            return "nested.inner_metric"
        is_summed_up_otherwise = any(self._follows(summary=rule) for rule in OTHER_SUMMARIES)
        return "nested.inner_mean" if is_summed_up_otherwise else "nested.choice"

    def require_inner_choice(self):
        tried = [{width for _, width in search.scores()} for search, _ in self._searches()]
        if self._mistaken_rule() == "nested.choice" or min(map(len, tried)) < len(
            self._close_race().ks
        ):
            raise self._finding("nested.choice")
        tied = self._all_columns
        if tied and {model.width for model in tied.trace.record.fits("model")} < set(tied.ks):
            raise self._finding("nested.choice", tied)

    def require_inner_selection(self):
        if all(search.reuses_columns() for search, _ in self._searches()):
            raise self._finding("nested.inner_selection")

    def require_inner_auc(self):
        self.require_inner_choice()
        if min(search.splits for search, _ in self._searches()) < 2:
            raise self._finding("nested.inner_mean")
        if key := self._mistaken_rule():
            self.require_auc()
            raise self._finding(key)
