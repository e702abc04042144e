"""Runs a program's statements under a recorder, and records the numbers that they print or set."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.leaks.recorder import Recorder
from autograder.leaks.records import Output, Record, Site, Trial
from autograder.model.failure import Place

NUMBER = re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])")
WORD = re.compile(r"\d{1,9}|[^\W\d][^.\n]{0,40}")
MAX_OUTPUTS, MAX_NUMBERS = 3000, 8


class WatchedProgram(io.TextIOBase):
    """Replaces standard output too, since a tuning choice may show only in what is printed."""

    def __init__(self, trial: Trial, namespace: dict[str, Any]) -> None:
        self.recorder, self._namespace = Recorder(trial, namespace, guesses=True), namespace
        self._adopts = trial.adopts

    @contextmanager
    def running(self) -> Iterator[None]:
        with redirect_stdout(self), self.recorder.recording():
            yield

    def reconfigure(self, **_: Any) -> None:
        """Accept `sys.stdout.reconfigure`, which scripts often call."""

    def write(self, text: str) -> int:
        if "." in text:
            self._note(self.recorder.log.site(), "", text[:2000])
        return len(text)

    def _note(self, site: Site, name: str, text: str, word: str = "") -> None:
        record, numbers = self.recorder.record, tuple(NUMBER.findall(text))
        if not (site and (numbers or word) and len(record.outputs) < MAX_OUTPUTS):
            return
        output = Output(site, name, numbers, len(record.events), word)
        if record.outputs and replace(record.outputs[-1], numbers=numbers) == output:
            # The same `print` call.
            numbers = record.outputs.pop().numbers + numbers
        record.outputs.append(replace(output, numbers=numbers[: MAX_NUMBERS + 1]))

    def finished(self) -> Record:
        """The record, without long lists of numbers: those do not show a choice."""
        record = self.recorder.finished()
        return replace(record, outputs=[o for o in record.outputs if len(o.numbers) <= MAX_NUMBERS])

    def after_statement(self, place: Place, names: Iterable[str]) -> None:
        """Record the variables that a statement set. If no loader ran, a new table is a source."""
        recorder, namespace = self.recorder, self._namespace
        variables = {name: namespace[name] for name in names if name in namespace}
        unidentified = recorder.rows.look_at(variables)
        if unidentified and (self._adopts or not recorder.has_loaded):
            admitted = recorder.sources.admit([variables[name] for name in unidentified])
            namespace.update(zip(unidentified, admitted, strict=True))
        for name, value in variables.items():
            is_small = isinstance(value, tuple | dict) or getattr(value, "ndim", 2) == 1
            with suppress(Exception):
                if isinstance(value, float | np.floating) or (is_small and len(value) < 10):
                    self._note((place,), name, str(value))
                elif isinstance(value, str | int | np.integer) and WORD.fullmatch(str(value)):
                    self._note((place,), name, "", str(value))
