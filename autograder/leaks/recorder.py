"""Handles the intercepted library calls of one run, and records their rows, inputs and results."""

import random
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from joblib import parallel_config

from autograder.leaks import estimators, tables, taps
from autograder.leaks.lineage import TrackedTable
from autograder.leaks.log import Log
from autograder.leaks.records import Event, Record, Rows, Trial, as_numbers
from autograder.leaks.sources import Sources, local_path
from autograder.leaks.splits import Splitter
from autograder.leaks.tracing import LineTracer
from autograder.leaks.variables import RowFinder

MAX_COPIES = 20  # a prediction on more than this multiple of the data is a plot's grid
ENCODES_FOR_ITSELF = re.compile(r"seaborn|sklearn\.(metrics|model_selection|utils\.class_weight)")


class StopRun(BaseException):
    """Ends a run early, once the trial has seen what it needs."""


def _random_state() -> int:
    _, words, position, *_ = np.random.get_state()
    return hash((int(words[0]), position, random.getstate()[1][::624]))


class Recorder:
    """The listener of `taps`, which calls its public methods in place of the libraries'."""

    def __init__(self, trial: Trial, namespace: dict[str, Any], *, guesses: bool = False) -> None:
        self.log, self._trial, self._namespace = Log(namespace), trial, namespace
        self.record, self.rows = self.log.record, RowFinder(self.log, guesses=guesses)
        self.sources = Sources(self.rows.lineage, trial.edits)
        self._tracer = LineTracer(self.record, namespace, self.rows.table_of, trial.traced)
        self.log.statement_behind = self._tracer.statement_behind
        splitter = Splitter(self.log, self.rows, trial.pins)
        self.split, self.hold_out = splitter.split, splitter.hold_out
        self._fitted: dict[int, tuple[Any, int]] = {}  # by id: the estimator and its last fit
        self.has_loaded = self.has_stopped = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        with taps.listening(self), parallel_config("sequential"), self._tracer.tracing():
            yield

    def finished(self) -> Record:
        return replace(self.log.thinned(), sizes=self.sources.sizes, label=self.sources.label)

    # Estimators

    def _note_inputs(self, event: Event, data: Any, labels: Any, weights: Any) -> None:
        """Record a fit's input, leaving out rows of weight zero and a model's all-zero columns."""
        matrix = tables.as_matrix(data)
        is_weighted = np.ndim(weights) == 1 and len(weights) == len(matrix)
        weights = as_numbers(weights) if is_weighted else np.ones(len(matrix))
        is_used = weights != 0
        event.rows, matrix, labels = event.rows[is_used], matrix[is_used], labels[is_used]
        event.inputs = tables.sketch(tables.row_sums(matrix), np.arcsinh(labels), weights[is_used])
        if self._trial.is_marking:
            event.inputs = tables.row_sums(matrix)
        event.labels, event.label = labels, self.sources.label_column(event.rows, labels)
        if self._trial.matrices and matrix.shape[1] == event.width:
            used = matrix[:, matrix.any(axis=0)] if "model" in event.roles else matrix
            event.matrix, event.width = as_numbers(used).copy(), used.shape[1]
        if len(event.learned) == matrix.shape[1] + 1:
            event.scores = as_numbers(matrix @ event.learned[:-1] + event.learned[-1])

    def fit(self, original: taps.Original, estimator: Any, /, *args: Any, **kwargs: Any) -> Any:
        data, labels = taps.argument(args, kwargs, 0, "X", "y"), taps.argument(args, kwargs, 1, "y")
        roles = estimators.roles_of(estimator)
        if not tables.length(data) or self.log.is_inner_detail(estimator):
            return original(estimator, *args, **kwargs)
        if "encoder" in roles:
            with self.log.inside(estimator):
                result = original(estimator, *args, **kwargs)
            state = vars(estimator)
            self._note_vocabulary(data, [state.get("classes_"), state.get("categories_")])
            return result
        rows = self.rows.table_of(data, labels).rows
        event = self.log.begin("fit", estimators.name_of(estimator), roles, rows)
        event.width, event.random_state = tables.width(data), _random_state()
        event.is_continued = id(estimator) in self._fitted
        self._fitted[id(estimator)] = estimator, event.number
        with self.log.inside(estimator, event.number):
            result = original(estimator, *args, **kwargs)
        self._derive(result, rows)
        with suppress(Exception):  # an unusual estimator is recorded with fewer details
            event.state = tables.digest(estimator) if self._tracer.is_on else 0
            if "selector" in roles:
                event.learned = as_numbers(estimator.get_support(indices=True))
                scorer = getattr(estimator, "score_func", None)
                is_stock = getattr(scorer, "__module__", "").startswith("sklearn")
                event.scorer = scorer.__name__ if scorer and is_stock else ""
            elif "model" in roles:
                event.settings, event.given = estimators.settings_of(estimator)
                event.learned = estimators.learned_by(estimator)
                weights = taps.argument(args, kwargs, 2, "sample_weight")
                self._note_inputs(event, data, estimators.in_numbers(estimator, labels), weights)
        return result

    def _derive(self, result: Any, rows: Rows) -> None:
        if tables.length(result) == len(rows):
            self.rows.lineage.remember(TrackedTable.of(result, rows))

    def transform(
        self, original: taps.Original, estimator: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        data, roles = taps.argument(args, kwargs, 0, "X"), estimators.roles_of(estimator)
        if not tables.length(data) or "encoder" in roles or self.log.is_inner_detail(estimator):
            return original(estimator, *args, **kwargs)
        rows = self.rows.table_of(data).rows
        with self.log.inside(estimator):
            result = original(estimator, *args, **kwargs)
        self._derive(result, rows)
        return result

    def rank(self, original: taps.Original, /, X: Any, y: Any, **kwargs: Any) -> Any:
        """Record mutual information as a fit that learns a score for each column."""
        rows = self.rows.table_of(X, y).rows
        event = self.log.begin("fit", original.__name__, ["ranker"], rows)
        event.width, event.random_state = tables.width(X), _random_state()
        if self._trial.stop_at_scorer:
            self.has_stopped = True
            raise StopRun
        with self.log.inside():
            result = original(X, y, **kwargs)
        with suppress(Exception):
            self._note_inputs(event, X, estimators.in_numbers(None, y), None)
        event.learned = as_numbers(result).copy()
        return result

    def _predict(self, original: taps.Original, estimator: Any, args: Any, kwargs: Any) -> Any:
        """Predict, and return the result with its event: a new one, or the enclosing call's."""
        data, roles = taps.argument(args, kwargs, 0, "X"), estimators.roles_of(estimator)
        is_data = 0 < tables.length(data) <= MAX_COPIES * sum(self.sources.sizes)
        if "model" not in roles or not is_data or self.log.is_inner_detail(estimator):
            around = [self.record.events[n] for o, n in self.log.stack() if o is estimator and n]
            predicting = (event for event in around if event.action == "predict")
            return original(estimator, *args, **kwargs), next(predicting, None)
        rows = self.rows.table_of(data).rows
        event = self.log.begin("predict", estimators.name_of(estimator), roles, rows)
        event.width, event.inputs = tables.width(data), tables.row_sums(tables.as_matrix(data))
        event.decided = event.labels = np.full(len(rows), np.nan)
        event.owner = self._fit_behind(estimator)
        if event.owner is not None and (model := self.record.events[event.owner]).label:
            event.labels = self._labels_of(rows, model)
        with self.log.inside(estimator, event.number):
            return original(estimator, *args, **kwargs), event

    def _fit_behind(self, estimator: Any) -> int | None:
        if id(estimator) in self._fitted:
            return self._fitted[id(estimator)][1]
        with suppress(Exception):  # it may be a copy of a model that was fitted here
            known = estimators.settings_of(estimator)[0], estimators.learned_by(estimator).tolist()
            fits = reversed(self.record.events.items())
            return next(n for n, e in fits if (e.settings, e.learned.tolist()) == known)
        return None

    def _labels_of(self, rows: Rows, model: Event) -> Any:
        """The rows' true labels, encoded as the model's training labels were."""
        given, wanted = (self.sources.values(model.label, r) for r in (model.rows, rows))
        is_known = ~np.isnan(given)
        if np.array_equal(given[is_known], model.labels[is_known]):
            return wanted
        order = np.argsort(given)[: is_known.sum()]
        mapped = np.interp(wanted, given[order], model.labels[order])
        return mapped.round() if "classifier" in model.roles else mapped

    def score(self, original: taps.Original, estimator: Any, /, *args: Any, **kwargs: Any) -> Any:
        result, event = self._predict(original, estimator, args, kwargs)
        with suppress(Exception):
            scores = np.array(result, float).reshape(len(event.rows), -1)
            event.decided = as_numbers(scores.argmax(1) if scores.shape[1] > 1 else scores > 0)
            event.scores = as_numbers(scores[:, -1] if scores.shape[1] <= 2 else ())
        return result

    def decide(self, original: taps.Original, estimator: Any, /, *args: Any, **kwargs: Any) -> Any:
        result, event = self._predict(original, estimator, args, kwargs)
        with suppress(Exception):
            event.decided = estimators.in_numbers(estimator, result).copy()
        return result

    # Sources and categories

    def load(self, original: taps.Original, /, *args: Any, **kwargs: Any) -> Any:
        if self.log.stack() or not self.log.site():
            return original(*args, **kwargs)
        self.has_loaded = True
        with self.log.inside():
            return self.sources.admit_loaded(
                original(*map(local_path, args[:1]), *args[1:], **kwargs)
            )

    def encode(self, original: taps.Original, /, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        categories = result[1] if isinstance(result, tuple) else result.columns
        self._note_vocabulary(taps.argument(args, kwargs, 0, "data", "values"), list(categories))
        return result

    def _note_vocabulary(self, data: Any, categories: list[Any]) -> None:
        """Record the categories that an encoder found, unless a metric or a plot called it."""
        frames = (frame for frame, _ in traceback.walk_stack(None))
        callers = takewhile(lambda frame: frame.f_globals is not self._namespace, frames)
        is_inner = any(ENCODES_FOR_ITSELF.match(f.f_globals.get("__name__", "")) for f in callers)
        if not (is_inner or self.log.is_inner_detail()) and len(self.record.vocabularies) < 1000:
            self.record.vocabularies.append((len(data), tables.digest(repr(_listed(categories)))))


def _listed(thing: Any) -> Any:
    return list(map(_listed, thing)) if isinstance(thing, list | np.ndarray) else thing
