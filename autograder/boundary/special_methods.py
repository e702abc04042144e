"""The operators of a handle.

They are forwarded to the real object, except comparisons with a plain value: a student's object
could claim to equal anything. Those are computed here, on the object's plain data.
"""

import numbers
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from autograder.boundary import operations
from autograder.boundary.handles import Owner, descends, forwarding, is_handle, origin, owner_of
from autograder.boundary.operations import ARITHMETIC, BINARY, COMPARISONS
from autograder.boundary.packets import CLASS_NAMES

PRIVATE_LETTERS = 0xE000  # the start of Unicode's private use area


def _operator(name: str, method: str, is_reflected: bool = False) -> Callable[..., Any]:
    def apply(self: Any, other: Any) -> Any:
        owner = owner_of(self)
        if owner.is_decoding:  # called for two dict keys with the same hash
            return NotImplemented
        pair = (other, self) if is_reflected else (self, other)
        operation = f"i{name}" if method == f"__i{name}__" else name
        if is_handle(other):
            return _are_equal(owner, *pair) if name == "eq" else owner.ask(operation, *pair)
        # A test may compare by subtracting, or through any operator that gives plain data, so those
        # results are computed here too.
        if name not in (*COMPARISONS, "sub"):
            result = owner.ask(operation, *pair)
            if is_handle(result) and not _amounts_to_numbers(type(result)):
                return result
        return _computed_here(self, name, method, other, is_reflected)

    return apply


def _amounts_to_numbers(kind: type) -> bool:
    return issubclass(kind, numbers.Real) or descends(kind, (np.ndarray, pd.Series, pd.DataFrame))


def _are_equal(owner: Owner, one: Any, other: Any) -> Any:
    """Compare two handles. An object that also equals a random string is unequal to everything."""
    with suppress(Exception):
        if owner.ask("eq", one, secrets.token_hex()) is True:
            owner.doubt("comparison")
            return False
    return owner.ask("eq", one, other)


def _computed_here(handle: Any, name: str, method: str, value: Any, is_reflected: bool) -> Any:
    if value is None or value is ...:
        return NotImplemented
    package = origin(type(handle)).module.partition(".")[0]
    if id(type(value)) not in CLASS_NAMES and type(value).__module__.startswith(f"{package}."):
        # Two objects of one library, such as SymPy, cannot be compared as plain data.
        owner_of(handle).doubt("comparison")
    blank: Any = 0
    with suppress(Exception):
        blank = type(value)()
    if not (answer := owner_of(handle).ask("for_comparing", handle, method, blank)):
        return NotImplemented
    is_own, data = answer
    if is_own or data is NotImplemented or is_handle(data):
        owner_of(handle).doubt("too_large" if is_handle(data) else "comparison")
    if data is NotImplemented or is_handle(data):
        return NotImplemented
    return BINARY[name](*((value, data) if is_reflected else (data, value)))


def _contains(self: Any, item: Any) -> bool:
    """`in`. A container that also claims to hold two random decoys is taken to hold nothing."""
    owner, far = owner_of(self), 1e200 * (1 + secrets.randbelow(10**6))
    if not owner.ask("contains", self, item):
        return False
    decoys: Any = far, -far
    if type(item) is str:
        decoys = (
            chr(PRIVATE_LETTERS + secrets.randbelow(6000)) * max(1, len(item)) for _ in decoys
        )
    with suppress(Exception):
        if all(owner.ask("contains", self, decoy) for decoy in decoys):
            owner.doubt("comparison")
            return False
    return True


def _array(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    if is_handle(array := owner_of(self).ask("array", self)):
        owner_of(self).doubt("too_large")
        raise TypeError("the array is too large to be handed to the test")
    return array if dtype is None else array.astype(dtype)


METHODS = {
    **{name: forwarding(name) for name in operations.FORWARDED},
    **{f"__{name}__": _operator(name, f"__{name}__") for name in BINARY},
    **{f"__i{name}__": _operator(name, f"__i{name}__") for name in ARITHMETIC},
    **{f"__r{name}__": _operator(name, f"__r{name}__", is_reflected=True) for name in ARITHMETIC},
    "__contains__": _contains,
    "__array__": _array,
}
