"""Notices which names a statement really changed, by whatever means."""

import pickle
import sys
from contextlib import suppress
from typing import Any

MAX_COMPARED_BYTES = 2**20


def _content(value: Any) -> bytes:
    with suppress(Exception):
        if hasattr(value, "__len__") and sys.getsizeof(value) < MAX_COMPARED_BYTES:
            return pickle.dumps(value)
    return b""


class Changes:
    """Finds the names that were bound anew, and the answers that were changed in place."""

    def __init__(self, namespace: dict[str, Any], answers: list[str]) -> None:
        self._namespace = namespace
        self._objects = dict(namespace)
        self._contents = dict.fromkeys(answers, b"")

    def since_last(self) -> list[str]:
        objects, self._objects = self._objects, dict(self._namespace)
        contents = self._contents
        self._contents = {name: _content(self._objects.get(name)) for name in contents}
        changed = {
            n for n, new in self._objects.items() if n not in objects or objects[n] is not new
        }
        changed |= objects.keys() - self._objects.keys()
        changed |= {name for name in contents if contents[name] != self._contents[name]}
        return sorted(name for name in changed if isinstance(name, str))
