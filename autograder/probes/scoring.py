"""Works out which model, rows and metric are behind the number that a function returned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from autograder.probes.lineage import Matrix, Rows
from autograder.probes.records import Event
from autograder.probes.student import agrees
from autograder.probes.trace import Trace, known_rows

# An AUC from rounded probabilities or a grid of thresholds is still the AUC.
APPROXIMATION = 0.002


def roc_auc(y: Rows, scores: Matrix) -> float:
    negatives, positives = np.sort(scores[y == 0]), scores[y == 1]
    if not len(negatives) or not len(positives):
        return float("nan")
    below = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(below.sum() / (2 * len(negatives) * len(positives)))


def _are_probabilities(scores: Matrix) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _decisions(scores: Matrix) -> Matrix:
    return (scores > (0.5 if _are_probabilities(scores) else 0)).astype(float)


# What else students return in place of the AUC.
MISTAKEN_METRICS: dict[str, Callable[[Rows, Matrix], float]] = {
    "inverted": lambda y, scores: 1 - roc_auc(y, scores),
    "hard_labels": lambda y, scores: roc_auc(y, _decisions(scores)),
    "accuracy": lambda y, scores: float(np.mean(y == _decisions(scores))),
    "rounded": lambda y, scores: round(roc_auc(y, scores), 2),
}


@dataclass(frozen=True)
class Scoring:
    """One model's scores for one set of rows."""

    model: Event
    rows: Rows
    scores: Matrix

    def has_model_of(self, other: "Scoring") -> bool:
        return _same(self.model.learned, other.model.learned) and _same(
            self.model.signature, other.model.signature
        )

    def scores_like(self, other: "Scoring", rows: Rows) -> bool:
        """Whether both score the same rows, and give these among them the same scores."""
        among = np.isin(self.rows, rows)
        return np.array_equal(self.rows, other.rows) and _same(
            self.scores[among], other.scores[among]
        )


def _same(one: list[float] | Matrix, other: list[float] | Matrix) -> bool:
    """To within the rounding of 32-bit floats."""
    return len(one) == len(other) and np.allclose(one, other, rtol=1e-5, atol=1e-5, equal_nan=True)


@dataclass(frozen=True)
class Explanation:
    """`metric` is `auc`, a mistaken metric, `percent`, `averaged` or `unknown`."""

    metric: str
    scorings: list[Scoring]


def _scoring(trace: Trace, model: Event, rows: Rows, scores: Matrix) -> Scoring:
    """In the order of the rows, and for class 1 even if the student gave the classes new names."""
    if model.positives == (trace.data.y[model.rows] == 0).tolist():
        scores = _are_probabilities(scores) - scores
    order = np.argsort(rows, kind="stable")
    return Scoring(model, rows[order], scores[order])


def observed(trace: Trace) -> list[Scoring]:
    """Each prediction; and each model's predictions on new rows, however they were batched."""
    by_model: dict[int, list[Event]] = {}
    for event in trace.events:
        if event.action == "predict" and event.owner is not None and event.scores:
            by_model.setdefault(event.owner, []).append(event)
    scorings = []
    for owner, events in by_model.items():
        model, events = trace.events[owner], [e for e in events if min(e.rows) >= 0]
        scorings += [_scoring(trace, model, np.array(e.rows), np.array(e.scores)) for e in events]
        seen = set(model.rows)
        new = {r: s for e in events for r, s in zip(e.rows, e.scores, strict=True) if r not in seen}
        if new and not any(len(e.rows) == len(new) and new.keys() == set(e.rows) for e in events):
            scorings.append(
                _scoring(trace, model, np.array(list(new)), np.array(list(new.values())))
            )
    return scorings


def inferred(trace: Trace) -> Iterator[Scoring]:
    """For scores worked out by hand: each linear model, carried over to the rows it did not see."""
    design = np.column_stack([trace.data.X, np.ones(len(trace.data.y))])
    if not np.isfinite(design).all():
        return
    for model in trace.fits("classifier")[-30:]:
        rows = known_rows(model)
        unseen = np.setdiff1d(np.arange(len(design)), rows)
        if len(rows) == len(model.scores) > 0 and np.isfinite(model.scores).all():
            weights = np.linalg.lstsq(design[rows], np.array(model.scores))[0]
            if len(unseen) and np.allclose(design[rows] @ weights, model.scores, atol=1e-4):
                yield _scoring(trace, model, unseen, design[unseen] @ weights)


def treats_test_rows_alike(trace: Trace, scoring: Scoring) -> bool:
    """False if the test rows reach a linear model in another order of columns, or another scale."""
    model = scoring.model
    expected = next((s for s in inferred(trace) if s.model is model), None)
    is_determined = len(set(model.rows)) > trace.data.X.shape[1] + 10
    if not expected or not is_determined or not np.isin(scoring.rows, expected.rows).all():
        return True
    scores = expected.scores[np.searchsorted(expected.rows, scoring.rows)]
    forms = scores, expit(scores), log_expit(scores)
    # Clipping may honestly move some of the rows.
    return any(np.isclose(scoring.scores, form, atol=1e-3).mean() > 0.25 for form in forms)


def explain(trace: Trace) -> Explanation:
    returned, y = trace.value.first_number, trace.data.y
    scorings = observed(trace)
    if returned is None:
        return Explanation("unknown", scorings[-1:])
    if exact := [s for s in scorings if agrees(returned, roc_auc(y[s.rows], s.scores))]:
        return Explanation("auc", exact)

    predicted = [roc_auc(y[s.rows], s.scores) for s in scorings]
    if len(set(predicted)) > 1 and agrees(returned, float(np.mean(predicted))):
        return Explanation("averaged", scorings)
    scorings = [*inferred(trace), *scorings]
    metrics = {"auc": roc_auc, **MISTAKEN_METRICS}
    for metric, measure in metrics.items():
        if fitting := [s for s in scorings if agrees(returned, measure(y[s.rows], s.scores))]:
            return Explanation(metric, fitting)
    for metric, scale in (("auc", 1), ("percent", 100)):
        errors = [abs(returned / scale - roc_auc(y[s.rows], s.scores)) for s in scorings]
        if near := [s for s, e in zip(scorings, errors, strict=True) if e <= APPROXIMATION]:
            return Explanation(metric, near)
    return Explanation("unknown", scorings[-1:])
