"""Wraps ("taps") library functions and methods, so that a listener can intercept their calls.

With no listener the wrappers only call through. A name that a library version lacks is skipped.
"""

import importlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, feature_selection, model_selection
from sklearn.base import BaseEstimator

# An estimator's method → the listener's method that handles it.
METHODS = dict.fromkeys(("fit", "partial_fit", "fit_transform", "fit_resample"), "fit")
METHODS |= dict.fromkeys(("decision_function", "predict_proba", "predict_log_proba"), "score")
METHODS |= {"predict": "decide", "transform": "transform"}
FUNCTIONS: list[tuple[Any, str, str]] = [
    (model_selection, "train_test_split", "hold_out"),
    (feature_selection, "mutual_info_classif", "rank"),
    (feature_selection, "mutual_info_regression", "rank"),
    (pd, "get_dummies", "encode"),
    (pd, "factorize", "encode"),
    *((np, name, "load") for name in ("load", "loadtxt", "genfromtxt")),
    *((pd, name, "load") for name in dir(pd) if name.startswith("read_")),
    *((datasets, n, "load") for n in dir(datasets) if n.startswith(("load_", "make_", "fetch_"))),
]
# Imported before the fork, since students' code often imports them.
USUAL_MODULES = (
    "calibration", "compose", "decomposition", "discriminant_analysis", "ensemble", "impute",
    "linear_model", "naive_bayes", "neighbors", "pipeline", "preprocessing", "svm", "tree",
)  # fmt: skip

Original = Callable[..., Any]

_listener: Any = None
_tapped: set[type] = set()


@contextmanager
def listening(listener: Any) -> Iterator[None]:
    """Each tapped call goes to `listener.METHOD(original, *args, **kwargs)`."""
    global _listener
    install()
    before, _listener = _listener, listener
    try:
        yield
    finally:
        _listener = before


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], at: int, *names: str) -> Any:
    return args[at] if len(args) > at else next((kwargs[n] for n in names if n in kwargs), None)


def _tap(original: Original, method: str) -> Any:
    @wraps(original)
    def tapped(*args: Any, **kwargs: Any) -> Any:
        if _listener is None:
            return original(*args, **kwargs)
        return getattr(_listener, method)(original, *args, **kwargs)

    return tapped


def _tap_function(module: Any, name: str, method: str) -> None:
    """Tap a function inside its decorator, if any, so that earlier imports are tapped too."""
    function = getattr(module, name)
    inner = getattr(function, "__wrapped__", None)
    for cell in (inner and getattr(function, "__closure__", None)) or ():
        if cell.cell_contents is inner:
            cell.cell_contents = _tap(inner, method)
            return
    setattr(module, name, _tap(function, method))


def _tap_class(kind: type, methods: dict[str, str]) -> None:
    """Tap the methods of a class and its bases, except for classes that the student defined."""
    for base in set(kind.__mro__) - _tapped:
        _tapped.add(base)
        for name in methods.keys() & vars(base).keys() if base.__module__ != "__main__" else ():
            member = vars(base)[name]
            if inspect.isfunction(member):
                setattr(base, name, _tap(member, methods[name]))
            elif inspect.isfunction(getattr(member, "fn", None)):  # under `available_if`
                member.fn = _tap(member.fn, methods[name])


@cache
def install() -> None:
    estimators, inherited = [BaseEstimator], BaseEstimator.__init_subclass__.__func__
    for estimator in estimators:
        estimators.extend(estimator.__subclasses__())
        _tap_class(estimator, METHODS)

    def on_new_estimator(kind: type, /, **options: Any) -> None:
        inherited(kind, **options)
        _tap_class(kind, METHODS)

    BaseEstimator.__init_subclass__ = classmethod(on_new_estimator)
    for splitter in list(vars(model_selection).values()):
        if inspect.isclass(splitter) and hasattr(splitter, "get_n_splits"):
            _tap_class(splitter, {"split": "split"})
    for module, name, method in FUNCTIONS:
        with suppress(AttributeError, ImportError):
            _tap_function(module, name, method)


def load_usual_modules() -> None:
    for name in USUAL_MODULES:
        importlib.import_module(f"sklearn.{name}")
