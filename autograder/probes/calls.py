"""Calls of a student's function, written out for the feedback."""

from typing import Any

import numpy as np

from autograder.probes.records import Call
from autograder.probes.values import Value

MAX_ITEMS, MAX_TEXT = 10, 20  # so that student code cannot print a test's data through its result
DATA_NAMES = ("X", "y")


def written(value: Value, depth: int = 2) -> str:
    """The value as short text, or "" if it is not plain data."""
    if value.kind in ("truth", "integer"):
        return str(bool(value.number) if value.kind == "truth" else int(value.number))
    if value.kind == "real":
        return repr(float(f"{value.number:.6g}"))
    if value.kind == "text":
        return repr(value.text[:MAX_TEXT] + "…" * (len(value.text) > MAX_TEXT))
    if not value.is_collection or not depth:
        return "None" if value.kind == "none" else ""
    if value.kind == "set" and not value.items:
        return "set()"
    items = sorted(value.items, key=lambda x: x.number) if value.kind == "set" else value.items
    shown = [written(item, depth - 1) or "…" for item in items[:MAX_ITEMS]]
    brackets = "{}" if value.kind == "set" else "()" if isinstance(value.real, tuple) else "[]"
    return brackets[0] + ", ".join(shown + ["…"] * (len(items) > MAX_ITEMS)) + brackets[1]


def _argument(given: Any, name: str) -> str:
    return name if isinstance(given, np.ndarray) else written(Value(given)) or name


def share_data(one: Call, other: Call) -> bool:
    return all(map(np.array_equal, one.args, other.args))


def described(call: Call, returned: Value | None) -> dict[str, str]:
    """The call as text, with a table's name and size. `returned` is None if it did not end."""
    names = (*DATA_NAMES, *["…"] * len(call.args))
    arguments = [_argument(given, name) for given, name in zip(call.args, names, strict=False)]
    arguments += [f"{name}={_argument(given, name)}" for name, given in call.kwargs.items()]
    shape = getattr(call.args[0], "shape", ()) if call.args else ()
    return {
        "call": f"{call.name}({', '.join(arguments)})",
        "size": " × ".join(map(str, shape)),
        "returned": written(returned) if returned is not None else "",
    }
