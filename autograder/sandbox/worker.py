"""The process that runs student code. It answers the grader's requests, and knows no test."""

import __future__

import ast
import inspect
import linecache
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import matplotlib.pyplot  # noqa: F401  (loaded before the fork, for the student's plots)
import pandas  # noqa: F401

from autograder.model.failure import Failure
from autograder.probes import state, watch  # noqa: F401  (unreadable once the worker is confined)
from autograder.probes.inspector import Inspector, pinned_entropy
from autograder.probes.places import OutOfTime, cell_file, describe
from autograder.probes.records import Call, Definition, Reply, Value
from autograder.sandbox import shell
from autograder.sandbox.channel import Broken, Channel
from autograder.sandbox.journal import Journal
from autograder.sandbox.statements import Parsed, Statement, split
from autograder.sandbox.threads import Threads

watch.install()


class Worker:
    def __init__(self) -> None:
        sys.modules["__main__"] = main = ModuleType("__main__")
        self._namespace = vars(main)
        self._inspector = Inspector(self._namespace)
        self._threads = Threads()
        self._journals: dict[str, Journal] = {}
        self._modules: dict[str, ModuleType] = {}  # as they were when an answer was last defined
        self._future_flags = 0
        self._is_interruptible = False
        self._parsed = cache(self._parse)
        shell.furnish(self._namespace)
        if hasattr(signal, "SIGXCPU"):
            signal.signal(signal.SIGXCPU, self._interrupt)

    def load(self, file: str, cells: dict[int, str], answers: list[str], recall: list[str]) -> None:
        self._cells, self._answers, self._recall = cells, answers, recall
        self._namespace["__file__"] = str(Path.cwd() / Path(file).name)
        sys.argv = [Path(file).name]

    def _parse(self, cell: int) -> list[Parsed]:
        source = self._cells[cell]
        linecache.cache[cell_file(cell)] = len(source), None, source.splitlines(True), ""
        return split(source)

    def statements(self, cell: int) -> list[Statement]:
        return [statement for statement, _ in self._parsed(cell)]

    def run(self, cell: int, index: int) -> Failure | None:
        statement, node = self._parsed(cell)[index]
        failure = None
        try:
            self._interruptibly(lambda: self._execute(cell, node))
        except BaseException as error:
            failure = describe(error, self._namespace)
        self._threads.settle(stop=failure is not None and failure.kind == "timeout")
        self._note_answers(statement)
        return failure

    def _execute(self, cell: int, node: ast.stmt | None) -> None:
        module = ast.Module([node] if node else [], [])
        code = compile(module, cell_file(cell), "exec", self._future_flags, dont_inherit=True)
        self._future_flags |= code.co_flags & __future__.annotations.compiler_flag
        exec(code, self._namespace)
        self._threads.settle(stop=False)

    def _note_answers(self, statement: Statement) -> None:
        for name in set(statement.binds) & set(self._answers):
            function = self._namespace.get(name)
            if inspect.isfunction(function):
                self._modules |= {k: v for k, v in self._namespace.items() if inspect.ismodule(v)}
                if name in self._recall:
                    self._journals[name] = Journal(function)
                    self._namespace[name] = self._journals[name].function

    def finish(self) -> None:
        """Give the answers back the imports that later scratch work overwrote."""
        for name, module in self._modules.items():
            if name not in self._answers and not self._is_usable(name):
                self._namespace[name] = module
        for journal in self._journals.values():
            journal.is_open = False

    def _is_usable(self, name: str) -> bool:
        """A module, or a function that took its place as in `from time import time`."""
        value = self._namespace.get(name)
        return inspect.ismodule(value) or callable(value)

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
        reply: Reply = self._interruptibly(lambda: self._inspector.call(call))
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


def serve(channel: Channel, scratch: Path) -> NoReturn:
    """Answer requests until the grader hangs up."""
    try:
        os.chdir(scratch)
        tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = str(scratch)
        sys.path.append(str(scratch))
        sys.setswitchinterval(1e-4)
        warnings.simplefilter("ignore")
        worker = Worker()
        with pinned_entropy(0):
            while True:
                method, args = channel.next_request()
                channel.reply(getattr(worker, method)(*args))
    except Broken:
        os._exit(0)
    finally:
        os._exit(1)
