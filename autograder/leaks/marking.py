"""Identifies rows by experiment, where the code's transformations have made them unrecognisable."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.leaks.records import UNKNOWN, Edit, Event, Numbers, Record, Trial, alike, as_rows


def has_unknown_rows(event: Event) -> bool:
    """Whether its rows need identifying: any of a prediction's, or all of a fit's.

    A fit may rightly include synthetic rows.
    """
    is_unknown = event.rows == UNKNOWN
    return bool(is_unknown.any() if event.action == "predict" else is_unknown.all())


def _counterpart(event: Event, other: Record) -> Event | None:
    twin = other.events.get(event.number)
    is_alike = twin and (twin.site, twin.step) == (event.site, event.step)
    return twin if twin and is_alike and len(twin.rows) == len(event.rows) else None


def _largest_equal_group(inputs: Numbers) -> Any:
    """A mask of the largest group of equal rows."""
    _, group, sizes = np.unique(inputs.round(8), return_inverse=True, return_counts=True)
    return (group == sizes.argmax()) * (sizes.max() > 1)


def identify(run: Callable[[Trial], Record], record: Record) -> None:
    """Identify the unknown rows of a record, in place.

    Each row gets a binary code, and there is one run for each bit. The rows that have the bit set
    are made identical, and stay so under any preprocessing.
    """
    size = record.sizes[0] if record.sizes else 0
    codes = np.random.default_rng(0).permutation(2 ** size.bit_length())
    read = {e: np.zeros(len(e.rows), int) for e in record.events.values() if has_unknown_rows(e)}
    for bit in range(size.bit_length()):
        marked = Edit("typical", as_rows(np.flatnonzero(codes[:size] >> bit & 1)), record.label)
        rerun = run(Trial((marked,), record.pins, is_marking=True))
        for event in list(read):
            if (repeat := _counterpart(event, rerun)) and len(repeat.inputs) == len(event.rows):
                read[event] |= _largest_equal_group(repeat.inputs) << bit
            else:
                del read[event]
        if not read:
            break
    vars(record).pop("scorings", None)
    for event, code in read.items():
        if code.any() and (rows := np.argsort(codes)[code]).max() < size:
            event.rows = as_rows(rows)


def borrow(base: Record, other: Record, *, is_split_same: bool) -> None:
    """Fill in a rerun's unknown rows from the matching events of the first run."""
    for event in other.events.values():
        if has_unknown_rows(event) and (old := _counterpart(event, base)):
            fits = ((event.rows == UNKNOWN) | (event.rows == old.rows)).all()
            if fits and (is_split_same or alike(event.inputs, old.inputs)):
                event.rows = old.rows
