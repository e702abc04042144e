"""Stand-ins for objects that stay on the other side.

A handle forwards what is done to it, with one exception. It is never given a value to compare
itself with, since it could say yes to anything: that is done here, on the data that it amounts to.
"""

import inspect
import numbers
import secrets
import sys
import types
from collections import abc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from autograder.boundary import operations
from autograder.boundary.operations import ARITHMETIC, BINARY, COMPARISONS
from autograder.boundary.packets import ATOMS, CLASS_NAMES

ABSTRACT: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        abc.Mapping, abc.MutableMapping, abc.MappingView, abc.Sequence, abc.Set, numbers.Number,
        numbers.Real, numbers.Integral,
    )
}  # fmt: skip
UNNAMED_BUILTINS = {c.__name__: c for c in vars(types).values() if isinstance(c, type)}
# A library's own code may take a handle for one of these packages' objects.
DUCK_TYPED = (
    "altair", "builtins", "datascience", "matplotlib", "mpl_toolkits", "networkx", "plotly",
    "sklearn", "sqlalchemy", "sqlite3", "statsmodels",
)  # fmt: skip
# Every class has these, but a stand-in's own would not be the truth.
DESCRIBING = ("__doc__", "__init__", "__annotations__", "__dict__", "__mro__", "__flags__")
COMPUTING_METHODS = ("compare", "sub", "subtract")  # with plain numbers, as a calculator's do
PRIVATE_LETTERS = 0xE000  # where Unicode has none of its own
COMPARING_METHODS = (
    "equals", "identical", "eq", "ne", "compare", "isclose", "allclose", "issubset", "issuperset",
    "isin", "startswith", "endswith", "sub", "subtract", "__eq__", "__ne__", "__sub__",
)  # fmt: skip


class Owner(Protocol):
    is_decoding: bool

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any: ...

    def doubt(self, reason: str) -> None: ...


@dataclass(frozen=True)
class Origin:
    """Of a class on the other side."""

    owner: Owner
    module: str
    name: str
    bases: tuple[Any, ...]

    @property
    def loaded(self) -> Any:
        """The class of that name here, if there is one. Nothing is imported to find it."""
        if self.module == "builtins" and self.name in UNNAMED_BUILTINS:
            return UNNAMED_BUILTINS[self.name]
        if self.module.partition(".")[0] in ("__main__", "autograder"):
            return None
        with suppress(LookupError, TypeError):
            found = reduce(lambda o, n: vars(o)[n], self.name.split("."), sys.modules[self.module])
            return found if isinstance(found, type) and found not in ATOMS else None
        return None


def origin(kind: Any) -> Origin:
    found: Origin = _own_attributes(kind)["_origin"]
    return found


def _own_attributes(kind: type) -> Any:
    return type.__getattribute__(kind, "__dict__")


def descends(kind: Any, ancestor: Any) -> bool:
    """`issubclass`, for a stand-in too."""
    if not isinstance(kind, type) or "_origin" not in _own_attributes(kind):
        return issubclass(kind, ancestor)
    own = origin(kind)
    near = (*own.bases, *filter(None, [own.loaded]))
    return issubclass(kind, ancestor) or any(descends(base, ancestor) for base in near)


def is_instance(thing: Any, kind: Any) -> bool:
    return isinstance(thing, kind) or (is_handle(thing) and descends(type(thing), kind))


def is_same(one: Any, other: Any) -> bool:
    """`is`, where a handle may stand for a library's class, function or constant."""
    if one is other or is_handle(one) == is_handle(other):
        return one is other
    handle, real = (one, other) if is_handle(one) else (other, one)
    if issubclass(type(handle), ClassHandle):
        return real is not None and origin(handle).loaded is real
    if not (
        inspect.isroutine(handle) or isinstance(real, np.ufunc) or hasattr(real, "__wrapped__")
    ):
        return origin(type(handle)).loaded is type(real) and repr(handle) == repr(real)
    names = [
        [getattr(f, part, None) for part in ("__module__", "__name__")] for f in (handle, real)
    ]
    return (
        all(type(name) is str for name in names[0])
        and names[0] == names[1]
        and names[0][0] != "__main__"
    )


def is_handle(thing: Any) -> bool:
    return issubclass(type(thing), Handle | ClassHandle)


class _LikeType(type):
    def __eq__(cls, other: object) -> bool:
        return other is type or other is cls

    def __hash__(cls) -> int:
        return hash(type)


class ClassHandle(type, metaclass=_LikeType):
    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        if "_origin" not in namespace:
            next(origin(base) for base in bases if is_handle(base)).owner.doubt("subclass")

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return origin(cls).owner.ask("__call__", cls, *args, **kwargs)

    def __getattribute__(cls, name: str) -> Any:
        if name in DESCRIBING and "_origin" in _own_attributes(cls):
            with suppress(AttributeError):
                return ClassHandle.__getattr__(cls, name)
        return type.__getattribute__(cls, name)

    def __getattr__(cls, name: str) -> Any:
        if origin(cls).owner.is_decoding or name.startswith("__array"):
            raise AttributeError(name)
        return origin(cls).owner.ask("get", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        origin(cls).owner.ask("__setattr__", cls, name, value)

    def __iter__(cls) -> Any:
        return origin(cls).owner.ask("__iter__", cls)

    def __len__(cls) -> int:
        return int(origin(cls).owner.ask("__len__", cls))

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, key: Any) -> Any:
        return origin(cls).owner.ask("__getitem__", cls, key)

    def __eq__(cls, other: object) -> bool:
        return other is cls or (other is not None and other is origin(cls).loaded)

    def __hash__(cls) -> int:
        return type.__hash__(origin(cls).loaded or cls)

    def __instancecheck__(cls, thing: Any) -> bool:
        loaded = origin(cls).loaded
        return type.__subclasscheck__(cls, type(thing)) or bool(
            loaded and isinstance(thing, loaded)
        )


def _owner(handle: Any) -> Owner:
    return origin(type(handle)).owner


class Handle:
    __slots__ = ("__weakref__", "_hash")

    def __getattribute__(self, name: str) -> Any:
        own = origin(type(self))
        if name == "__class__":
            is_duck = own.module.partition(".")[0] in DUCK_TYPED and own.loaded is not None
            return own.loaded if is_duck and id(own.loaded) not in CLASS_NAMES else type(self)
        if name in ("__array__", "__deepcopy__"):
            return object.__getattribute__(self, name)
        if own.owner.is_decoding or name.startswith(("__array_", "__pandas_")) or name == "_typ":
            raise AttributeError(name)  # with these, a library would leave its work to the handle
        found = own.owner.ask("get", self, name)
        return (
            _guarded(own.owner, name, found)
            if name in COMPARING_METHODS and callable(found)
            else found
        )

    def __eq__(self, other: object) -> Any:
        return (callable(other) and is_same(self, other)) or NotImplemented

    def __hash__(self) -> int:
        number: int | None = object.__getattribute__(self, "_hash")
        if number is None:
            raise TypeError(f"unhashable type: {type(self).__name__!r}")
        return number

    def __deepcopy__(self, memo: Any) -> Any:
        return _owner(self).ask("deepcopy", self)


def _guarded(owner: Owner, name: str, method: Any) -> Callable[..., Any]:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        harmless = (int, float) if name in COMPUTING_METHODS else ()
        if all(is_handle(x) or type(x) in harmless for x in args or kwargs.values()):
            return method(*args, **kwargs)
        owner.doubt("comparison")
        raise TypeError("an object of the student's may not compare itself with a test's value")

    return guarded


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, /, *args, **kwargs: _owner(self).ask(name, self, *args, **kwargs)


def _operator(name: str, method: str, is_reflected: bool = False) -> Callable[..., Any]:
    def apply(self: Any, other: Any) -> Any:
        owner = _owner(self)
        if owner.is_decoding:  # two keys of a dict with the same hash
            return NotImplemented
        pair = (other, self) if is_reflected else (self, other)
        operation = f"i{name}" if method == f"__i{name}__" else name
        if is_handle(other):
            return _are_equal(owner, *pair) if name == "eq" else owner.ask(operation, *pair)
        # A difference is a comparison too, and so may be whatever gives plain data.
        if name not in (*COMPARISONS, "sub"):
            result = owner.ask(operation, *pair)
            if is_handle(result) and not _amounts_to_numbers(type(result)):
                return result
        return _computed_here(self, name, method, other, is_reflected)

    return apply


def _amounts_to_numbers(kind: type) -> bool:
    return issubclass(kind, numbers.Real) or descends(kind, (np.ndarray, pd.Series, pd.DataFrame))


def _are_equal(owner: Owner, one: Any, other: Any) -> Any:
    """One that also equals a made-up text equals nothing."""
    with suppress(Exception):
        if owner.ask("eq", one, secrets.token_hex()) is True:
            owner.doubt("comparison")
            return False
    return owner.ask("eq", one, other)


def _computed_here(handle: Any, name: str, method: str, value: Any, is_reflected: bool) -> Any:
    if value is None or value is ...:
        return NotImplemented
    if id(type(value)) not in CLASS_NAMES:  # a library's object, which is no plain data either
        _owner(handle).doubt("comparison")
    blank: Any = 0
    with suppress(Exception):
        blank = type(value)()
    if not (answer := _owner(handle).ask("for_comparing", handle, method, blank)):
        return NotImplemented
    is_own, data = answer
    if is_own or data is NotImplemented or is_handle(data):
        _owner(handle).doubt("too_large" if is_handle(data) else "comparison")
    if data is NotImplemented or is_handle(data):
        return NotImplemented
    return BINARY[name](*((value, data) if is_reflected else (data, value)))


def _contains(self: Any, item: Any) -> bool:
    """One that also holds two made-up items holds nothing."""
    owner, far = _owner(self), 1e200 * (1 + secrets.randbelow(10**6))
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
    if is_handle(array := _owner(self).ask("array", self)):
        _owner(self).doubt("too_large")
        raise TypeError("the array is too large to be handed to the test")
    return array if dtype is None else array.astype(dtype)


METHODS = {
    **{name: _forwarding(name) for name in operations.FORWARDED},
    **{f"__{name}__": _operator(name, f"__{name}__") for name in BINARY},
    **{f"__i{name}__": _operator(name, f"__i{name}__") for name in ARITHMETIC},
    **{f"__r{name}__": _operator(name, f"__r{name}__", is_reflected=True) for name in ARITHMETIC},
    "__contains__": _contains,
    "__array__": _array,
}
for _name in operations.UNIVERSAL:
    setattr(Handle, _name, _forwarding(_name))


@cache
def describe_class(kind: type) -> tuple[Any, ...]:
    """The parts of which `stand_in_class` makes its like."""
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
    """A real one, so that a test can catch it, by the student's name for it or by a library's."""
    if own.loaded and issubclass(own.loaded, Exception):
        bases = (own.loaded, *(base for base in bases if not issubclass(own.loaded, base)))

    def text(error: BaseException) -> str:
        return str(vars(error).get("_text", BaseException.__str__(error)))

    return type(name, bases, namespace | {"__str__": text})


def stand_in(kind: type, hashed: int | None) -> Handle:
    handle: Handle = object.__new__(kind)
    vars(Handle)["_hash"].__set__(handle, hashed)
    return handle
