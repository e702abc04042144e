"""Which model predicted which rows, and the usual metrics of those predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.leaks.records import UNKNOWN, Event, Numbers, Record, Rows, alike, as_numbers

BY_ROW = ("rows", "inputs", "labels", "scores", "decided")


@dataclass(frozen=True, eq=False)
class Scoring:
    """One model's predictions, sorted by row."""

    model: Event
    event: Event  # the call that made them
    rows: Rows
    inputs: Numbers
    labels: Numbers
    scores: Numbers  # NaN if only classes were predicted
    decided: Numbers

    @staticmethod
    def of(model: Event, *events: Event) -> "Scoring":
        def joined(name: str) -> Any:
            parts = (
                getattr(e, name) if len(getattr(e, name)) else e.inputs * np.nan for e in events
            )
            return np.concatenate(list(parts))

        whole = Scoring(model, events[0], *map(joined, BY_ROW))
        order = np.argsort(whole.rows, kind="stable")
        return whole.only(order[whole.rows[order] != UNKNOWN])

    def only(self, selection: Any) -> "Scoring":
        return replace(self, **{name: getattr(self, name)[selection] for name in BY_ROW})

    @property
    def is_seen(self) -> Any:
        """A mask of the rows that the model was trained on."""
        return np.isin(self.rows, self.model.rows)

    def inputs_of(self, other: "Scoring", rows: Rows) -> tuple[Numbers, Numbers]:
        """This scoring's inputs and the other's, for those of `rows` that both have."""
        shared, here, there = np.intersect1d(self.rows, other.rows, return_indices=True)
        is_asked = np.isin(shared, rows)
        return self.inputs[here[is_asked]], other.inputs[there[is_asked]]

    def treats_alike(self, other: "Scoring", rows: Rows) -> bool:
        return alike(*self.inputs_of(other, rows))


def scorings(record: Record) -> list[Scoring]:
    """A scoring for each prediction, and one for each model's unseen rows across all batches."""
    if "scorings" not in vars(record):
        vars(record)["scorings"] = _scorings(record)
    return list(vars(record)["scorings"])


def _scorings(record: Record) -> list[Scoring]:
    by_model: dict[int, list[Event]] = {}
    for event in record.of("predict"):
        if event.owner in record.events and len(event.known_rows):
            by_model.setdefault(event.owner, []).append(event)
    found = []
    for owner, events in by_model.items():
        model = record.events[owner]
        found += (single := [Scoring.of(model, event) for event in events])
        whole = Scoring.of(model, *sorted(events, key=lambda event: not len(event.scores)))
        first = np.unique(whole.rows, return_index=True)[1]
        new = whole.only(first[~whole.is_seen[first]])
        if len(new.rows) and not any(np.array_equal(s.rows, new.rows) for s in single):
            found.append(new)
    return sorted(found, key=lambda scoring: scoring.event.number)


def roc_auc(labels: Any, scores: Any) -> float:
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    if not len(negatives) or not len(positives) or np.isnan(scores).any():
        return float("nan")
    below = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(below.sum() / (2 * len(negatives) * len(positives)))


def _f1(labels: Numbers, decided: Numbers) -> Numbers:
    """The F1 score of each class."""
    classes = np.unique(labels)[:, None]
    is_true, is_said = labels == classes, decided == classes
    return as_numbers(2 * (is_true & is_said).sum(1) / (is_true.sum(1) + is_said.sum(1)))


Metric = Callable[[Scoring], Any]
# Higher is always better, so error metrics are negated.
OF_CLASSIFIERS: dict[str, Metric] = {
    "accuracy": lambda s: np.mean(s.labels == s.decided),
    "error": lambda s: -np.mean(s.labels != s.decided),
    "auc": lambda s: roc_auc(s.labels, s.scores),
    "hard_auc": lambda s: roc_auc(s.labels, s.decided),
    "f1": lambda s: _f1(s.labels, s.decided)[-1],
    "recall": lambda s: np.sum(s.labels * s.decided == 1) / np.sum(s.labels == 1),
    "precision": lambda s: np.sum(s.labels * s.decided == 1) / np.sum(s.decided == 1),
    "macro_f1": lambda s: _f1(s.labels, s.decided).mean(),
    "weighted_f1": lambda s: _f1(s.labels, s.decided)[np.unique_inverse(s.labels)[1]].mean(),
}
OF_REGRESSORS: dict[str, Metric] = {
    "r2": lambda s: 1 - np.mean((s.labels - s.decided) ** 2) / np.var(s.labels),
    "mse": lambda s: -np.mean((s.labels - s.decided) ** 2),
    "rmse": lambda s: -np.sqrt(np.mean((s.labels - s.decided) ** 2)),
    "mae": lambda s: -np.mean(np.abs(s.labels - s.decided)),
}


def metrics(scoring: Scoring) -> dict[str, float]:
    usual = OF_CLASSIFIERS if "classifier" in scoring.model.roles else OF_REGRESSORS
    if np.isnan(scoring.labels).any():
        return {}
    with np.errstate(all="ignore"):
        return {name: float(metric(scoring)) for name, metric in usual.items()}


def reads_as(written: str, value: float) -> bool:
    """Whether the text is this value or its percentage, possibly rounded, ignoring the sign."""
    decimals, number = len(written.partition(".")[2]), abs(float(written))
    room = 0.5 * 10**-decimals + 1e-6 * (1 + number)
    return any(abs(number - abs(scale * value)) <= room for scale in (1, 100))
