"""Watched calls of a student's function, with every row that scikit-learn saw identified."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from autograder.model.finding import Finding
from autograder.probes.datasets import Data
from autograder.probes.lineage import Matrix, Rows
from autograder.probes.records import Call, Event
from autograder.probes.student import Function
from autograder.probes.values import Value


@dataclass(frozen=True)
class Trace:
    data: Data
    value: Value
    events: list[Event]
    keeps_state: bool

    def fits(self, role: str | None = None) -> list[Event]:
        return [e for e in self.events if e.action == "fit" and role in (None, *e.roles)]

    def ancestors(self, event: Event) -> list[Event]:
        """The fits inside which this event happened, from the innermost out."""
        if event.parent is None:
            return []
        parent = self.events[event.parent]
        return [parent, *self.ancestors(parent)]

    def within(self, outer: Event) -> list[Event]:
        """This fit and every fit inside it."""
        return [e for e in self.fits() if any(a is outer for a in (e, *self.ancestors(e)))]


def known_rows(event: Event) -> Rows:
    rows = np.array(event.rows, dtype=np.intp)
    return rows[rows >= 0]


def source_columns(event: Event, data: Data) -> Rows:
    """The data column behind each column of an event's matrix, or -1 for a mixture."""
    rows = np.array(event.rows)
    known = rows >= 0
    if known.sum() < 10 or not event.matrix:
        return np.full(event.width, -1)

    def standard_ranks(matrix: Matrix) -> Matrix:
        ranks = pd.DataFrame(np.nan_to_num(matrix)).rank().to_numpy()
        ranks = ranks - ranks.mean(axis=0)
        scaled: Matrix = ranks / np.linalg.norm(ranks, axis=0).clip(1e-9)
        return scaled

    seen = standard_ranks(np.array(event.matrix)[known])
    likeness = np.abs(seen.T @ standard_ranks(data.X[rows[known]]))
    return np.where(likeness.max(axis=1) > 0.98, likeness.argmax(axis=1), -1)


def place_of(event: Event) -> dict[str, int] | None:
    return asdict(event.place) if event.place else None


class Tracer:
    """Makes watched calls `function(X, y, **kwargs)`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._earlier: dict[Any, list[Event]] = {}

    def __call__(self, data: Data, kwargs: dict[str, Any], **options: Any) -> Trace:
        call = Call(self.function.name, (data.X, data.y), kwargs, watch=True, **options)
        reply = self.function.send(call)
        if not all(_is_sound(reply.events, i, len(data.y)) for i in range(len(reply.events))):
            raise Finding("run.crash", error="", place=None)
        # A split depends on the labels and the arguments, not on the values in `X`. So rows that
        # cannot be told by their values are those that stood in their place in an earlier call.
        events = reply.events
        split = data.y.tobytes(), tuple(kwargs.items()), call.entropy, len(events)
        if any(map(_is_lost, events)):
            if split not in self._earlier:
                self._earlier[split] = self._mark(call, events)
            for event, earlier in zip(events, self._earlier[split], strict=True):
                rows = np.array(event.rows)
                if _alike(event, earlier) and ((rows < 0) | (rows == earlier.rows)).all():
                    event.rows = earlier.rows
        self._earlier.setdefault(split, events)
        return Trace(data, reply.value, events, reply.keeps_state)

    def _mark(self, call: Call, events: list[Event]) -> list[Event]:
        """Identify rows after the student's own arithmetic has changed their values.

        Each row gets a binary code. In one call for each bit, the rows that have the bit set are
        made identical, and identical rows stay so under any preprocessing.
        """
        X, y = call.args
        typical = np.nanmedian(X, axis=0)
        X = np.where(np.isnan(X), typical, X)
        bits = len(y).bit_length()
        codes = np.random.default_rng(0).permutation(2**bits)
        row_of = np.argsort(codes)
        read = [np.zeros(len(event.rows), dtype=np.intp) for event in events]
        unread = set()
        for bit in range(bits):
            marked = np.where(codes[: len(y), None] >> bit & 1, typical, X)
            try:
                echoes = self.function.send(replace(call, args=(marked, y), matrices=False)).events
            except Finding:
                return events
            for index, event in enumerate(events):
                if index < len(echoes) and _alike(event, echoes[index]):
                    read[index] |= _twins(echoes[index].signature) << bit
                else:
                    unread.add(index)
        return [
            event
            if index in unread or row_of[code].max() >= len(y) or not code.any()
            else replace(event, rows=row_of[code].tolist())
            for index, (event, code) in enumerate(zip(events, read, strict=True))
        ]


def _is_lost(event: Event) -> bool:
    """A fit may hold some synthetic rows, but every row that is scored has a label."""
    return (min if event.action == "predict" else max)(event.rows) < 0


def _twins(signature: list[float]) -> Rows:
    """1 for each row in the largest group of equal rows."""
    values = np.nan_to_num(np.array(signature))
    ordered = np.sort(values)
    tolerance = 1e-9 * (1 + np.abs(ordered))
    sizes = np.searchsorted(ordered, ordered + tolerance, side="right") - np.arange(len(values))
    best = sizes.argmax()
    is_twin = np.abs(values - ordered[best]) <= tolerance[best]
    return np.asarray(is_twin & (sizes[best] > 1), dtype=np.intp)


def _alike(one: Event, other: Event) -> bool:
    return (one.action, one.step, len(one.rows)) == (other.action, other.step, len(other.rows))


def _fits_a_classifier(event: Event) -> bool:
    return event.action == "fit" and "classifier" in event.roles


def _is_sound(events: list[Event], index: int, n: int) -> bool:
    """Student code can reach the recorder, so nothing in an event is taken on trust."""
    event = events[index]
    size = len(event.rows)
    scored = event.width if event.action == "mutual_info" else size
    return (
        size == len(event.signature) > 0
        and bool(re.fullmatch(r"\w{1,40}", event.step))
        and -1 <= min(event.rows) <= max(event.rows) < n
        and all(link is None or 0 <= link < index for link in (event.parent, event.owner))
        and (event.owner is None or _fits_a_classifier(events[event.owner]))
        and len(event.scores) in (0, scored)
        and len(event.matrix) in (0, size)
        and all(len(row) == event.width for row in event.matrix)
        and 0 < event.width < 100_000
    )
