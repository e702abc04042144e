"""Sends and receives the objects that are not data: as handles, or as copied exceptions."""

from contextlib import suppress
from functools import cache
from types import NoneType
from typing import Any

from autograder.boundary import handles, stand_ins
from autograder.boundary.kinds import require
from autograder.boundary.packets import CLASS_NAMES, ObjectRegistry, Parts


class ObjectCodec:
    """Classes and objects become handles. An exception is copied, so that it can be raised."""

    def __init__(self, objects: ObjectRegistry, owner: handles.Owner) -> None:
        self._objects, self._owner = objects, owner

    def take_apart(self, thing: Any) -> Parts:
        number = self._objects.find(thing)
        if number and not self._objects.is_ours(number):
            return "known", number, ()
        if issubclass(type(thing), type):
            return "class", self._objects.number(thing), stand_ins.describe_class(thing)
        if issubclass(type(thing), BaseException):
            return "error", 0, (type(thing), *_error_parts(thing))
        return self.as_handle(thing)

    def as_handle(self, thing: Any) -> Parts:
        kind: Any = type(thing)
        hashed = None
        with suppress(Exception):
            hashed = hash(thing)
        if id(kind) in CLASS_NAMES:  # a data type, but this value cannot be sent as data
            kind = _namesake(kind)
        self._objects.number(kind)  # so that the class is sent as a handle too
        return "object", self._objects.number(thing), (kind, hashed)

    def build(self, tag: str, number: int, *parts: Any) -> Any:
        if tag == "error":
            return _error(*parts)
        if number not in self._objects.by_number:
            self._objects.adopt(number, self._stand_in(tag, *parts))
        return self._objects.by_number[number]

    def _stand_in(self, tag: str, *parts: Any) -> Any:
        if tag == "object":
            kind, hashed = parts
            require(type(kind) is handles.ClassHandle and type(hashed) in (int, NoneType))
            return stand_ins.stand_in(kind, hashed)
        module, name, bases, methods, abstract = parts
        require(tag == "class" and type(module) is type(name) is str and len(bases) < 50)
        own = handles.Origin(self._owner, module, name, tuple(bases))
        return stand_ins.stand_in_class(own, methods, abstract)


@cache
def _namesake(kind: type) -> type:
    try:
        return type(kind.__name__, (kind,), {"__module__": kind.__module__})
    except TypeError:  # the type cannot be subclassed
        return type(kind.__name__, (), {"__module__": kind.__module__})


def _error_parts(error: BaseException) -> tuple[Any, ...]:
    arguments, text = error.args, ""
    with suppress(Exception):
        text = str(error)
        if isinstance(error, OSError):
            arguments = tuple(error.__reduce__()[1])  # these include the file name
    state = {k: v for k, v in vars(error).items() if not k.startswith("_")}
    return arguments, text, state, error.__cause__


def _error(
    kind: Any, arguments: tuple[Any, ...], text: str, state: dict[str, Any], cause: Any
) -> Any:
    require(issubclass(kind, BaseException) and type(text) is str and type(arguments) is tuple)
    error = kind.__new__(kind, *arguments)
    if id(kind) in CLASS_NAMES:
        error.__init__(*arguments)
    vars(error).update({k: v for k, v in state.items() if not k.startswith("_")}, _text=text)
    error.__cause__ = cause
    return error
