"""Checks for a function that draws training rows and selects by mutual information."""

from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from autograder.leaks import functions
from autograder.leaks.claims import UnusedRowsClaim
from autograder.model.finding import Finding, once
from autograder.probes import datasets
from autograder.probes.datasets import generator
from autograder.probes.forms import positions
from autograder.probes.leaks import require_clean
from autograder.probes.trace import Tracer, trace_of

# Mutual information costs a millisecond a column, so the usual matrix is narrow.
ROWS, COLUMNS, PLANTED = 200, 8, 3
WIDE, TALL = 130, 2500
SEED = 7


def _nonlinear(rng, y, k, width):
    """`k` columns tell the class by their distance from the mean, which the F test cannot see."""
    n = len(y)
    planted = 0.3 * rng.normal(size=(n, k)) + 2 * y[:, None] * rng.choice([-1, 1], size=(n, k))
    shifted = rng.normal(size=(n, width - k)) + np.outer(y, np.linspace(1.1, 0.5, width - k))
    return datasets.mixed(rng, np.hstack([planted, shifted]), y, planted=k)


def _uninformative(rng, y, width):
    """Each class is spread evenly over the same range, so mutual information comes out as zero."""
    X = np.empty((len(y), width))
    for rows in (np.flatnonzero(y == 0), np.flatnonzero(y == 1)):
        for column in range(width):
            X[rows, column] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    return datasets.mixed(rng, X, y, planted=0)


@dataclass(frozen=True)
class Ranking:
    """The mutual information that the function computed on one set of rows."""

    events: list
    scores: np.ndarray  # by data column; NaN where it computed none

    @property
    def rows(self):
        return np.unique(np.concatenate([event.known_rows for event in self.events]))

    def puts_first(self, chosen, sign=1):
        scores, inside = sign * self.scores, np.isin(np.arange(len(self.scores)), list(chosen))
        rest = scores[~inside & ~np.isnan(scores)]
        return bool(inside.any() and scores[inside].min() >= rest.max(initial=-np.inf) - 1e-9)


def _scorer_calls(trace):
    return [event for event in trace.record.fits() if event.step == "mutual_info_classif"]


def _ranking(events, trace):
    totals, counts = np.zeros((2, trace.X.shape[1]))
    for event in events:
        columns = trace.columns(event)
        if len(event.learned) == event.width:
            np.add.at(totals, columns[columns >= 0], event.learned[columns >= 0])
            np.add.at(counts, columns[columns >= 0], 1)
    return Ranking(events, totals / np.where(counts, counts, np.nan))


class SelectionProbe:
    """`params[name]` gives the default `k` and `seed`, and the `training_share` allowed."""

    def __init__(self, student, name):
        self.name, self._params = name, student.params[name]
        self._tracer = Tracer(student.function(name))
        self._shown = self._tracer.function.shown
        self._y = datasets.labels(generator(100), ROWS)
        self._data = _nonlinear(generator(101), self._y, PLANTED, COLUMNS)

    def _run(self, data, k=PLANTED, seed=SEED, entropy=0):
        return self._tracer(data, {"k": k, "seed": seed}, entropy, matrices=True)

    def _peek(self, data, entropy=0, **kwargs):
        """The first call of mutual information. The function is stopped there, to save time."""
        trace = self._tracer(data, kwargs, entropy, stop_at_scorer=True)
        return next(iter(_scorer_calls(trace)), None)

    def _chosen(self, trace):
        return frozenset(positions(self.name, trace.value, trace.data.X.shape[1]))

    @once
    def _base(self):
        trace = self._run(self._data)
        self._chosen(trace)
        return trace

    @once
    def _close_race(self):
        """Columns so alike that only the very scores computed can put them in order."""
        self._base()
        return self._run(_nonlinear(generator(102), self._y[:150], 0, 16), k=self._params["k"] + 1)

    def _behind(self, trace):
        """The scores that explain the result: of one call, of one set of rows, or of all calls."""
        calls = _scorer_calls(trace)
        if not calls:
            raise Finding("selection.not_mutual_information", name=self.name)
        by_rows = {}
        for call in calls:
            by_rows.setdefault(frozenset(call.rows), []).append(call)
        whole = [[call] for call in calls if call.width == trace.X.shape[1]]
        groups = [*by_rows.values(), *whole] if len(calls) > 1 else []
        rankings = (_ranking(events, trace) for events in groups)
        fitting = [ranking for ranking in rankings if ranking.puts_first(self._chosen(trace))]
        low, n = self._params["training_share"][0], len(trace.y)
        fitting.sort(key=lambda ranking: not low * n - 1 <= len(ranking.rows) < n)
        return fitting[0] if fitting else _ranking(calls, trace)

    @once
    def _training(self):
        ranking = self._behind(self._base())
        if not len(ranking.rows):
            raise Finding("form.ignores_data", name=self.name)
        if len(ranking.rows) == ROWS:
            raise self._all_rows(ranking)
        return ranking

    def _all_rows(self, ranking):
        """The finding for scoring on all rows. It has no picture, as there is no split to draw."""
        scorer = ranking.events[0]
        places = list(map(asdict, scorer.site[:2]))
        where = {"place": next(iter(places), None), "marked_places": places}
        return Finding("leak.scorer", name=self.name, step=scorer.step, **where)

    def require_k(self):
        trials = [(self._base(), PLANTED), (self._close_race(), self._params["k"] + 1)]
        with suppress(Finding):  # honest code may refuse data that holds no information
            trials.append((self._run(_uninformative(generator(107), self._y, 6), k=4), 4))
        for trace, asked in trials:
            found = len(self._chosen(trace))
            if found != asked or len(trace.value.items) != asked:
                shown = self._shown({"k": asked})
                raise Finding("selection.count", name=self.name, asked=asked, found=found, **shown)

    def require_seed(self):
        def split(seed, entropy=0):
            if not _scorer_calls(self._base()):
                noise = datasets.pure_noise(generator(103), self._y, WIDE)
                return self._chosen(self._run(noise, 20, seed, entropy=entropy))
            if len({frozenset(call.rows) for call in _scorer_calls(self._base())}) > 1:
                trace = self._run(self._data, seed=seed, entropy=entropy)
                return frozenset(self._behind(trace).rows)
            first = self._peek(self._data, entropy, k=PLANTED, seed=seed)
            return frozenset(first.rows if first else ())

        zero, one, large = split(0), split(1), split(420)  # a multiple of 2 to 7, and of 10
        if zero == one == large:
            self._training()  # scoring on all rows is the real mistake
            raise Finding("seed.ignored", name=self.name, **self._shown({"seed": 0}, {"seed": 1}))
        if one != split(1, entropy=1):
            raise Finding("seed.unrepeatable", name=self.name, **self._shown({"seed": 1}))
        if zero != split(0, entropy=1) or len({zero, one, large}) < 3:
            raise Finding("seed.partly", name=self.name, **self._shown({"seed": 0}))

    def require_split(self):
        self.require_isolation()
        low, high = self._params["training_share"]
        sizes = [(len(self._behind(t).rows), len(t.y)) for t in (self._base(), self._close_race())]
        if np.array_equal(np.sort(_scorer_calls(self._base())[0].rows), self._training().rows):
            tall = _nonlinear(
                generator(108), datasets.labels(generator(109), TALL), PLANTED, COLUMNS
            )
            sizes += (
                [(len(first.rows), TALL)]
                if (first := self._peek(tall, k=PLANTED, seed=SEED))
                else []
            )
        for drawn, n in sizes:
            if not low * n - 1 <= drawn <= high * n + 1:
                shares = {"low": low, "high": high, "found": drawn / n}
                percents = {key: 100.0 * share for key, share in shares.items()}
                raise Finding("split.training_share", name=self.name, **percents)

    @once
    def require_isolation(self):
        drawn = self._training().events[0].known_rows
        if len(set(drawn)) < len(drawn):  # perhaps copies of held-out rows, so nothing is proved
            raise Finding("split.repeats", name=self.name)
        self._isolate(self._base())
        self._isolate(self._run(_nonlinear(generator(106), self._y[:120], 0, 20), k=2))
        if self._base().record.fits(
            "model"
        ):  # a model may choose among rankings, and on noise these differ
            self._isolate(self._run(datasets.pure_noise(generator(110), self._y, 14), k=5))
        if self._filters_columns():
            self._isolate(self._wide())
        try:
            gappy = self._run(datasets.with_gaps(generator(104), self._data))
        except Finding:  # refusing missing values costs nothing
            return
        self._isolate(gappy)

    def _wide_data(self):
        return _nonlinear(generator(105), self._y, PLANTED, WIDE)

    @once
    def _filters_columns(self):
        first = self._peek(self._wide_data(), k=PLANTED, seed=SEED)
        return first is not None and 1 < first.width < WIDE

    @once
    def _wide(self):
        return self._run(self._wide_data())

    def _isolate(self, base):
        ranking, chosen = self._behind(base), self._chosen(base)
        held_out = np.setdiff1d(np.arange(len(base.y)), ranking.rows)
        if not len(held_out):
            raise self._all_rows(ranking)

        def is_same(other):
            now = frozenset(item.number for item in trace_of(other).value.items)
            return now == chosen or (ranking.puts_first(now) and ranking.puts_first(chosen))

        experiment = self._tracer.experiment(base)
        functions.leave_unused(
            experiment, UnusedRowsClaim(base.record, held_out, is_same, ranking.events[0])
        )
        if experiment.verdict.doubt == "unrepeatable":
            self.require_seed()
        require_clean(experiment.verdict, self.name)

    def require_mutual_information(self):
        self.require_isolation()
        ranking, planted = self._training(), frozenset(self._data.planted.tolist())
        is_scored_best = ranking.puts_first(planted) and np.ptp(ranking.scores) > 0.1
        if not is_scored_best and self._chosen(self._base()) != planted:
            raise Finding("selection.misses_signal", name=self.name)
        if self._filters_columns() and np.isnan(self._behind(self._wide()).scores).any():
            raise Finding("selection.prefiltered", name=self.name)

    def require_best_columns(self):
        self.require_mutual_information()
        for trace in (self._base(), self._close_race()):
            ranking, chosen = self._behind(trace), self._chosen(trace)
            if chosen and not ranking.puts_first(chosen):  # none at all is a matter of count
                key = "selection.worst" if ranking.puts_first(chosen, -1) else "selection.not_best"
                raise Finding(key, name=self.name, **self._shown(trace.call.kwargs))
