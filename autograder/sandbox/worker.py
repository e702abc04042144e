"""The process that runs student code. It answers the grader's requests, and knows no test."""

import ast
import inspect
import linecache
import os
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn

import seaborn  # noqa: F401  (with pandas, loaded before the fork for students' plots)
from matplotlib import pyplot

from autograder.model.work import Cell
from autograder.probes import state, watch  # noqa: F401  (unreadable once the worker is confined)
from autograder.probes.inspector import Inspector, pinned_entropy
from autograder.probes.places import OutOfTime, cell_file, describe
from autograder.probes.records import Call, Definition, Reply, Value
from autograder.sandbox import scratch, shell
from autograder.sandbox.changes import Changes
from autograder.sandbox.channel import Broken, Channel
from autograder.sandbox.journal import Journal
from autograder.sandbox.outline import Effect, Outline, outline
from autograder.sandbox.statements import Unparsable, split
from autograder.sandbox.threads import Threads

watch.install()
SHELL = shell.start()


class Worker:
    def __init__(self, folder: Path) -> None:
        self._folder, self._last_cell = folder, 0
        self._namespace = SHELL.user_ns
        self._inspector = Inspector(self._namespace)
        self._threads = Threads()
        self._journals: dict[str, Journal] = {}
        self._is_interruptible = False
        self._statements = cache(self._split)
        if hasattr(signal, "SIGXCPU"):
            signal.signal(signal.SIGXCPU, self._interrupt)

    def load(
        self,
        file: str,
        cells: dict[int, Cell],
        answers: list[str],
        recall: list[str],
        handouts: list[str],
    ) -> None:
        self._cells, self._recall = cells, recall
        self._positions = {cell: position for position, cell in enumerate(cells, 1)}
        self._handouts = {ast.dump(node) for code in handouts for node in ast.parse(code).body}
        self._namespace["__file__"] = str(Path.cwd() / Path(file).name)
        self._changes = Changes(self._namespace, answers)
        sys.argv = [Path(file).name]

    def _split(self, cell: int) -> list[ast.stmt | Unparsable]:
        source = self._cells[cell].source
        linecache.cache[cell_file(cell)] = len(source), None, source.splitlines(True), ""
        return split(source, SHELL.transform_cell)

    @cached_property
    def _awaits(self) -> bool:
        """Then its cells run inside the event loop, as in a kernel. A script starts its own."""
        cells = (n for n, cell in self._cells.items() if re.search("await|async", cell.source))
        return any(shell.awaits(piece) for cell in cells for piece in self._statements(cell))

    def outlines(self, cell: int) -> list[Outline]:
        return [outline(piece, self._handouts) for piece in self._statements(cell)]

    def run(self, cell: int, index: int) -> Effect:
        failure = None
        try:
            self._interruptibly(lambda: self._execute(cell, index))
        except BaseException as error:
            failure = describe(error, self._namespace)
        self._threads.settle(stop=failure is not None and failure.kind == "timeout")
        self._start_journals()
        return Effect(failure, tuple(self._changes.since_last()))

    def _execute(self, cell: int, index: int) -> None:
        pieces, own = self._statements(cell), self._cells[cell]
        node, is_last = pieces[index], index == len(pieces) - 1
        assert isinstance(node, ast.stmt)
        is_output = is_last and isinstance(node, ast.Expr) and not own.source.rstrip().endswith(";")
        if cell != self._last_cell:
            self._last_cell = cell
            SHELL.begin_cell(own.run_number or self._positions[cell])
        if is_output and len(pieces) == 1 and "\n" not in own.source.rstrip():
            # Only now is it known whether a line such as `pwd` is a variable or a magic.
            node = ast.parse(SHELL.transform_cell(own.source)).body[-1]
        in_loop = self._awaits and (shell.awaits(node) or "asyncio.run(" not in own.source)
        SHELL.run_statement(node, cell_file(cell), is_output=is_output, in_loop=in_loop)
        self._threads.settle(stop=False)

    def _start_journals(self) -> None:
        for name in self._recall:
            function, journal = self._namespace.get(name), self._journals.get(name)
            if not (journal and journal.function is function) and inspect.isfunction(function):
                self._journals[name] = Journal(function)
                self._namespace[name] = self._journals[name].function

    def look(self, name: str) -> Value:
        return self._inspector.look(name)

    def define(self, name: str, handout: str) -> Definition:
        return self._inspector.define(name, handout)

    def call(self, call: Call) -> Reply:
        journal = self._journals.get(call.name)
        is_current = journal and journal.function is self._namespace.get(call.name)
        if call.recall and journal and is_current:
            recalled = journal.recall(call.args, call.kwargs)
            if recalled:
                return Reply(recalled)
        with Journal.paused(), scratch.undoing_new_files(self._folder):
            reply: Reply = self._interruptibly(lambda: self._inspector.call(call))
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


def serve(channel: Channel, folder: Path) -> NoReturn:
    """Answer requests until the grader hangs up."""
    try:
        os.chdir(folder)
        tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(folder)
        sys.path += ["", str(folder)]
        sys.setswitchinterval(1e-4)
        warnings.simplefilter("ignore")
        worker = Worker(folder)
        with pinned_entropy(0):
            while True:
                method, args = channel.next_request()
                channel.reply(getattr(worker, method)(*args))
    except Broken:
        os._exit(0)
    finally:
        os._exit(1)
