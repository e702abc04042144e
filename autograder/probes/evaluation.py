"""Checks for a function that holds out test rows, fits a classifier and returns its test AUC."""

from contextlib import suppress
from typing import Any

import numpy as np

from autograder.model.finding import Finding, Undecided, once
from autograder.probes import datasets
from autograder.probes.datasets import Data
from autograder.probes.isolation import Isolation
from autograder.probes.leaks import leak
from autograder.probes.lineage import Rows
from autograder.probes.records import Event
from autograder.probes.scoring import Scoring, explain, treats_test_rows_alike
from autograder.probes.student import Student
from autograder.probes.trace import Trace, Tracer, known_rows, source_columns

# Wider than any likely pre-filter, and with more training rows than columns.
ROWS, COLUMNS = 240, 130
SOLVER_DRIFT = 0.005  # an unseeded solver may move the last digits; that is no other result
F_TESTS = ("f_classif", "f_regression")


class EvaluationProbe:
    """`params[name]` gives `test_size`, `seed` and any `k`, and which of them are `arguments`."""

    def __init__(self, student: Student, name: str) -> None:
        self.name, self._student = name, student
        self._params = {"k": 10} | student.params[name]
        self._defaults = {key: self._params[key] for key in self._params["arguments"]}
        larger = {"k": 2 * self._params["k"] + 3} if "k" in self._defaults else {}
        self._with_seed_zero: dict[str, Any] = larger | {"seed": 0}
        self._tracer = Tracer(student.function(name))
        self._y = datasets.labels(self._rng(0), ROWS)
        self._data = datasets.signal_in_noise(self._rng(1), self._y, COLUMNS)

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._student.setup.probe_seed, purpose])

    def _run(self, data: Data, entropy: int = 0, matrices: bool = False, **changes: Any) -> Trace:
        return self._tracer(data, self._defaults | changes, entropy=entropy, matrices=matrices)

    def _final(self, trace: Trace) -> Scoring:
        """The model and the rows behind the returned number."""
        if trace.value.first_number is None:
            raise Finding("form.returns_number", name=self.name)
        explained = explain(trace)
        if explained.metric == "averaged":
            raise Finding("auc.averaged", name=self.name)
        if explained.scorings:
            return explained.scorings[-1]
        if not trace.fits("classifier"):
            raise Finding("model.none", name=self.name)
        if any(e.action == "predict" and min(e.rows) < 0 <= max(e.rows) for e in trace.events):
            raise Finding("leak.resampling", name=self.name)
        raise Undecided("auc.unknown", name=self.name)

    def _held_out(self, trace: Trace) -> Rows:
        final = self._final(trace)
        rows, trained = final.rows, known_rows(final.model)
        if np.isin(trained, rows).all() and len(rows) > len(trace.data.y) / 2:
            rows = np.setdiff1d(np.arange(len(trace.data.y)), trained)
        if not len(rows):
            raise Finding("split.none", name=self.name)
        return rows

    @once
    def _base(self) -> Trace:
        trace = self._run(self._data)
        self._held_out(trace)
        return trace

    @once
    def _varied(self) -> Trace:
        """A call with another shape, and with another value for each argument."""
        self._base()
        changes = {"k": self._params["k"] // 2 - 1, "test_size": 0.4, "seed": 7}
        data = datasets.signal_in_noise(self._rng(2), datasets.labels(self._rng(3), 170), 23)
        return self._run(data, **{key: changes[key] for key in self._defaults})

    @once
    def _with_decoys(self) -> Trace:
        rng = self._rng(6)
        data = datasets.for_f_test(rng, datasets.labels(rng, 400), self._params["k"])
        return self._run(data, matrices=True)

    @once
    def require_isolation(self) -> Scoring:
        base = self._base()
        try:
            final = self._isolate(base)
            self._isolate_special_cases()
        except Finding as finding:
            if finding.message.key.startswith("leak."):
                if not self._repeats(base, {}):  # then a change proves nothing
                    self.require_repeatable()
                finding.message.params.update(self._auc_on_noise())
            raise
        return final

    def _isolate(self, base: Trace) -> Scoring:
        isolation = Isolation(self.name, self._run, base, self._rng(4))
        isolation.require_separate_rows()
        self._require_whole_data(base)
        isolation.change_extremely()
        isolation.change_plausibly()
        isolation.swap_rows()
        isolation.change_labels()
        if not isolation.is_explained:
            raise Undecided("auc.unknown", name=self.name)
        self._metrics = isolation.metrics
        return isolation.final

    def _isolate_special_cases(self) -> None:
        """Steps that do nothing on ordinary data: imputers, and filters of degenerate columns."""
        rng, k = self._rng(5), self._params["k"]
        gappy = datasets.with_gaps(rng, datasets.signal_in_noise(rng, self._y, 2 * k))
        for data in (gappy, datasets.degenerate(rng, self._y, k)):
            try:
                isolation = Isolation(self.name, self._run, self._run(data), rng)
            except Finding:  # refusing such data costs nothing
                continue
            if isolation.is_explained:
                isolation.require_separate_rows()
                isolation.change_extremely()
                if data is gappy:
                    isolation.swap_rows()
                    isolation.change_gaps()

    def _require_whole_data(self, base: Trace) -> None:
        """Balancing the classes before the split leaves out rows of one class, test rows too."""
        used = np.concatenate([known_rows(event) for event in base.events])
        unused, held_out = np.setdiff1d(np.arange(ROWS), used), self._held_out(base)
        shrunk = self._params["test_size"] * (ROWS - len(unused))
        one_class = len(unused) > ROWS / 10 and len(set(self._y[unused])) == 1
        if one_class and abs(len(held_out) - shrunk) <= 2:
            raise leak("leak.resampling", self.name, base, held_out)

    def _auc_on_noise(self) -> dict[str, float]:
        """The teaching figure: what the function reports where there is nothing to learn."""
        with suppress(Finding):
            noise = (datasets.pure_noise(self._rng(10 + i), self._y[:120], 1000) for i in range(3))
            values = [self._tracer.function(d.X, d.y, **self._defaults).number for d in noise]
            if 0.62 < np.mean(values) <= 1:
                return {"noise_auc": round(float(np.mean(values)), 2)}
        return {}

    def require_auc(self) -> None:
        self.require_isolation()
        if not self._base().value.is_number:
            raise Finding("form.returns_number", name=self.name)
        metrics = [*self._metrics, explain(self._varied()).metric]
        if wrong := [metric for metric in metrics if metric != "auc"]:
            key = "form.scale" if wrong[0] == "percent" else f"auc.{wrong[0]}"
            raise Finding(key, name=self.name)
        if not treats_test_rows_alike(self._with_decoys(), self._final(self._with_decoys())):
            raise Finding("auc.mismatch", name=self.name)

    def require_test_size(self) -> None:
        other = 0.4 if "test_size" in self._defaults else self._params["test_size"]
        for trace, share in ((self._base(), self._params["test_size"]), (self._varied(), other)):
            found = len(self._held_out(trace)) / len(trace.data.y)
            if abs(found - share) * len(trace.data.y) > 2 and not self._holds_out_about(share):
                self._blame_leak_first("leak.resampling", "leak.row_filter")
                raise Finding("split.size", name=self.name, asked=100.0 * share, found=100 * found)

    def _holds_out_about(self, share: float) -> bool:
        """A split by one coin toss a row is right on average, which a tall matrix shows."""
        rng = np.random.default_rng(0)
        tall = datasets.signal_in_noise(rng, datasets.labels(rng, 4000), self._params["k"] + 2)
        changes: dict[str, Any] = {"test_size": share} if "test_size" in self._defaults else {}
        return abs(len(self._held_out(self._run(tall, **changes))) / 4000 - share) < 0.025

    def _blame_leak_first(self, *causes: str) -> None:
        """A leak that changes the rows or columns is one mistake, not two."""
        try:
            self.require_isolation()
        except Finding as finding:
            if finding.message.key in causes:
                raise

    @once
    def _seed_zero(self) -> Trace:
        """0 is the seed that `seed or 42` and `if seed:` lose. The call tries a large `k` too."""
        self._base()
        return self._run(self._data, **self._with_seed_zero)

    @once
    def require_seed(self) -> None:
        self.require_repeatable()
        base = self._held_out(self._base())
        if np.array_equal(base, self._held_out(self._seed_zero())):
            is_fixed = np.array_equal(base, self._held_out(self._run(self._data, seed=1)))
            raise Finding("seed.ignored" if is_fixed else "seed.partly", name=self.name)
        if self._base().keeps_state:
            self._require_no_memory()

    def _require_no_memory(self) -> None:
        """A cache is fine, unless it answers one seed with what it learned under another."""
        data = datasets.signal_in_noise(self._rng(7), self._y, COLUMNS)
        # Watched calls leave no trace in a cache, and the plain calls after them do.
        for seed, fresh in enumerate([self._run(data, seed=seed).value for seed in range(6)]):
            value = self._tracer.function(data.X, data.y, **self._defaults | {"seed": seed})
            if abs((value.first_number or 0) - (fresh.first_number or 0)) > SOLVER_DRIFT:
                raise Finding("seed.unrepeatable", name=self.name)

    @once
    def require_repeatable(self) -> None:
        if not self._repeats(self._seed_zero(), self._with_seed_zero):
            key = "seed.partly" if self._repeats(self._base(), {}) else "seed.unrepeatable"
            raise Finding(key, name=self.name)

    def _repeats(self, first: Trace, changes: dict[str, Any]) -> bool:
        for entropy in range(1, 9):
            again = self._run(self._data, entropy, **changes)
            if _history(again) == _history(first) and again.value == first.value:
                break
            drift = abs((again.value.first_number or 0) - (first.value.first_number or 0))
            is_same_split = np.array_equal(self._held_out(again), self._held_out(first))
            if drift > SOLVER_DRIFT or not is_same_split:
                return False
        return True

    def _selectors(self, trace: Trace) -> list[Event]:
        """Selectors in the final model's pipeline, or failing that, any."""
        model = self._final(trace).model
        outermost = [model, *trace.ancestors(model)][-1]
        own = [event for event in trace.within(outermost) if "selector" in event.roles]
        return own or trace.fits("selector")

    def _require_some_selection(self) -> None:
        if self._final(self._base()).model.width == COLUMNS and not self._is_wrapped():
            raise Finding("selection.none", name=self.name)

    def _is_wrapped(self) -> bool:
        """Whether the final classifier selects inside itself, as a calibrated pipeline does."""
        base = self._base()
        return any("selector" in e.roles for e in base.within(self._final(base).model))

    def _keeps(self, trace: Trace, k: int) -> bool:
        final = self._final(trace).model
        if any(model.width == k for model in trace.within(final) if "classifier" in model.roles):
            return True
        selectors = self._selectors(trace)
        is_tuned = "k" in self._defaults and len({selector.kept for selector in selectors}) > 1
        is_reworked = all(selector.kept != final.width for selector in selectors)  # PCA, products
        return (is_tuned or is_reworked) and any(selector.kept == k for selector in selectors)

    def require_k(self) -> None:
        self._require_some_selection()
        k = self._params["k"]
        trials = [(self._base(), k)]
        if "k" in self._defaults:
            trials += [(self._varied(), k // 2 - 1), (self._seed_zero(), self._with_seed_zero["k"])]
        for trace, asked in trials:
            if not self._keeps(trace, asked):
                self._blame_leak_first("leak.tuning", "leak.search")
                found = self._final(trace).model.width
                raise Finding("selection.count", name=self.name, asked=asked, found=found)

    def require_f_test(self) -> None:
        self.require_isolation()
        self._require_some_selection()
        trace, data = self._with_decoys(), self._with_decoys().data
        model, selectors = self._final(trace).model, self._selectors(trace)
        inner = [e for e in trace.within(model) if "classifier" in e.roles][-1]
        chosen, planted = set(source_columns(inner, data)), set(data.planted)
        # A selector that made the model's input, or feeds further steps, speaks for itself.
        scorers = {s.scorer for s in selectors if s.kept == inner.width or -1 in chosen} - {""}
        in_pipeline = {s.scorer for s in selectors if s.parent is not None} - {""}
        if in_pipeline and in_pipeline.isdisjoint(F_TESTS):
            raise Finding("selection.not_f_test", name=self.name)
        if chosen <= planted or planted <= chosen:
            return
        if in_pipeline or (not scorers.isdisjoint(F_TESTS) and len(chosen - planted) <= 3):
            return
        raise Finding("selection.not_f_test", name=self.name)

    def require_logistic_regression(self) -> None:
        model = self.require_isolation().model
        if not any("logistic" in event.roles for event in self._base().within(model)):
            raise Finding("model.not_logistic", name=self.name, step=model.step)

    def require_pipeline(self) -> None:
        model, base = self.require_isolation().model, self._base()
        self._require_some_selection()
        around = [e for e in (*base.ancestors(model), *base.within(model)) if "pipeline" in e.roles]
        if not around:
            raise Finding("pipeline.none", name=self.name)
        if not any("k_best" in step.roles for pipeline in around for step in base.within(pipeline)):
            raise Finding("pipeline.no_selector", name=self.name)


def _history(trace: Trace) -> list[tuple[list[int], list[float]]]:
    return [(event.rows, event.learned) for event in trace.events]
