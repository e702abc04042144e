"""Records what student code hands to scikit-learn. Every call goes through unchanged."""

import importlib
import inspect
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from itertools import compress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import _mutual_info

from autograder.probes.lineage import Lineage, Matrix, as_matrix
from autograder.probes.places import first_place
from autograder.probes.records import Call, Event

# Loaded first, so that an import inside the student's function brings no unwatched class.
WATCHED_MODULES = (
    "calibration", "compose", "decomposition", "discriminant_analysis", "ensemble",
    "feature_selection", "impute", "linear_model", "model_selection", "naive_bayes",
    "neighbors", "pipeline", "preprocessing", "svm", "tree",
)  # fmt: skip

# An estimator's roles follow from its base classes, never from a name that the student chose.
ROLES = {
    "Pipeline": "pipeline",
    "SelectorMixin": "selector",
    "SelectKBest": "k_best",
    "_BaseImputer": "imputer",
    "OneToOneFeatureMixin": "scaler",
    "BaseSearchCV": "search",
    "ClassifierMixin": "classifier",
    "LogisticRegression": "logistic",
    "LogisticRegressionCV": "logistic",
    "BaseForest": "opaque",
    "BaseGradientBoosting": "opaque",
}
MAX_EVENTS = 5000


class _Stop(BaseException):
    """Ends a call that has shown what the test wanted to see."""


def _roles(kind: type) -> list[str]:
    bases = [base.__name__ for base in kind.__mro__ if base.__module__.startswith("sklearn")]
    return [ROLES[base] for base in bases if base in ROLES]


@cache
def _weights(width: int) -> Matrix:
    return np.asarray(2 + np.cos(np.arange(width) * 2.4))


class Recorder:
    def __init__(self, call: Call, namespace: dict[str, Any]) -> None:
        self.events: list[Event] = []
        self.stopped = False
        self._call, self._namespace = call, namespace
        data = as_matrix(call.args[0])
        self._lineage = Lineage(np.empty((0, 1)) if data is None else data)
        self._last_fit: dict[int, tuple[Any, int]] = {}
        self._open: dict[int, list[tuple[Any, int]]] = {}  # by thread: estimator, event index

    def _stack(self) -> list[tuple[Any, int]]:
        return self._open.setdefault(threading.get_ident(), [])

    def _begin(self, action: Any, kind: type, data: Any, matrix: Matrix) -> Event:
        fits = [index for _, index in self._stack() if self.events[index].action == "fit"]
        own = next((base for base in kind.__mro__ if base.__module__.startswith("sklearn")), kind)
        event = Event(
            action,
            own.__name__,
            _roles(kind),
            first_place(traceback.walk_stack(sys._getframe()), self._namespace),
            parent=fits[-1] if fits else None,
            rows=self._lineage.rows(data, matrix).tolist(),
            width=matrix.shape[1],
            signature=(np.where(np.isnan(matrix), 0, matrix) @ _weights(matrix.shape[1])).tolist(),
        )
        if self._call.matrices and (action == "mutual_info" or "classifier" in event.roles):
            event.matrix = matrix.tolist()
        self.events.append(event)
        return event

    def _is_inner_detail(self, estimator: Any) -> bool:
        inside = (o is estimator or "opaque" in _roles(type(o)) for o, _ in self._stack())
        return any(inside) or len(self.events) >= MAX_EVENTS

    def _run(self, estimator: Any, proceed: Callable[[], Any]) -> Any:
        self._stack().append((estimator, len(self.events) - 1))
        try:
            return proceed()
        finally:
            self._stack().pop()

    def fit(self, estimator: Any, data: Any, matrix: Matrix, proceed: partial[Any]) -> Any:
        if self._is_inner_detail(estimator):
            return proceed()
        event = self._begin("fit", type(estimator), data, matrix)
        self._last_fit[id(estimator)] = estimator, len(self.events) - 1
        result = self._run(estimator, proceed)
        event.learned = _learned(estimator)
        if len(event.learned) == event.width + 1:
            event.scores = (matrix @ event.learned[:-1] + event.learned[-1]).tolist()
        if "classifier" in event.roles:
            labels = proceed.args[2] if len(proceed.args) > 2 else proceed.keywords.get("y")
            event.positives = (np.asarray(labels).ravel() == estimator.classes_[-1]).tolist()
        if "selector" in event.roles:
            event.kept = int(estimator.get_support().sum())
            scorer = getattr(estimator, "score_func", None)
            if getattr(scorer, "__module__", "").startswith("sklearn"):
                event.scorer = getattr(scorer, "__name__", "")
        if result is not estimator:
            self._lineage.derive(result, np.array(event.rows))
        elif (weights := proceed.keywords.get("sample_weight")) is not None:
            _keep_rows(event, np.broadcast_to(weights, len(matrix)) != 0)
        return result

    def transform(
        self, estimator: Any, data: Any, matrix: Matrix, proceed: Callable[[], Any]
    ) -> Any:
        if self._is_inner_detail(estimator):
            return proceed()
        rows = self._lineage.rows(data, matrix)
        result = proceed()
        self._lineage.derive(result, rows)
        return result

    def predict(self, estimator: Any, data: Any, matrix: Matrix, proceed: Callable[[], Any]) -> Any:
        if self._is_inner_detail(estimator) or "classifier" not in _roles(type(estimator)):
            return proceed()
        event = self._begin("predict", type(estimator), data, matrix)
        result = self._run(estimator, proceed)
        event.scores = np.asarray(result, float).reshape(len(matrix), -1)[:, -1].tolist()
        if id(estimator) in self._last_fit:
            event.owner = self._last_fit[id(estimator)][1]
        elif learned := _learned(estimator):  # a copy of a model fitted here
            alike = (i for i, earlier in enumerate(self.events) if earlier.learned == learned)
            twins = (i for i in alike if "classifier" in self.events[i].roles)
            event.owner = next(twins, None)
        return result

    def mutual_info(
        self, target_is_class: bool, data: Any, matrix: Matrix, proceed: Callable[[], Any]
    ) -> Any:
        event = self._begin("mutual_info", object, data, matrix)
        event.step = "mutual_info_classif" if target_is_class else "mutual_info_regression"
        if self._call.stop_at_scorer:
            self.stopped = True
            raise _Stop
        with _recording(None):  # its nearest-neighbour fits are not the student's
            result = proceed()
        event.scores = np.asarray(result, float).tolist()
        return result


def _keep_rows(event: Event, kept: Any) -> None:
    """A row of weight zero is not learned from."""
    for field in ("rows", "signature", "scores", "positives", "matrix"):
        setattr(event, field, list(compress(getattr(event, field), kept)))


def _learned(estimator: Any) -> list[float]:
    state = vars(estimator)
    if "coef_" not in state or "intercept_" not in state:
        return []
    return [float(number) for number in np.append(state["coef_"], state["intercept_"])]


_recorder: Recorder | None = None


@contextmanager
def _recording(recorder: Recorder | None) -> Iterator[None]:
    global _recorder
    before, _recorder = _recorder, recorder
    try:
        yield
    finally:
        _recorder = before


def _wrap(original: Callable[..., Any], report: Callable[..., Any], data_at: int) -> Any:
    @wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        if _recorder is None:
            return original(*args, **kwargs)
        data = args[data_at] if len(args) > data_at else kwargs.get("X")
        matrix = as_matrix(data)
        if matrix is None:
            return original(*args, **kwargs)
        subject = args[0] if data_at else kwargs.get("discrete_target", False)
        return report(_recorder, subject, data, matrix, partial(original, *args, **kwargs))

    return watched


METHODS = {
    "fit": Recorder.fit,
    "fit_transform": Recorder.fit,
    "transform": Recorder.transform,
    "decision_function": Recorder.predict,
    "predict_proba": Recorder.predict,
    "predict_log_proba": Recorder.predict,
}


@cache
def install() -> None:
    """Put a switched-off tap on scikit-learn's estimators and its mutual information."""
    for module in WATCHED_MODULES:
        importlib.import_module(f"sklearn.{module}")
    estimators = [BaseEstimator]
    for estimator in estimators:
        estimators.extend(estimator.__subclasses__())
    for kind in {base for estimator in estimators for base in estimator.__mro__}:
        for name, report in METHODS.items():
            if kind.__module__.startswith("sklearn") and inspect.isfunction(vars(kind).get(name)):
                setattr(kind, name, _wrap(vars(kind)[name], report, data_at=1))
    # Every spelling of `mutual_info_classif`, however it was imported, comes through here.
    _mutual_info._estimate_mi = _wrap(_mutual_info._estimate_mi, Recorder.mutual_info, data_at=0)


@contextmanager
def watching(call: Call, namespace: dict[str, Any]) -> Iterator[Recorder]:
    install()
    recorder = Recorder(call, namespace)
    with _recording(recorder):
        yield recorder
