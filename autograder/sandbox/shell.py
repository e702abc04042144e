"""IPython, set up for grading: nothing is shown, typed or handed to a system shell."""

import ast
import builtins
import errno
import fnmatch
import inspect
import os
import re
import sys
from functools import wraps
from importlib import metadata
from typing import Any, ClassVar, NoReturn

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.utils.text import SList
from matplotlib import pyplot
from traitlets.config import Config

from autograder.model import variant
from autograder.model.places import InputRequested

# The notebook's own check and export cells would only repeat what the grader does.
CHECKER_MODULES = (
    "otter", "otter.api", "otter.check", "otter.export", "otter.test_files",
    "vidra_checks", "vidra_checks.model", "vidra_checks.checker", "vidra_checks.checker.notebook",
    "vidra_checks.probes", "vidra_checks.probes.notebook",  # in notebooks that 0.1.0 built
)  # fmt: skip
TIMEIT_REPEATS = re.compile(r"(?<!\S)-[nr] ?\d+")


class Inert:
    """Accepts any use and does nothing."""

    def __getattr__(self, name: str) -> Inert:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Inert:
        return self


class OtterNotebook(Inert):
    """`otter.Notebook`. It notes where a check is asked for, and the grader runs it there."""

    _asked: ClassVar[list[str]] = []

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def check(self, question: str, global_env: Any = None) -> None:
        self._asked.append(str(question))

    @classmethod
    def asked(cls) -> tuple[str, ...]:
        """The questions asked for since the last call."""
        questions = tuple(dict.fromkeys(cls._asked))
        cls._asked.clear()
        return questions


class _Database(dict[str, Any]):
    """Where `%store` and `%cd` keep things. IPython's own is a folder outside the sandbox."""

    def keys(self, pattern: str = "*") -> Any:
        return fnmatch.filter(self, pattern)


class Shell(InteractiveShell):
    reported: BaseException | None = None  # an error that a magic would only have printed

    def run_statement(self, node: ast.stmt, file: str, *, is_output: bool, in_loop: bool) -> None:
        """The value of a cell's output becomes `_`."""
        tree: Any = ast.Interactive([node]) if is_output else ast.Module([node], [])
        with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self.compile(tree, file, "single" if is_output else "exec")

        async def awaited() -> None:
            started = eval(code, self.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                await started

        self.reported = None
        with self.display_trap:
            if in_loop:
                self.loop_runner(awaited())
            else:
                exec(code, self.user_ns)
        if self.reported:
            raise self.reported

    def begin_cell(self, number: int) -> None:
        """Give the cell the student's execution count, so that their `Out[7]` still works."""
        # For what happens between two cells: figures close, and modules reload.
        pyplot.uninstall_repl_displayhook()  # which would draw them first
        self.events.trigger("post_execute")
        self.events.trigger("pre_run_cell", ExecutionInfo("pass", False, False, True, None))  # type: ignore[no-untyped-call]
        self.execution_count += number - self.displayhook.prompt_count

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        self.reported = self.reported or sys.exception()

    showsyntaxerror = showindentationerror = showtraceback

    def system(self, cmd: str) -> None:
        """`!pip install` and its like are passed over, as student code may start no process."""

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        """No command runs. Note that as the error, in case the code fails on the empty output."""
        self.reported = self.reported or PermissionError(errno.EPERM, os.strerror(errno.EPERM))
        return SList() if split else ""

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]


def awaits(node: object) -> bool:
    match node:
        case ast.Await() | ast.AsyncFor() | ast.AsyncWith() | ast.comprehension(is_async=1):
            return True
        case ast.AST() if not isinstance(node, ast.AsyncFunctionDef):
            return any(map(awaits, ast.iter_child_nodes(node)))
    return False


def _no_keyboard(*args: Any) -> NoReturn:
    raise InputRequested


def _time_once(shell: Any) -> None:
    """`%timeit` would repeat its statement for seconds, to print what nobody reads."""
    timeit = shell.find_line_magic("timeit")

    @wraps(timeit)
    def once(line: str = "", cell: str | None = None, local_ns: Any = None) -> Any:
        return timeit(f"-n1 -r1 {TIMEIT_REPEATS.sub('', line)}", cell, local_ns)

    shell.register_magic_function(once, "line_cell", "timeit")


def start() -> Any:
    """Takes over this process: its `__main__` becomes the student's namespace."""
    shell: Any = Shell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.display_formatter.active_types = []  # tables and figures are made, but never drawn
    shell.db = _Database()
    shell.extension_manager.load_extension("storemagic")  # as a kernel does
    shell.set_hook("show_in_pager", Inert())
    shell.enable_matplotlib()
    shell.builtin_trap.__enter__()  # never left: tests call functions outside any cell
    _time_once(shell)
    vars(builtins).update(input=_no_keyboard)
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(CHECKER_MODULES, Inert()))
    modules["vidra_checks.model.variant"] = variant
    vars(modules["otter"]).update(
        Notebook=OtterNotebook, __version__=metadata.version("otter-grader")
    )
    return shell
