"""The rubric of exercises 2 and 3: k columns by the F test, then a logistic regression."""

import numpy as np

from autograder.model.finding import Finding, once
from autograder.probes import datasets
from autograder.probes.evaluation import COLUMNS, EvaluationProbe

F_TESTS = ("f_classif", "f_regression")


def _among_decoys(rng, k):
    """The F test prefers `k` columns by a wide margin; each decoy wins another kind of ranking."""
    y = datasets.labels(rng, 400)

    def noise():
        return rng.normal(size=len(y))

    shared = noise()
    planted = [(-1) ** j * (1.4 * y + 0.8 * shared + 0.6 * noise()) for j in range(k)]
    decoys = [
        shared + 0.05 * noise(),  # a model's coefficients
        *(300 * noise() for _ in range(3)),  # variance, covariance, difference of means
        *(noise() * np.where(y, 0.02, 1) for _ in range(2)),  # mutual information
        3 * y + noise() + 150 * noise() * (rng.random(len(y)) < 0.12),  # ranks
        *(noise() for _ in range(k + 3)),
    ]
    return datasets.mixed(rng, np.column_stack(planted + decoys), y, planted=k)


class PipelineProbe(EvaluationProbe):
    def _selectors(self, trace):
        """Selectors in the final model's pipeline, or failing that, any."""
        record, model = trace.record, self._final(trace).model
        outermost = [model, *record.ancestors(model)][-1]
        own = [event for event in record.within(outermost) if "selector" in event.roles]
        return own or record.fits("selector")

    def _innermost(self, trace):
        """The last model fitted inside the final one, which may be a wrapper around a pipeline."""
        return [e for e in trace.record.within(self._final(trace).model) if "model" in e.roles][-1]

    def _require_some_selection(self):
        if self._innermost(self._base()).width == COLUMNS:
            raise Finding("selection.none", name=self.name)

    def _keeps(self, trace, k):
        width, kept = self._innermost(trace).width, {len(s.learned) for s in self._selectors(trace)}
        is_tuned = "k" in self._defaults and len(kept) > 1
        return width == k or (k in kept and (is_tuned or width not in kept))  # PCA, products

    def require_k(self):
        self._require_some_selection()
        k = self._params["k"]
        trials = [(self._base(), k)]
        if "k" in self._defaults:
            trials += [(self._varied(), k // 2 - 1), (self._seed_zero(), self._with_seed_zero["k"])]
        for trace, asked in trials:
            if not self._keeps(trace, asked):
                self._blame_leak_first("leak.tuning", "leak.search")
                found = self._innermost(trace).width
                shown = self.shown(trace.call.kwargs)
                raise Finding("selection.count", name=self.name, asked=asked, found=found, **shown)

    @once
    def require_strong_columns(self):
        """Two columns stand far above the noise, so any sensible ranking must keep one."""
        self.require_isolation()
        self._require_some_selection()
        base = self._base()
        model = self._innermost(base)
        chosen, rows = base.columns(model), model.known_rows
        if -1 not in chosen and not np.isin(base.data.planted, chosen).any():
            strength = np.abs(np.corrcoef(base.X[rows].T, base.y[rows])[-1, :-1])
            is_worst = strength[chosen].max() < np.quantile(strength, 0.25)
            raise Finding("selection.worst" if is_worst else "selection.not_f_test", name=self.name)

    def require_auc(self):
        """A model on the worst columns fails here too: its AUC is not the one asked for."""
        super().require_auc()
        try:
            self.require_strong_columns()
        except Finding as finding:
            if finding.message.key == "selection.worst":
                raise

    def require_f_test(self):
        self.require_strong_columns()
        trace = self._run(_among_decoys(datasets.generator(6), self._params["k"]))
        chosen, planted = set(trace.columns(self._innermost(trace))), set(trace.data.planted)
        selectors = self._selectors(trace)
        in_pipeline = {s.scorer for s in selectors if s.parent is not None} - {""}
        # After a transformation the F test may prefer other columns, so using it is enough.
        by_f_test = [set(s.learned) for s in selectors if s.scorer in F_TESTS]
        is_its_work = by_f_test and (-1 in chosen or chosen in by_f_test)
        is_other = in_pipeline and in_pipeline.isdisjoint(F_TESTS)
        if is_other or not (chosen <= planted or planted <= chosen or is_its_work):
            raise Finding("selection.not_f_test", name=self.name)

    def require_logistic_regression(self):
        model = self.require_isolation().model
        if not any("logistic" in event.roles for event in self._base().record.within(model)):
            raise Finding("model.not_logistic", name=self.name, step=model.step)

    def require_pipeline(self):
        model, record = self.require_isolation().model, self._base().record
        self._require_some_selection()
        around = [
            e for e in (*record.ancestors(model), *record.within(model)) if "pipeline" in e.roles
        ]
        if not around:
            raise Finding("pipeline.none", name=self.name)
        if not any("k_best" in step.roles for outer in around for step in record.within(outer)):
            raise Finding("pipeline.no_selector", name=self.name)
