"""Reduces a student's object to a size-bounded `Value`."""

from collections.abc import Mapping, MappingView, Sequence, Set
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from autograder.probes.records import Value, ValueKind

# How many items are kept of one collection, and of nested ones: far more than any answer has.
MAX_ITEMS, MAX_NESTED_ITEMS = 2000, 60_000
MAX_DEPTH = 2
MAX_TEXT = 200


def plain(thing: Any, depth: int = 0, room: int = MAX_ITEMS) -> Value:
    if type(thing).__module__.startswith("pandas") and hasattr(thing, "to_numpy"):
        thing = thing.to_numpy()
    if isinstance(thing, np.ndarray) and thing.ndim == 0:
        thing = thing.item()

    if thing is ...:
        return Value("placeholder")
    if thing is None:
        return Value("none")
    if isinstance(thing, bool | np.bool_):
        return Value("truth", float(thing))
    if isinstance(thing, Real | Decimal):
        try:
            return Value("integer" if isinstance(thing, Integral) else "real", float(thing))
        except (OverflowError, ValueError):
            return Value("other")
    if isinstance(thing, str):
        return Value("text", text=thing[:MAX_TEXT].encode(errors="replace").decode())
    if callable(thing):
        return Value("function")

    kind: ValueKind
    if isinstance(thing, Mapping):
        kind, thing = "mapping", thing.values()
    elif isinstance(thing, Sequence | np.ndarray | MappingView):
        kind = "sequence"
    elif isinstance(thing, Set):
        kind = "set"
    else:
        return Value("other")
    if depth == MAX_DEPTH:
        return Value("other")
    items = list(islice(thing, room))
    room = min(MAX_ITEMS, MAX_NESTED_ITEMS // max(1, len(items)))
    return Value(kind, items=tuple(plain(item, depth + 1, room) for item in items))
