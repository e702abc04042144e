"""Builds a local class with the name, bases and special methods of one in the other process."""

import numbers
from collections import abc
from functools import cache
from typing import Any

from autograder.boundary.handles import ClassHandle, Handle, Origin, is_handle
from autograder.boundary.special_methods import METHODS

ABSTRACT: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        abc.Mapping, abc.MutableMapping, abc.MappingView, abc.Sequence, abc.Set, numbers.Number,
        numbers.Real, numbers.Integral,
    )
}  # fmt: skip


@cache
def describe_class(kind: type) -> tuple[Any, ...]:
    """The description from which `stand_in_class` builds a class."""
    defined = {name: x for base in kind.__mro__[-2::-1] for name, x in vars(base).items()}
    methods = [name for name in METHODS if defined.get(name) is not None]
    abstract = [name for name, base in ABSTRACT.items() if issubclass(kind, base)]
    return str(kind.__module__), kind.__qualname__, kind.__bases__, tuple(methods), tuple(abstract)


def stand_in_class(own: Origin, methods: tuple[str, ...], abstract: tuple[str, ...]) -> type:
    name = own.name.rpartition(".")[2]
    namespace = {"_origin": own, "__module__": own.module, "__qualname__": own.name}
    if errors := [base for base in own.bases if issubclass(base, BaseException)]:
        return _error_class(own, name, tuple(errors), namespace)
    namespace |= {method: METHODS[method] for method in methods}
    bases = tuple(base for base in own.bases if is_handle(base)) or (Handle,)
    made = ClassHandle(name, bases, namespace | {"__slots__": (), "__hash__": Handle.__hash__})
    for base in abstract:
        ABSTRACT[base].register(made)
    return made


def _error_class(own: Origin, name: str, bases: tuple[type, ...], namespace: Any) -> type:
    """Build a real exception class, which a test can catch by the student's or a library's name."""
    if own.loaded and issubclass(own.loaded, Exception):
        bases = (own.loaded, *(base for base in bases if not issubclass(own.loaded, base)))

    def text(error: BaseException) -> str:
        return str(vars(error).get("_text", BaseException.__str__(error)))

    return type(name, bases, namespace | {"__str__": text})


def stand_in(kind: type, hashed: int | None) -> Handle:
    handle: Handle = object.__new__(kind)
    vars(Handle)["_hash"].__set__(handle, hashed)
    return handle
