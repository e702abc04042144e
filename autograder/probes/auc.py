"""Works out which model, rows and metric are behind an AUC that a function returned."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from autograder.leaks.records import Event, Numbers, Rows
from autograder.leaks.scorings import Scoring, roc_auc, scorings
from autograder.probes.student import agrees
from autograder.probes.trace import Trace

# An AUC from rounded probabilities or a grid of thresholds is still the AUC.
APPROXIMATION = 0.002


def _are_probabilities(scores: Numbers) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _decisions(scores: Numbers) -> Numbers:
    return (scores > (0.5 if _are_probabilities(scores) else 0)).astype(float)


# The AUC, and what students return in its place.
METRICS: dict[str, Callable[[Numbers, Numbers], float]] = {
    "auc": roc_auc,
    "inverted": lambda y, scores: 1 - roc_auc(y, scores),
    "hard_labels": lambda y, scores: roc_auc(y, _decisions(scores)),
    "accuracy": lambda y, scores: float(np.mean(y == _decisions(scores))),
    "rounded": lambda y, scores: round(roc_auc(y, scores), 2),
}


class Derivation(NamedTuple):
    metric: str  # one of `METRICS`, "percent" or "averaged"; empty if nothing fits
    scorings: list[Scoring]


def _in_our_terms(trace: Trace, scoring: Scoring) -> Scoring:
    """The scoring with the test's labels, and scores for class 1 even if classes were swapped."""
    model = scoring.model
    scores = np.where(np.isnan(scoring.scores), scoring.decided, scoring.scores)
    if np.array_equal(model.labels, 1 - trace.y[model.rows]):
        scores = _are_probabilities(scores) - scores
    return replace(scoring, scores=scores, labels=trace.y[scoring.rows].astype(float))


def observed(trace: Trace, rows: Rows | None = None) -> list[Scoring]:
    """The predictions that were recorded. With `rows`, only those that cover all these rows."""
    found = scorings(trace.record)
    if rows is not None:
        found = [s.only(np.isin(s.rows, rows)) for s in found]
        found = [s for s in found if np.array_equal(s.rows, rows)]
    return [_in_our_terms(trace, scoring) for scoring in found]


def carried_over(trace: Trace, model: Event, rows: Rows | None = None) -> Scoring | None:
    """Compute a linear model's scores for these rows, by default those it was not fitted on."""
    design, trained = np.column_stack([trace.X, np.ones(len(trace.y))]), model.known_rows
    rows = np.setdiff1d(np.arange(len(design)), trained) if rows is None else rows
    is_linear = len(trained) == len(model.scores) > 0 and np.isfinite(model.scores).all()
    if not (is_linear and len(rows) and np.isfinite(design).all()):
        return None
    weights = np.linalg.lstsq(design[trained], model.scores)[0]
    if not np.allclose(design[trained] @ weights, model.scores, atol=1e-4):
        return None
    scores = design[rows] @ weights
    return _in_our_terms(
        trace, Scoring(model, model, rows, scores, scores, scores, 1.0 * (scores > 0))
    )


def inferred(trace: Trace, rows: Rows | None = None) -> Iterator[Scoring]:
    """The scores that a student would get by hand from a model's coefficients."""
    models = trace.record.fits("classifier")
    largest = sorted(models, key=lambda model: len(model.rows))[-30:]
    return filter(None, (carried_over(trace, model, rows) for model in largest))


def treats_test_rows_alike(trace: Trace, scoring: Scoring) -> bool:
    """False if the test rows reach a linear model in another order of columns, or another scale."""
    expected = carried_over(trace, scoring.model, scoring.rows)
    if not expected or len(set(scoring.model.rows)) <= trace.X.shape[1] + 10:
        return True
    forms = expected.scores, expit(expected.scores), log_expit(expected.scores)
    # Clipping may honestly move some of the rows.
    return any(np.isclose(scoring.scores, form, atol=1e-3).mean() > 0.25 for form in forms)


def explain(trace: Trace, returned: float | None, rows: Rows | None = None) -> Derivation:
    found = observed(trace, rows)
    aucs = [roc_auc(s.labels, s.scores) for s in found]
    if returned is None:
        return Derivation("", found)
    if exact := [s for s, auc in zip(found, aucs, strict=True) if agrees(returned, auc)]:
        return Derivation("auc", exact)
    if rows is None and len(set(aucs)) > 1 and agrees(returned, float(np.mean(aucs))):
        return Derivation("averaged", found)
    for among in (found, worked_out := list(inferred(trace, rows))):
        for metric, measure in METRICS.items():
            if fitting := [s for s in among if agrees(returned, measure(s.labels, s.scores))]:
                return Derivation(metric, fitting)
    for (metric, scale), among in product((("auc", 1), ("percent", 100)), (found, worked_out)):
        errors = [abs(returned / scale - roc_auc(s.labels, s.scores)) for s in among]
        if near := [s for s, error in zip(among, errors, strict=True) if error <= APPROXIMATION]:
            return Derivation(metric, near)
    return Derivation("", found or worked_out)
