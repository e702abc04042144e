"""Checks for a function that holds out test rows, fits a classifier and returns its test AUC."""

from contextlib import suppress
from typing import Any

import numpy as np

from autograder.leaks import functions
from autograder.leaks.claims import ReturnedScoreClaim
from autograder.leaks.experiment import halves
from autograder.leaks.records import UNKNOWN, Edit, Record, Rows
from autograder.leaks.scorings import Scoring
from autograder.model.finding import Finding, Undecided, once
from autograder.probes import auc, datasets
from autograder.probes.datasets import Data, generator
from autograder.probes.leaks import require_clean
from autograder.probes.student import Student
from autograder.probes.trace import Trace, Tracer, trace_of

# Wider than any likely pre-filter, and with more training rows than columns.
ROWS, COLUMNS = 240, 130
SOLVER_DRIFT = 0.005  # an unseeded solver may move the last digits of a result


class EvaluationProbe:
    """`params[name]` gives `test_size`, `seed` and any `k`, and which of them are `arguments`."""

    def __init__(self, student: Student, name: str) -> None:
        self.name, self._student = name, student
        self._params = {"k": 10} | student.params[name]
        self._defaults = {key: self._params[key] for key in self._params["arguments"]}
        larger = {"k": 2 * self._params["k"] + 3} if "k" in self._defaults else {}
        self._with_seed_zero: dict[str, Any] = larger | {"seed": 0}
        self._tracer = Tracer(student.function(name))
        self.shown = self._tracer.function.shown
        self._y = datasets.labels(generator(0), ROWS)
        self._data = datasets.signal_in_noise(generator(1), self._y, COLUMNS)

    def _run(self, data: Data, entropy: int = 0, **changes: Any) -> Trace:
        return self._tracer(data, self._defaults | changes, entropy, matrices=True)

    def _candidates(self, trace: Trace) -> list[Scoring]:
        """The predictions from which the returned number may come, the likeliest last."""
        if trace.value.first_number is None:
            raise Finding("form.returns_number", name=self.name)
        metric, scorings = _explain(trace.record)
        if metric == "averaged":
            raise Finding("auc.averaged", name=self.name)
        if not trace.record.fits("model"):
            raise Finding("model.none", name=self.name)
        if not scorings:
            raise Undecided("auc.unknown", name=self.name)
        return [s for s in scorings if not s.is_seen.any()] or scorings

    def _final(self, trace: Trace) -> Scoring:
        return self._candidates(trace)[-1]

    def _held_out(self, trace: Trace) -> Rows:
        final = self._final(trace)
        rows, trained = final.rows, final.model.known_rows
        if np.isin(trained, rows).all() and len(rows) > len(trace.y) / 2:
            rows = np.setdiff1d(np.arange(len(trace.y)), trained)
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
        data = datasets.signal_in_noise(generator(2), datasets.labels(generator(3), 1310), 23)
        return self._run(data, **{key: changes[key] for key in self._defaults})

    @once
    def require_isolation(self) -> Scoring:
        base = self._base()
        try:
            self._require_test_rows(base)
            claim = self._isolate(base)
            self._isolate_special_cases()
        except Finding as finding:
            if finding.message.key.startswith("leak."):
                finding.message.params.update(self.shown({}) | self._auc_on_noise())
            elif finding.message.key == "unsure.unrepeatable":
                self.require_repeatable()
            raise
        self._metrics = claim.metrics
        if not all(claim.metrics):  # one match can be chance
            raise Undecided("auc.unknown", name=self.name)
        return claim.scoring

    def _require_test_rows(self, base: Trace) -> None:
        final = self._final(base)
        trained, scored = np.unique(final.model.known_rows), np.unique(final.rows)
        if len(scored) == ROWS:
            raise Finding("split.none" if len(trained) == ROWS else "auc.all_rows", name=self.name)
        if np.array_equal(trained, scored) and len(scored) > ROWS / 2:
            raise Finding("auc.training_rows", name=self.name)
        # Balancing the classes before the split leaves out rows of one class, test rows too.
        used = np.concatenate([event.known_rows for event in base.record.events.values()])
        unused = np.setdiff1d(np.arange(ROWS), used)
        is_shrunk = abs(len(scored) - self._params["test_size"] * (ROWS - len(unused))) <= 2
        is_balanced = len(unused) > ROWS / 10 and len(set(self._y[unused])) == 1 and is_shrunk
        if is_balanced or 0 < np.mean(final.event.rows == UNKNOWN) < 0.5:
            raise Finding("leak.resampling", name=self.name)

    def _isolate(self, base: Trace) -> ReturnedScoreClaim:
        experiment = self._tracer.experiment(base)
        claim = ReturnedScoreClaim(base.record, _explain, self._candidates(base))
        if functions.change_rows(experiment, claim):
            functions.force_choices(experiment, claim)
        require_clean(experiment.verdict, self.name)
        return claim

    def _isolate_special_cases(self) -> None:
        """Steps that do nothing on ordinary data: imputers, and filters of degenerate columns."""
        rng, k = generator(5), self._params["k"]
        gappy = datasets.with_gaps(rng, datasets.signal_in_noise(rng, self._y, 2 * k))
        for data in (gappy, datasets.degenerate(rng, self._y, k)):
            try:
                trace = self._run(data)
                claim = ReturnedScoreClaim(trace.record, _explain, self._candidates(trace))
            except Finding:  # refusing such data costs nothing
                continue
            experiment, (one, other) = self._tracer.experiment(trace), halves(claim.rows)
            edits = Edit("beyond", one), Edit("opposite", other)
            if claim.metrics[0] and experiment.test(claim, *edits) and data is gappy:
                experiment.test(claim, Edit("blank", one))
            if experiment.verdict.leaks:
                require_clean(experiment.verdict, self.name)

    def _auc_on_noise(self) -> dict[str, float]:
        """The AUC that a leaking function reports on pure noise, to show in the feedback."""
        with suppress(Finding):
            noise = (datasets.pure_noise(generator(10 + i), self._y[:120], 1000) for i in range(3))
            values = [self._tracer.function(d.X, d.y, **self._defaults).number for d in noise]
            if 0.62 < np.mean(values) <= 1:
                return {"noise_auc": round(float(np.mean(values)), 2)}
        return {}

    def require_auc(self) -> None:
        self.require_isolation()
        if not self._base().value.is_number:
            raise Finding("form.returns_number", name=self.name)
        first, other = self._metrics[0], _explain(self._varied().record).metric
        for metric in (first, other):
            if not metric:
                raise Undecided("auc.unknown", name=self.name)
            if metric != "auc":
                raise Finding(
                    "form.scale" if metric == "percent" else f"auc.{metric}", name=self.name
                )
        if not auc.treats_test_rows_alike(self._varied(), self._final(self._varied())):
            raise Finding("auc.mismatch", name=self.name)

    def require_test_size(self) -> None:
        other = 0.4 if "test_size" in self._defaults else self._params["test_size"]
        for trace, share in ((self._base(), self._params["test_size"]), (self._varied(), other)):
            found = len(self._held_out(trace)) / len(trace.y)
            if abs(found - share) * len(trace.y) > 2 and not self._holds_out_about(share):
                self._blame_leak_first("leak.resampling", "leak.row_filter")
                shares = {"asked": 100.0 * share, "found": 100 * found}
                raise Finding(
                    "split.size", name=self.name, **shares, **self.shown(trace.call.kwargs)
                )

    def _holds_out_about(self, share: float) -> bool:
        """A split that tosses a coin for each row is right on average: try many rows."""
        rng = np.random.default_rng(0)
        tall = datasets.signal_in_noise(rng, datasets.labels(rng, 4000), self._params["k"] + 2)
        changes: dict[str, Any] = {"test_size": share} if "test_size" in self._defaults else {}
        return abs(len(self._held_out(self._run(tall, **changes))) / 4000 - share) < 0.025

    def _blame_leak_first(self, *causes: str) -> None:
        """If one of these leaks explains the failure, report the leak: it is one mistake."""
        try:
            self.require_isolation()
        except Finding as finding:
            if finding.message.key in causes:
                raise

    @once
    def _seed_zero(self) -> Trace:
        """A call with seed 0, which `seed or 42` and `if seed:` ignore, and with a large `k`."""
        self._base()
        return self._run(self._data, **self._with_seed_zero)

    @once
    def require_seed(self) -> None:
        self.require_repeatable()
        base = self._held_out(self._base())
        if np.array_equal(base, self._held_out(self._seed_zero())):
            is_fixed = np.array_equal(base, self._held_out(self._run(self._data, seed=1)))
            shown = self.shown(self._defaults, {"seed": 1 if is_fixed else 0})
            raise Finding("seed.ignored" if is_fixed else "seed.partly", name=self.name, **shown)
        if self._base().keeps_state:
            self._require_no_memory()

    def _require_no_memory(self) -> None:
        """A cache is fine, unless it answers one seed with what it learned under another."""
        data = datasets.signal_in_noise(generator(7), self._y, COLUMNS)
        # Watched calls leave no trace in a cache, and the plain calls after them do.
        for seed, fresh in enumerate([self._run(data, seed=seed).value for seed in range(6)]):
            value = self._tracer.function(data.X, data.y, **self._defaults | {"seed": seed})
            if abs((value.first_number or 0) - (fresh.first_number or 0)) > SOLVER_DRIFT:
                raise Finding("seed.unrepeatable", name=self.name)

    @once
    def require_repeatable(self) -> None:
        if not self._repeats(self._seed_zero(), self._with_seed_zero):
            key = "seed.partly" if self._repeats(self._base(), {}) else "seed.unrepeatable"
            raise Finding(key, name=self.name, **self.shown({"seed": 0}))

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


def _explain(record: Record) -> auc.Derivation:
    trace = trace_of(record)
    return auc.explain(trace, trace.value.first_number)


def _history(trace: Trace) -> list[tuple[bytes, bytes]]:
    return [(e.rows.tobytes(), e.learned.tobytes()) for e in trace.record.events.values()]
