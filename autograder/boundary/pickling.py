"""Pickles a library's objects from a test to student code. Nothing comes back pickled."""

import io
import pickle
import sys
import types
from collections.abc import Sequence
from typing import Any

from autograder.boundary import handles
from autograder.boundary.packets import CLASS_NAMES


def is_importable(thing: Any) -> bool:
    """Whether a function or class can be sent by its name."""
    module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "<")
    return "<" not in name and hasattr(sys.modules.get(module or ""), name.partition(".")[0])


def is_tests_own(thing: Any) -> bool:
    """Whether the test defined it, or it is an open file. Either is sent as a handle."""
    is_named = isinstance(thing, type | types.FunctionType | types.BuiltinFunctionType)
    return not is_importable(thing if is_named else type(thing)) or isinstance(thing, io.IOBase)


def pickled(thing: Any) -> tuple[bytes, list[Any]]:
    """Pickle an object. Handles and the test's own definitions in it are returned separately."""
    left_out: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, inner: Any) -> int | None:
            is_named = isinstance(inner, types.FunctionType | type) and id(inner) not in CLASS_NAMES
            if handles.is_handle(inner) or (is_named and not is_importable(inner)):
                left_out.append(inner)
                return len(left_out) - 1
            return None

    Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(thing)
    return buffer.getvalue(), left_out


def unpickled(content: bytes, left_out: Sequence[Any]) -> Any:
    unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": left_out.__getitem__})
    return unpickler(io.BytesIO(content)).load()
