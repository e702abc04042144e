"""A student's answer, sorted by form, for checks that accept any spelling of a number or a list."""

import copy
from collections.abc import Mapping, MappingView, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

ValueKind = Literal[
    "missing", "placeholder", "none", "truth", "integer", "real", "text",
    "sequence", "set", "mapping", "function", "other",
]  # fmt: skip

MISSING = object()
FORMS: tuple[tuple[Any, ValueKind], ...] = (
    (type(...), "placeholder"),
    (type(None), "none"),
    (bool | np.bool_, "truth"),
    (Integral, "integer"),
    (Real | Decimal, "real"),
    (str, "text"),
    (Mapping, "mapping"),
    (Sequence | np.ndarray | MappingView, "sequence"),
    (Set, "set"),
)


class Value:
    """`real` is the student's object. Comparisons use plain data read from it, not its `==`."""

    def __init__(self, real: Any = None) -> None:
        self.real = self._plain = real
        self.kind: ValueKind = "missing" if real is MISSING else "other"
        self.number, self.text = 0.0, ""
        with suppress(Exception):  # it stays "other"
            self._read()

    def _read(self) -> None:
        plain = self.real
        if hasattr(type(plain), "__array__") and not isinstance(plain, np.generic):
            plain = np.asarray(plain)
            plain = self._plain = plain if plain.ndim else plain.item()
        kind = next((kind for form, kind in FORMS if isinstance(plain, form)), self.kind)
        if kind in ("truth", "integer", "real"):
            self.number = float(plain)
        elif kind == "text":
            self.text = plain.encode(errors="replace").decode()
        elif callable(plain):
            kind = "function"
        self.kind = kind

    @staticmethod
    def copy_of(result: Any) -> "Value":
        """A value that stays the same if the student's code later changes the original."""
        with suppress(Exception):
            is_data = isinstance(result, list | tuple | dict | set | np.ndarray)
            result = copy.deepcopy(result) if is_data else result
        return Value(result)

    @cached_property
    def items(self) -> tuple["Value", ...]:
        """The elements of a collection, or the values of a mapping."""
        if self.kind == "mapping":
            return tuple(map(Value, self._plain.values()))
        return tuple(map(Value, self._plain)) if self.is_collection else ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value):
            return NotImplemented
        is_alike = self.kind == other.kind and self.number == other.number
        return is_alike and self.text == other.text and self.items == other.items

    def __hash__(self) -> int:
        return hash((self.kind, self.number, self.text))

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "real")

    @property
    def is_collection(self) -> bool:
        return self.kind in ("sequence", "set")

    @property
    def data(self) -> Any:
        """As a number, a text or a list, for a test to compare. None for anything else."""
        if self.is_collection:
            return [item.data for item in self.items]
        if self.is_number or self.kind == "truth":
            return self.number
        return self.text if self.kind == "text" else None

    @property
    def first_number(self) -> float | None:
        """The number itself, or the first one in a pair such as `(auc, model)`."""
        return next((value.number for value in (self, *self.items) if value.is_number), None)
