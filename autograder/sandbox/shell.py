"""What notebook code expects around it, without a kernel: magics, `display` and the checkers."""

import ast
import builtins
import sys
from pathlib import Path
from typing import Any, NoReturn

from autograder.model import variant
from autograder.probes.places import InputRequested
from autograder.sandbox.statements import MAGICS_THAT_RUN_THEIR_CELL, split

# The notebook's own check and export cells would only repeat what the grader does.
CHECKER_MODULES = ("otter", "vidra_checks", "vidra_checks.probes", "vidra_checks.probes.notebook")


class Inert:
    """Accepts any use and does nothing."""

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return self


class Shell(Inert):
    """Stands in for `get_ipython()`. Only magics that run or write the student's code act."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "run":
            exec(Path(line.split()[-1]).read_bytes(), self._namespace)
        elif name == "time" and line:
            try:
                expression = compile(line, "<magic>", "eval")
            except SyntaxError:
                exec(line, self._namespace)
            else:
                return eval(expression, self._namespace)
        return None

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in MAGICS_THAT_RUN_THEIR_CELL:
            run_all(cell, self._namespace)
        elif name == "writefile":
            mode = "a" if {"-a", "--append"} & set(line.split()) else "w"
            with Path(line.split()[-1]).open(mode, encoding="utf-8") as file:
                file.write(cell)


def run_all(source: str, namespace: dict[str, Any]) -> None:
    """Run every statement, and only then raise the first error."""
    errors = []
    for _, node in split(source):
        try:
            if node:
                exec(compile(ast.Module([node], []), "<magic>", "exec"), namespace)
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _no_keyboard(*args: Any) -> NoReturn:
    raise InputRequested


def furnish(namespace: dict[str, Any]) -> None:
    shell = Shell(namespace)
    vars(builtins).update(get_ipython=lambda: shell, display=Inert(), input=_no_keyboard)
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(CHECKER_MODULES, Inert()))
    modules.update({"vidra_checks.model": Inert(), "vidra_checks.model.variant": variant})
