"""The process that runs student code. It answers the grader's requests, and knows no test."""

import ast
import inspect
import os
import pickle
import random
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import seaborn  # noqa: F401  (loaded before the fork, for students' plots)
from matplotlib import pyplot

from autograder.leaks import taps
from autograder.leaks.records import Record, Trial, packed
from autograder.leaks.watching import WatchedProgram
from autograder.model import untrusted
from autograder.model.cell_source import remember_source
from autograder.model.failure import Place
from autograder.model.places import OutOfTime, cell_file, describe
from autograder.model.work import Cell
from autograder.probes import state  # noqa: F401  (unreadable once the worker is confined)
from autograder.probes.inspector import Inspector, call_in_place, pinned_entropy
from autograder.probes.records import Call, Reply
from autograder.sandbox import scratch, shell, warmth
from autograder.sandbox.answering import Answering
from autograder.sandbox.changes import Changes
from autograder.sandbox.channel import Broken, Channel
from autograder.sandbox.journal import Journal
from autograder.sandbox.outline import Effect, Outline, Rules, outline
from autograder.sandbox.statements import Unparsable, split
from autograder.sandbox.threads import Threads

taps.load_usual_modules()
taps.install()
SHELL = shell.start()
pd.set_option("display.max_columns", 20)  # as in a kernel


class Worker:
    def __init__(self, channel: Channel, folder: Path) -> None:
        self._channel, self._folder, self._last_cell = channel, folder, 0
        self._namespace = SHELL.user_ns
        self._inspector = Inspector(self._namespace)
        self._threads = Threads()
        self._journals: dict[str, Journal] = {}
        self._is_interruptible = False
        self._watched: WatchedProgram | None = None
        self._statements = cache(self._split)
        if hasattr(signal, "SIGXCPU"):
            signal.signal(signal.SIGXCPU, self._interrupt)

    def load(self, file: str, cells: dict[int, Cell], rules: Rules) -> None:
        self._cells, self._rules = cells, rules
        self._positions = {cell: position for position, cell in enumerate(cells, 1)}
        given = (node for code in rules.handouts for node in ast.parse(code).body)
        self._handouts = {getattr(node, "name", ""): ast.dump(node) for node in given}
        self._namespace["__file__"] = str(Path.cwd() / Path(file).name)
        if rules.is_like_otter:
            self._namespace["sys"] = sys  # which otter imports for itself
        self._changes = Changes(self._namespace, list(rules.answers))
        sys.argv = [Path(file).name]

    def _split(self, cell: int) -> list[ast.stmt | Unparsable]:
        source = self._cells[cell].source
        remember_source(cell, source)
        return split(source, SHELL.transform_cell)

    @cached_property
    def _awaits(self) -> bool:
        """Whether the notebook has a top-level `await`. Its cells then run in the event loop."""
        cells = (n for n, cell in self._cells.items() if re.search("await|async", cell.source))
        return any(shell.awaits(piece) for cell in cells for piece in self._statements(cell))

    def outlines(self, cells: list[int]) -> list[list[Outline]]:
        return [[outline(x, self._handouts) for x in self._statements(cell)] for cell in cells]

    def run(self, cell: int, index: int) -> Effect:
        failure = None
        try:
            with self._watched.running() if self._watched else nullcontext():
                self._interruptibly(lambda: self._execute(cell, index))
        except BaseException as error:
            failure = describe(error, self._namespace)
        self._threads.settle(stop=failure is not None and failure.kind == "timeout")
        self._start_journals()
        changed = tuple(self._changes.since_last())
        if self._watched and not failure:
            line = getattr(self._statements(cell)[index], "lineno", 1)
            self._watched.after_statement(Place(cell, line), changed)
        return Effect(failure, changed, shell.OtterNotebook.asked())

    def watch(self, trial: Trial) -> None:
        self._watched = WatchedProgram(trial, self._namespace)

    def recorded(self) -> Any:
        return packed(self._watched.finished() if self._watched else Record())

    def reseed(self) -> None:
        """Seed the random generators, as otter does before each cell."""
        seed, variable = self._rules.seed, self._rules.seed_variable
        if seed is not None and variable:
            self._namespace[variable] = seed
        elif seed is not None:
            np.random.seed(seed)
            random.seed(seed)

    def _execute(self, cell: int, index: int) -> None:
        pieces, own = self._statements(cell), self._cells[cell]
        node, is_last = pieces[index], index == len(pieces) - 1
        assert isinstance(node, ast.stmt)
        is_output = is_last and isinstance(node, ast.Expr) and not own.source.rstrip().endswith(";")
        if cell != self._last_cell:
            self._last_cell = cell
            SHELL.begin_cell(own.run_number or self._positions[cell])
            if not own.source.startswith("%%"):
                self.reseed()
        if is_output and len(pieces) == 1 and "\n" not in own.source.rstrip():
            # Only now is it known whether a line such as `pwd` is a variable or a magic.
            node = ast.parse(SHELL.transform_cell(own.source)).body[-1]
        in_loop = self._awaits and (shell.awaits(node) or "asyncio.run(" not in own.source)
        SHELL.run_statement(node, cell_file(cell), is_output=is_output, in_loop=in_loop)
        self._threads.settle(stop=False)

    def _start_journals(self) -> None:
        for name in self._rules.recall:
            function, journal = self._namespace.get(name), self._journals.get(name)
            if not (journal and journal.function is function) and inspect.isfunction(function):
                self._journals[name] = Journal(function)
                self._namespace[name] = self._journals[name].function

    def exchange(self, message: bytes, is_first: bool) -> tuple[Effect, bytes]:
        """Answer a message of the tests'."""
        if is_first:
            probing: dict[str, Any] = {"define": self._define, "probe": self._probe}
            self._link = Answering(self._channel, SHELL, probing)
        try:
            with self._link.answering():
                answer = self._interruptibly(lambda: self._link.answer(message))
        except BaseException as error:
            self._threads.settle(stop=True)
            return Effect(describe(error, self._namespace)), b""
        return Effect(self._link.failure), answer

    def _define(self, name: str, handout: str) -> tuple[dict[str, Any], bytes]:
        found = self._inspector.define(name, handout)
        facts = found.is_empty, found.is_handout, found.place, found.keeps_stub
        return {key: value.real for key, value in found.defaults.items()}, untrusted.write(facts)

    def _probe(self, pickled: bytes, function: Any = None) -> tuple[Any, bytes]:
        call: Call = pickle.loads(pickled)
        reply = self._recalled(call) or self._called(
            call, function or self._namespace.get(call.name)
        )
        self._link.failure = reply.failure
        facts = reply.changed_arguments, reply.keeps_state, packed(reply.record), reply.peak_bytes
        return reply.value.real, untrusted.write(facts)

    def _recalled(self, call: Call) -> Reply | None:
        journal = self._journals.get(call.name)
        if not (call.recall and journal and journal.function is self._namespace.get(call.name)):
            return None
        recalled = journal.recall(call.args, call.kwargs)
        return Reply(recalled) if recalled else None

    def _called(self, call: Call, function: Any) -> Reply:
        with Journal.paused(), scratch.undoing_new_files(self._folder):
            reply = call_in_place(function, call, self._namespace)
        self._is_interruptible = False  # the student's part is over
        pyplot.close("all")
        self._threads.settle(stop=True)
        return reply

    def _interruptibly(self, action: Callable[[], Any]) -> Any:
        self._is_interruptible = True
        try:
            return action()
        finally:
            self._is_interruptible = False

    def _interrupt(self, *_: object) -> None:
        if self._is_interruptible:
            raise OutOfTime


@cache
def prepare(brief: str) -> None:
    warmth.use_scikit_learn()
    warmth.use_tables_and_plots()


def serve(channel: Channel, folder: Path, brief: str) -> NoReturn:
    """Answer requests until the grader hangs up."""
    try:
        os.chdir(folder)
        tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(folder)
        sys.path += ["", str(folder)]
        sys.setswitchinterval(1e-4)
        warnings.simplefilter("ignore")
        worker = Worker(channel, folder)
        with pinned_entropy(0):
            while True:
                method, args, message = channel.next_request()
                if message:
                    channel.reply(*worker.exchange(message, *args))
                else:
                    channel.reply(getattr(worker, method)(*args))
    except Broken:
        os._exit(0)
    finally:
        os._exit(1)
