"""The worker's side of the link: carries out the tests' requests on the student's objects."""

import builtins
import importlib
import io
import os
import re
import sys
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist

from autograder.boundary import ambient, pickling
from autograder.boundary.link import Link
from autograder.boundary.operations import OPERATIONS
from autograder.model.failure import FATAL, Failure
from autograder.model.places import InputRequested, describe
from autograder.sandbox.channel import Channel
from autograder.sandbox.outline import Effect

MAX_PRINTED = 4_000_000
SET_BY_DRAWING = re.compile(r"(face|edge)_?color|tick|extent|bbox|position|paths|offset_text|find")


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() <= MAX_PRINTED else len(text)


class Answering(Link):
    def __init__(self, channel: Channel, shell: Any, more: dict[str, Callable[..., Any]]) -> None:
        super().__init__(step=1)
        self._channel = channel
        self._namespace = namespace = shell.user_ns
        self._operations = OPERATIONS | more
        self._operations |= {
            "begin": ambient.table_options,
            "get": self._attribute,
            "__call__": self._call,
            "home": self._home_of,
            "look": namespace.__getitem__,
            "copy": namespace.__getitem__,
            "bind": namespace.__setitem__,
            "import": importlib.import_module,
        }
        self._ipythons_open = shell.user_ns_hidden.get("open", self)
        self._printed, self._lock = _Printed(), threading.RLock()
        self._unpickled: dict[tuple[int, bytes], Any] = {}  # of the tests' library objects
        self._passed_in: list[tuple[int, Any, bytes]] = []  # in this call, each with its state
        self._drawn: list[Any] = []
        self._names: set[str] = set()  # as the tests last heard them
        self._is_answering = self._gave_a_view = False
        self.failure: Failure | None = None

    @contextmanager
    def answering(self) -> Iterator[None]:
        """While a request is answered, the student's printing and `input` go to the test."""
        self.failure, self._is_answering = None, True
        keyboard = builtins.input
        vars(builtins).update(input=lambda prompt="": self._input(prompt))
        try:
            with redirect_stdout(self._printed):
                yield
        finally:
            vars(builtins).update(input=keyboard)
            self._is_answering = False

    def _input(self, prompt: object) -> Any:
        if (typed := self.ask("input", str(prompt))) is None:
            raise InputRequested
        return typed

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        if not self._is_answering:
            raise ReferenceError("the test that handed over this object has ended")
        with self._lock:
            return super().ask(operation, *args, **kwargs)

    def transport(self, operation: str, message: bytes) -> bytes:
        self._channel.reply(Effect(), message)
        match self._channel.next_request():
            case "exchange", (False,), answer:
                return answer
        os._exit(1)  # the test has gone; a new worker will take over

    def operation(self, name: str, args: Sequence[Any]) -> Callable[..., Any]:
        return self._operations[name]

    def raised(self, error: BaseException) -> None:
        self.failure = describe(error, self._namespace)
        if self.failure.kind in FATAL:
            raise error

    def updates(self) -> dict[str, Any]:
        if self._printed.tell() > MAX_PRINTED:
            self.doubt("too_large")
        copies, self._passed_in = self._passed_in, []
        told: dict[str, Any] = {
            "printed": self._printed.getvalue(),
            "doubts": self.doubts,
            "view": self._gave_a_view,
            "changed_copies": [key for key, thing, before in copies if _state(thing) != before],
        }
        if self._names != self._namespace.keys():
            self._names = set(self._namespace)
            told["names"] = [name for name in self._namespace if type(name) is str]
        self._printed.seek(0)
        self._printed.truncate()
        self.doubts, self._gave_a_view = [], False
        return super().updates() | {key: value for key, value in told.items() if value}

    def build(self, tag: str, number: int, *parts: Any) -> Any:
        if tag != "pickle":
            return super().build(tag, number, *parts)
        key, content, *left_out = parts
        if (
            key,
            content,
        ) not in self._unpickled:  # otherwise reuse the copy, with its state
            self._unpickled[key, content] = pickling.unpickled(content, left_out)
        self._passed_in.append((key, thing := self._unpickled[key, content], _state(thing)))
        return thing

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        arrays = (x for x in args if type(x) is type(result) is np.ndarray and x is not result)
        self._gave_a_view |= any(np.may_share_memory(array, result) for array in arrays)
        return result

    def _attribute(self, thing: Any, name: str) -> Any:
        if isinstance(thing, Artist):
            with suppress(Exception):
                self._draw(thing.figure, name)
        return getattr(thing, name)

    def _draw(self, figure: Any, wanted: str) -> None:
        """Draw a figure only if a test reads what drawing sets. A kernel always draws: slow."""
        is_stretched = any(axes.get_adjustable() == "datalim" for axes in figure.axes)
        is_due = (is_stretched or SET_BY_DRAWING.search(wanted)) and figure not in self._drawn
        if is_due and not (pyplot.get_fignums() and pyplot.gcf() is figure):
            self._drawn.append(figure)
            figure.draw_without_rendering()

    def _home_of(self, name: str) -> str | None:
        """The module that a name is, or from which it was imported. None if it is not set."""
        thing = self._namespace.get(name)
        if name not in self._namespace or thing is self._ipythons_open:
            return None
        if isinstance(thing, types.ModuleType):
            return thing.__name__
        with suppress(Exception):
            module = getattr(thing, "__module__", None) or type(thing).__module__
            for home in (module.lstrip("_"), module) if callable(thing) else ():
                if home != "__main__" and getattr(sys.modules.get(home), name, None) is thing:
                    return f"{home}:{name}"
        return ""


def _state(thing: Any) -> bytes:
    with suppress(Exception):
        return pickling.pickled(thing)[0]
    return b""
