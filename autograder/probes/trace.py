"""Watched calls of a student's function, and the leak experiments on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from autograder.leaks.experiment import Experiment, first_run
from autograder.leaks.lineage import rank_correlations
from autograder.leaks.records import UNKNOWN, Edit, Event, Record, Rows, Trial
from autograder.leaks.sources import edited
from autograder.leaks.tables import Matrix
from autograder.model.failure import Failure
from autograder.model.finding import Finding
from autograder.probes.datasets import Data
from autograder.probes.records import Call
from autograder.probes.student import Function
from autograder.probes.values import Value


@dataclass
class Trace:
    call: Call
    data: Data  # before the edits
    value: Value
    record: Record
    keeps_state: bool
    edits: Sequence[Edit] = ()

    @cached_property
    def X(self) -> Matrix:
        return np.asarray(edited(self.data.X, 0, self.edits))

    @cached_property
    def y(self) -> Rows:
        return np.asarray(edited(self.data.y, 1, self.edits))

    def columns(self, event: Event) -> Rows:
        """The data column behind each column of an event's matrix, or -1 for a mixture."""
        known = event.rows != UNKNOWN
        if known.sum() < 10 or not len(event.matrix):
            return np.full(event.width, -1)
        alike = rank_correlations(
            event.matrix.reshape(-1, event.width)[known], self.X[event.known_rows]
        )
        return np.where(alike.max(axis=1) > 0.98, alike.argmax(axis=1), -1)


def trace_of(record: Record) -> Trace:
    trace: Trace = record.returned
    return trace


class Tracer:
    """Makes watched calls `function(X, y, **kwargs)`. `common` goes into each one's `kwargs`."""

    def __init__(self, function: Function, **common: Any) -> None:
        self.function, self._common = function, common

    def __call__(self, data: Data, kwargs: dict[str, Any], entropy: int = 0, **trial: Any) -> Trace:
        call = Call(self.function.name, (data.X, data.y), self._common | kwargs, entropy)
        record = self._send(call, data, Trial(**trial))
        return trace_of(first_run(partial(self._attempt, call, data), record))

    def experiment(self, base: Trace) -> Experiment:
        return Experiment(partial(self._attempt, base.call, base.data), base.record)

    def _send(self, call: Call, data: Data, trial: Trial) -> Record:
        reply = self.function.send(replace(call, trial=trial))
        if (
            not (record := reply.record)
            or not record.is_sound()
            or record.sizes[:1] != [len(data.y)]
        ):
            raise Finding("run.crash", error="", place=None)
        for event in record.events.values():  # rows of a file that the function reads are not ours
            event.rows = np.where(event.rows < len(data.y), event.rows, UNKNOWN)
        record.returned = Trace(call, data, reply.value, record, reply.keeps_state, trial.edits)
        return record

    def _attempt(self, call: Call, data: Data, trial: Trial) -> Record:
        """A run that may fail without a finding, since right code may refuse odd data."""
        try:
            return self._send(call, data, replace(trial, matrices=False))
        except Finding:
            return Record(failure=Failure("exception"))
