"""Handles: proxies for objects and classes that stay in the other process."""

import inspect
import sys
import types
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import numpy as np

from autograder.boundary import operations
from autograder.boundary.packets import ATOMS, CLASS_NAMES

UNNAMED_BUILTINS = {c.__name__: c for c in vars(types).values() if isinstance(c, type)}
# A handle to an object of these packages reports the real `__class__`, so library code accepts it.
DUCK_TYPED = (
    "altair", "builtins", "datascience", "matplotlib", "mpl_toolkits", "networkx", "plotly",
    "sklearn", "sqlalchemy", "sqlite3", "statsmodels",
)  # fmt: skip
# Every class has these attributes, so a class handle must fetch them rather than show its own.
DESCRIBING = ("__doc__", "__init__", "__annotations__", "__dict__", "__mro__", "__flags__")
COMPUTING_METHODS = ("compare", "sub", "subtract")  # these may be given plain numbers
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
    """Describes a class in the other process."""

    owner: Owner
    module: str
    name: str
    bases: tuple[Any, ...]

    @property
    def loaded(self) -> Any:
        """The class of the same name in this process, if it is already imported."""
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
    """`issubclass` that also follows the real ancestors of a class handle."""
    if not isinstance(kind, type) or "_origin" not in _own_attributes(kind):
        return issubclass(kind, ancestor)
    own = origin(kind)
    near = (*own.bases, *filter(None, [own.loaded]))
    return issubclass(kind, ancestor) or any(descends(base, ancestor) for base in near)


def is_instance(thing: Any, kind: Any) -> bool:
    return isinstance(thing, kind) or (is_handle(thing) and descends(type(thing), kind))


def is_same(one: Any, other: Any) -> bool:
    """`is` that also matches a handle with the library class, function or constant behind it."""
    if one is other or is_handle(one) == is_handle(other):
        return one is other
    handle, real = (one, other) if is_handle(one) else (other, one)
    if issubclass(type(handle), ClassHandle):
        return real is not None and origin(handle).loaded is real
    if inspect.isroutine(handle) or isinstance(real, np.ufunc) or hasattr(real, "__wrapped__"):
        return _full_name(handle) == _full_name(real) != ""
    return origin(type(handle)).loaded is type(real) and repr(handle) == repr(real)


def _full_name(function: Any) -> str:
    """A library function's module and name. Empty for any other function."""
    module, name = (getattr(function, part, None) for part in ("__module__", "__name__"))
    return f"{module}.{name}" if type(module) is type(name) is str and module != "__main__" else ""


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


def owner_of(handle: Any) -> Owner:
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
            raise AttributeError(name)  # else NumPy or pandas would delegate its work to the handle
        found = own.owner.ask("get", self, name)
        is_comparing = name in COMPARING_METHODS and callable(found)
        return _guarded(own.owner, name, found) if is_comparing else found

    def __eq__(self, other: object) -> Any:
        return (callable(other) and is_same(self, other)) or NotImplemented

    def __hash__(self) -> int:
        number: int | None = object.__getattribute__(self, "_hash")
        if number is None:
            raise TypeError(f"unhashable type: {type(self).__name__!r}")
        return number

    def __deepcopy__(self, memo: Any) -> Any:
        return owner_of(self).ask("deepcopy", self)


def _guarded(owner: Owner, name: str, method: Any) -> Callable[..., Any]:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        harmless = (int, float) if name in COMPUTING_METHODS else ()
        if all(is_handle(x) or type(x) in harmless for x in args or kwargs.values()):
            return method(*args, **kwargs)
        owner.doubt("comparison")
        raise TypeError("an object of the student's may not compare itself with a test's value")

    return guarded


def forwarding(name: str) -> Callable[..., Any]:
    return lambda self, /, *args, **kwargs: owner_of(self).ask(name, self, *args, **kwargs)


for _name in operations.UNIVERSAL:
    setattr(Handle, _name, forwarding(_name))
