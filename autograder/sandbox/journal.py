"""Remembers the notebook's own calls of a slow function, so that tests need not repeat them."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numpy as np

from autograder.probes.inspector import signature
from autograder.probes.values import Value

MAX_ENTRIES = 1000


def _fingerprint(argument: Any) -> Any:
    if np.ndim(argument) == 0:
        return Value(argument).kind, Value(argument).data
    array = np.ascontiguousarray(argument, dtype=float)
    return array.shape, zlib.crc32(array.data)


class Journal:
    _is_open = True

    @classmethod
    @contextmanager
    def paused(cls) -> Iterator[None]:
        """Remember nothing meanwhile: the tests' calls are not the notebook's own."""
        cls._is_open = False
        try:
            yield
        finally:
            cls._is_open = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = signature(function)
        self._results: dict[Any, Value] = {}

        @wraps(function)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            key = self._key(args, kwargs) if self._is_open else None
            result = function(*args, **kwargs)
            if key and len(self._results) < MAX_ENTRIES:
                self._results[key] = Value.copy_of(result)
            return result

        self.function = recorded

    def recall(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Value | None:
        return self._results.get(self._key(args, kwargs))

    def _key(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            return tuple(map(_fingerprint, bound.arguments.values()))
        except TypeError, ValueError:
            return None
