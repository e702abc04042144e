"""Checks for a function that draws training rows and selects by mutual information."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.model.finding import Finding, once
from autograder.probes import datasets
from autograder.probes.datasets import Data
from autograder.probes.forms import positions
from autograder.probes.leaks import blame, culprits, held_out_seen, leak
from autograder.probes.lineage import Matrix, Rows
from autograder.probes.records import Event
from autograder.probes.student import Student
from autograder.probes.trace import Trace, Tracer, known_rows, place_of, source_columns

# Mutual information costs a millisecond a column, so the usual matrix is narrow.
ROWS, COLUMNS, PLANTED = 200, 8, 3
WIDE = 130
SEED = 7


@dataclass(frozen=True)
class Ranking:
    """The mutual information that the function computed on one set of rows."""

    events: list[Event]
    scores: Matrix  # by data column; NaN where it computed none

    @property
    def rows(self) -> Rows:
        return np.unique(np.concatenate([known_rows(event) for event in self.events]))

    def puts_first(self, chosen: frozenset[int], sign: int = 1) -> bool:
        scores, inside = sign * self.scores, np.isin(np.arange(len(self.scores)), list(chosen))
        rest = scores[~inside & ~np.isnan(scores)]
        return bool(inside.any() and scores[inside].min() >= rest.max(initial=-np.inf) - 1e-9)


def _scorer_calls(trace: Trace) -> list[Event]:
    return [event for event in trace.events if event.step == "mutual_info_classif"]


def _ranking(events: list[Event], data: Data) -> Ranking:
    totals, counts = np.zeros((2, data.X.shape[1]))
    for event in events:
        columns = source_columns(event, data)
        if event.scores:
            np.add.at(totals, columns[columns >= 0], np.array(event.scores)[columns >= 0])
            np.add.at(counts, columns[columns >= 0], 1)
    return Ranking(events, totals / np.where(counts, counts, np.nan))


class SelectionProbe:
    """`params[name]` gives the default `k` and `seed`, and the `training_share` allowed."""

    def __init__(self, student: Student, name: str) -> None:
        self.name, self._student = name, student
        self._params = student.params[name]
        self._tracer = Tracer(student.function(name))
        self._y = datasets.labels(self._rng(0), ROWS)
        self._data = datasets.for_mutual_information(self._rng(1), self._y, PLANTED, COLUMNS)

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._student.setup.probe_seed, 100 + purpose])

    def _run(self, data: Data, k: int = PLANTED, seed: int = SEED, **options: Any) -> Trace:
        return self._tracer(data, {"k": k, "seed": seed}, matrices=True, **options)

    def _peek(self, data: Data, entropy: int = 0, **kwargs: Any) -> Event | None:
        """What first reaches the scorer, without paying for the scores."""
        trace = self._tracer(data, kwargs, entropy=entropy, stop_at_scorer=True)
        return next(iter(_scorer_calls(trace)), None)

    def _chosen(self, trace: Trace) -> frozenset[int]:
        return frozenset(positions(self.name, trace.value, trace.data.X.shape[1]))

    @once
    def _base(self) -> Trace:
        trace = self._run(self._data)
        self._chosen(trace)
        return trace

    @once
    def _close_race(self) -> Trace:
        """Columns so alike that only the very scores computed can put them in order."""
        self._base()
        data = datasets.for_mutual_information(self._rng(2), self._y[:150], 0, 16)
        return self._run(data, k=self._params["k"] + 1)

    def _behind(self, trace: Trace) -> Ranking:
        """The scores behind the result: of one call, of one set of rows, or else of all calls."""
        calls = _scorer_calls(trace)
        if not calls:
            raise Finding("selection.not_mutual_information", name=self.name)
        by_rows: dict[frozenset[int], list[Event]] = {}
        for call in calls:
            by_rows.setdefault(frozenset(call.rows), []).append(call)
        whole = [[call] for call in calls if call.width == trace.data.X.shape[1]]
        groups = [*by_rows.values(), *whole] if len(calls) > 1 else []
        rankings = (_ranking(events, trace.data) for events in groups)
        fitting = [ranking for ranking in rankings if ranking.puts_first(self._chosen(trace))]
        low, n = self._params["training_share"][0], len(trace.data.y)
        fitting.sort(key=lambda ranking: not low * n - 1 <= len(ranking.rows) < n)
        return fitting[0] if fitting else _ranking(calls, trace.data)

    @once
    def _training(self) -> Ranking:
        ranking = self._behind(self._base())
        if not len(ranking.rows):
            raise Finding("form.ignores_data", name=self.name)
        if len(ranking.rows) == ROWS:
            raise self._all_rows(ranking)
        return ranking

    def _all_rows(self, ranking: Ranking) -> Finding:
        """No split is in sight, so there is no picture of one."""
        scorer = ranking.events[0]
        return Finding("leak.scorer", name=self.name, step=scorer.step, place=place_of(scorer))

    def require_k(self) -> None:
        trials = [(self._base(), PLANTED), (self._close_race(), self._params["k"] + 1)]
        with suppress(Finding):  # honest code may refuse data that holds no information
            trials.append((self._run(datasets.uninformative(self._rng(7), self._y, 6), k=4), 4))
        for trace, asked in trials:
            found = len(self._chosen(trace))
            if found != asked or len(trace.value.items) != asked:
                raise Finding("selection.count", name=self.name, asked=asked, found=found)

    def require_seed(self) -> None:
        def split(seed: int, entropy: int = 0) -> frozenset[int]:
            if not _scorer_calls(self._base()):
                noise = datasets.pure_noise(self._rng(3), self._y, WIDE)
                return self._chosen(self._run(noise, 20, seed, entropy=entropy))
            if len({frozenset(call.rows) for call in _scorer_calls(self._base())}) > 1:
                trace = self._run(self._data, seed=seed, entropy=entropy)
                return frozenset(self._behind(trace).rows)
            first = self._peek(self._data, entropy, k=PLANTED, seed=seed)
            return frozenset(first.rows if first else ())

        zero, one, two = split(0), split(1), split(2)
        if zero == one == two:
            self._training()  # scoring on all rows is the real mistake
            raise Finding("seed.ignored", name=self.name)
        if one != split(1, entropy=1):
            raise Finding("seed.unrepeatable", name=self.name)
        if zero != split(0, entropy=1) or len({zero, one, two}) < 3:
            raise Finding("seed.partly", name=self.name)

    def require_split(self) -> None:
        self.require_isolation()
        low, high = self._params["training_share"]
        for trace in (self._base(), self._close_race()):
            ranking, n = self._behind(trace), len(trace.data.y)
            if not low * n - 1 <= len(ranking.rows) <= high * n + 1:
                shares = {"low": low, "high": high, "found": len(ranking.rows) / n}
                percents = {key: 100.0 * share for key, share in shares.items()}
                raise Finding("split.training_share", name=self.name, **percents)

    @once
    def require_isolation(self) -> None:
        drawn = known_rows(self._training().events[0])
        if len(set(drawn)) < len(drawn):  # perhaps copies of held-out rows, so nothing is proved
            raise Finding("split.repeats", name=self.name)
        self._isolate(self._base(), PLANTED)
        if self._filters_columns():
            self._isolate(self._wide(), PLANTED)
        if len(_scorer_calls(self._base())) > 1:
            self._isolate(self._close_race(), self._params["k"] + 1)
        if self._base().fits("classifier"):  # it may choose among rankings, which noise sets apart
            for race in range(4):
                noise = datasets.pure_noise(self._rng(20 + race), self._y, 14)
                self._isolate(self._run(noise, k=5), 5)
        try:
            gappy = self._run(datasets.with_gaps(self._rng(4), self._data))
        except Finding:  # refusing missing values costs nothing
            return
        self._isolate(gappy, PLANTED)

    def _wide_data(self) -> Data:
        return datasets.for_mutual_information(self._rng(5), self._y, PLANTED, WIDE)

    @once
    def _filters_columns(self) -> bool:
        first = self._peek(self._wide_data(), k=PLANTED, seed=SEED)
        return first is not None and 1 < first.width < WIDE

    @once
    def _wide(self) -> Trace:
        return self._run(self._wide_data())

    def _isolate(self, base: Trace, k: int) -> None:
        ranking, chosen, rng = self._behind(base), self._chosen(base), self._rng(6)
        held_out = np.setdiff1d(np.arange(len(base.data.y)), ranking.rows)
        if not len(held_out):
            raise self._all_rows(ranking)
        target = Data(base.data.X, base.data.y, np.array(sorted(chosen), dtype=np.intp))
        changes = [datasets.upended(rng, target, held_out, drown_planted=d) for d in (True, False)]
        if culprits(base, held_out) or len(base.fits("classifier")):
            changes += datasets.redrawn(rng, base.data, held_out, pairs=3)
        for data in changes:
            trace = None
            with suppress(Finding):  # honest code may refuse odd data
                trace = self._run(data, k)
            if trace and not self._is_unmoved(ranking, chosen, trace):
                self.require_seed()  # else a change proves nothing
                tried = [e for e in base.events if e.action == "predict"]
                if any(held_out_seen(e, held_out) for e in tried) and not culprits(base, held_out):
                    raise leak("leak.tuning", self.name, base, held_out)
                raise blame(self.name, base, held_out, culprits(base, held_out))

    def _is_unmoved(self, ranking: Ranking, chosen: frozenset[int], changed: Trace) -> bool:
        now = self._chosen(changed)
        if now != chosen and not (ranking.puts_first(now) and ranking.puts_first(chosen)):
            return False
        first = ranking.events[0]
        return any(
            call.rows == first.rows
            and len(call.scores) == len(first.scores)
            and (call.signature == first.signature or _is_rescaled(call, first))
            for call in _scorer_calls(changed)
        )

    def require_mutual_information(self) -> None:
        self.require_isolation()
        ranking, planted = self._training(), frozenset(self._data.planted.tolist())
        is_scored_best = ranking.puts_first(planted) and np.ptp(ranking.scores) > 0.1
        if not is_scored_best and self._chosen(self._base()) != planted:
            raise Finding("selection.misses_signal", name=self.name)
        if self._filters_columns() and np.isnan(self._behind(self._wide()).scores).any():
            raise Finding("selection.prefiltered", name=self.name)

    def require_best_columns(self) -> None:
        self.require_mutual_information()
        for trace in (self._base(), self._close_race()):
            ranking, chosen = self._behind(trace), self._chosen(trace)
            if chosen and not ranking.puts_first(chosen):  # none at all is a matter of count
                key = "selection.worst" if ranking.puts_first(chosen, -1) else "selection.not_best"
                raise Finding(key, name=self.name)


def _is_rescaled(one: Event, other: Event) -> bool:
    """Mutual information does not see a column's scale or offset, so neither shapes the result."""
    a, b = (np.array(event.matrix) for event in (one, other))
    a, b = ((m - m.mean(axis=0)) / m.std(axis=0).clip(1e-300) for m in (a, b))
    return a.shape == b.shape and np.allclose(a, b, atol=1e-4)
