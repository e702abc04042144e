"""An estimator's role and learned state, read from library classes and not the student's names."""

import inspect
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from autograder.leaks import tables
from autograder.leaks.records import Numbers, as_numbers

# Roles, by the name of a library's base class or subpackage.
ROLES = {
    "Pipeline": "pipeline", "SelectorMixin": "selector", "SelectKBest": "k_best",
    "impute": "imputer", "OneToOneFeatureMixin": "scaler", "model_selection": "search",
    "SamplerMixin": "sampler",
    "ClassifierMixin": "classifier", "RegressorMixin": "regressor",
    "LogisticRegression": "logistic", "LogisticRegressionCV": "logistic",
    "LabelEncoder": "encoder", "LabelBinarizer": "encoder",
    "OrdinalEncoder": "encoder", "OneHotEncoder": "encoder",
    # A "holder" wraps estimators that the student chose, so fits inside it are recorded. Fits
    # inside any other estimator are not.
    **dict.fromkeys(("pipeline", "compose", "calibration", "multiclass", "multioutput"), "holder"),
    "feature_selection": "holder",
}  # fmt: skip


def name_of(estimator: object) -> str:
    return next(base.__name__ for base in type(estimator).__mro__ if base.__module__ != "__main__")


def roles_of(estimator: Any) -> list[str]:
    return _roles(estimator.__class__)


@cache
def _roles(kind: type) -> list[str]:
    bases = [base for base in kind.__mro__ if base.__module__ != "__main__"]
    names = [name for base in bases for name in (base.__name__, *base.__module__.split(".")[1:])]
    roles = {ROLES[name] for name in names if name in ROLES}
    roles |= {"holder"} if "search" in roles else set()
    return sorted(roles | ({"model"} if roles & {"classifier", "regressor"} else set()))


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def settings_of(estimator: Any) -> tuple[int, dict[str, str]]:
    """A hash of the non-default parameters, and the plain ones among them as text."""
    defaults, state = _defaults(estimator.__class__), vars(estimator)
    names = estimator.get_params(deep=False) if "kwargs" in defaults else defaults
    given = {n: state[n] for n in names if n in state and state[n] is not defaults.get(n)}
    plain = {n: str(x)[:20] for n, x in given.items() if isinstance(x, str | int | float | None)}
    return tables.digest(given, depth=3), plain


def learned_by(estimator: Any) -> Numbers:
    """A linear model's weights, and the best iteration of one that stops early."""
    state, found = vars(estimator), [as_numbers()]
    with suppress(Exception):
        found = [as_numbers(state["coef_"]), as_numbers(state["intercept_"])]
    with suppress(Exception):
        found.append(as_numbers(estimator.best_iteration))
    learned = np.concatenate(found)
    return learned if len(learned) < 2000 else tables.sketch(learned)


def in_numbers(estimator: Any, labels: Any) -> Numbers:
    """Labels as numbers: a class becomes its index. Of several targets, the first is used."""
    column = np.asarray(labels).reshape(len(labels), -1)[:, 0]
    if "regressor" in roles_of(estimator):
        return as_numbers(column)
    return as_numbers(np.searchsorted(getattr(estimator, "classes_", np.unique(column)), column))
