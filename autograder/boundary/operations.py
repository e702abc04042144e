"""What the owner of an object does when the other side uses its handle."""

import copy
import math
import operator
from collections.abc import Callable, Mapping, MappingView, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = (
    "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor",
    "lshift", "rshift",
)  # fmt: skip

# The special methods that a handle forwards unchanged, if the real object has them.
FORWARDED: dict[str, Callable[..., Any]] = {
    "__call__": operator.call, "__len__": len, "__iter__": iter, "__next__": next,
    "__reversed__": reversed, "__getitem__": operator.getitem, "__setitem__": operator.setitem,
    "__delitem__": operator.delitem, "__bool__": bool, "__int__": int, "__float__": float,
    "__complex__": complex, "__index__": operator.index, "__round__": round, "__abs__": abs,
    "__neg__": operator.neg, "__pos__": operator.pos, "__invert__": operator.invert,
    "__floor__": math.floor, "__ceil__": math.ceil, "__trunc__": math.trunc,
    "__divmod__": divmod, "__bytes__": bytes,
    "__enter__": lambda thing: thing.__enter__(),
    "__exit__": lambda thing, kind, error, _: thing.__exit__(kind, error, None),
    "__fspath__": lambda thing: thing.__fspath__(),
}  # fmt: skip
# The special methods that every handle forwards.
UNIVERSAL: dict[str, Callable[..., Any]] = {
    "__repr__": repr, "__str__": str, "__format__": format, "__dir__": dir, "__setattr__": setattr,
    "__delattr__": delattr, "__copy__": copy.copy,
}  # fmt: skip
BINARY = {name: getattr(operator, f"__{name}__") for name in (*COMPARISONS, *ARITHMETIC)}


def data_form(thing: Any) -> Any:
    """Convert an object to equivalent plain data, or return `NotImplemented`."""
    match thing:
        case str():
            return str.__str__(thing)
        case Integral():
            return int(thing)
        case Real():
            return float(thing)
        case pd.DataFrame() | pd.Series():
            return (pd.DataFrame if thing.ndim == 2 else pd.Series)(thing)
        case Mapping():
            return dict(thing)
        case Set():
            return set(thing)
        case tuple():
            return tuple(thing)
        case Sequence() | MappingView():
            return list(thing)  # type: ignore[arg-type]
    return np.asarray(thing) if hasattr(type(thing), "__array__") else NotImplemented


def for_comparing(thing: Any, method: str, blank: Any) -> tuple[bool, Any] | None:
    """Prepare a comparison that the other side will make, without seeing its value.

    Returns whether the student wrote `method`, and the object as plain data. Returns None if the
    method rejects `blank`, an empty value of the other operand's type.
    """
    try:
        if getattr(type(thing), method)(thing, blank) is NotImplemented:
            return None
    except AttributeError:  # the method assumes an operand of its own class
        return None
    except Exception:
        pass
    owner = next(base for base in type(thing).__mro__ if method in vars(base))
    return owner.__module__ == "__main__", data_form(thing)


OPERATIONS: dict[str, Callable[..., Any]] = {
    **FORWARDED,
    **UNIVERSAL,
    **BINARY,
    **{f"i{name}": getattr(operator, f"__i{name}__") for name in ARITHMETIC},
    "get": getattr,
    "contains": operator.contains,
    "array": np.asarray,
    "deepcopy": copy.deepcopy,
    "for_comparing": for_comparing,
    "nothing": lambda: None,
}
