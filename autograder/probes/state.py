"""Undoes what a call stored in the student's own caches, so the next call does its work too."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

MAX_DEPTH = 3
MAX_LENGTH = 10_000


def _parts(thing: Any, module: str) -> Iterator[Any]:
    """Where a function, class or object of the student's can keep things."""
    if getattr(thing, "__module__", None) != module:
        return
    yield from (
        vars(thing).values() if inspect.isclass(thing) else [getattr(thing, "__dict__", None)]
    )
    yield getattr(thing, "__wrapped__", None)
    if inspect.isfunction(thing):
        yield from thing.__defaults__ or ()
        yield from (cell.cell_contents for cell in thing.__closure__ or ())


class Snapshot:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}
        # IPython keeps its history under names of these kinds.
        for name, thing in list(namespace.items()):
            if not name.startswith("__") and name not in ("In", "Out", "_ih", "_oh"):
                self._visit(thing, namespace.get("__name__", ""), 0)

    def _visit(self, thing: Any, module: str, depth: int) -> None:
        with suppress(Exception):
            inner: Any = _parts(thing, module)
            if isinstance(thing, dict | list | set) and len(thing) < MAX_LENGTH:
                self._copies[id(thing)] = thing, thing.copy()
                inner = thing.values() if isinstance(thing, dict) and depth else ()
            elif hasattr(type(thing), "cache_clear") and thing.__module__ == module:
                thing.cache_clear()
            for part in inner if depth < MAX_DEPTH else ():
                self._visit(part, module, depth + 1)

    def restore(self) -> bool:
        """Whether there was anything to undo."""
        grown = [(thing, copy) for thing, copy in self._copies.values() if len(thing) != len(copy)]
        for thing, copy in grown:
            thing.clear()
            (thing.extend if isinstance(thing, list) else thing.update)(copy)
        return bool(grown)
