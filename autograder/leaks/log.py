"""Collects the events of one run, with each one's line of code and enclosing fit."""

import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from types import FrameType
from typing import Any

from autograder.leaks import estimators
from autograder.leaks.records import MAX_DEPTH, Event, Record, Rows, Site
from autograder.model.places import is_own, place_in

MAX_BYTES, MAX_BYTES_PER_SITE, EVENT_BYTES = 16 * 2**20, 4 * 2**20, 2000


class Log:
    """`namespace` is the student's globals, which tell their frames from a library's."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.record, self._namespace = Record(), namespace
        self.statement_behind: Callable[[FrameType | None], int | None] = lambda frame: None
        # The calls in progress, by thread: each one's estimator and event number.
        self._open: dict[int, list[tuple[Any, int | None]]] = {}
        self._lock = threading.Lock()

    def own_frames(self) -> Iterator[FrameType]:
        frame = inspect.currentframe()
        while frame:
            if is_own(frame, self._namespace):
                yield frame
            frame = frame.f_back

    def site(self) -> Site:
        places = tuple(place_in(frame.f_code, frame.f_lineno) for frame in self.own_frames())
        return places[:MAX_DEPTH]

    def stack(self) -> list[tuple[Any, int | None]]:
        return self._open.setdefault(threading.get_ident(), [])

    def is_inner_detail(self, estimator: Any = None) -> bool:
        inside = (other for other, _ in self.stack())
        return any(o is estimator or "holder" not in estimators.roles_of(o) for o in inside)

    @contextmanager
    def inside(self, estimator: Any = None, number: int | None = None) -> Iterator[None]:
        self.stack().append((estimator, number))
        try:
            yield
        finally:
            self.stack().pop()

    def begin(self, action: Any, step: str, roles: list[str], rows: Rows) -> Event:
        events, statement = self.record.events, self.statement_behind(inspect.currentframe())
        fits = [n for _, n in self.stack() if n is not None and events[n].action == "fit"]
        with self._lock:
            number, parent = len(events), fits[-1] if fits else None
            events[number] = event = Event(
                number, action, step, roles, self.site(), statement, parent, rows
            )
        return event

    def thinned(self) -> Record:
        """The record within its size limit: of a long loop, only the last events are kept."""
        record, room = self.record, MAX_BYTES
        spent: Counter[Site] = Counter()
        needed: set[int | None] = set()
        share = room / len({e.site for e in record.events.values()} | {()})
        for number, event in reversed(list(record.events.items())):
            if number in needed or spent[event.site] < min(share, MAX_BYTES_PER_SITE):
                parts = (getattr(event, field.name) for field in fields(event))
                spent[event.site] += EVENT_BYTES + sum(getattr(x, "nbytes", 0) for x in parts)
                needed |= {event.parent, event.owner}
            else:
                del record.events[number]
        return record
