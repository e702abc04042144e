"""Lets a test take the notebook's imports from the judge's own, unpatched libraries."""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.judge.files import Files

# Libraries that only compute and return data, so the judge may run its own copy. Any other runs in
# the worker.
COMPUTING = (
    "cmath", "collections", "copy", "datascience", "datetime", "decimal", "fractions", "functools",
    "hashlib", "itertools", "json", "math", "numbers", "numpy", "operator", "pandas", "random",
    "re", "scipy", "sklearn", "statistics", "string",
)  # fmt: skip
JUDGING_BUILTINS = (
    "abs", "all", "any", "bool", "callable", "dict", "float", "hasattr", "int", "len", "list",
    "max", "min", "range", "repr", "round", "set", "sorted", "str", "sum", "tuple", "type", "zip",
)  # fmt: skip
# What a test means by these names, unless the assignment says otherwise.
USUAL_MEANINGS = {
    "np": "numpy",
    "pd": "pandas",
    **{name: name for name in ("hashlib", "math", "numpy", "pandas", "scipy")},
    **{name: f"builtins:{name}" for name in JUDGING_BUILTINS},
    **{name: f"numpy:{name}" for name in ("allclose", "array_equal", "isclose")},
    **{name: f"numpy.testing:{name}" for name in ("assert_allclose", "assert_array_equal")},
    **{name: f"pandas.testing:{name}" for name in ("assert_frame_equal", "assert_series_equal")},
}


def imported(home: str) -> Any:
    """Import `module` or `module:name`."""
    module, _, name = home.partition(":")
    found = importlib.import_module(module)
    return getattr(found, name) if name else found


def borrow(name: str, home: str, meanings: Mapping[str, str], files: Files) -> Any | None:
    """The judge's own copy of something that the notebook imported, or None if that is unsafe.

    The worker reports `home` and may lie, so a function is borrowed only under its own name.
    Otherwise `get_hash = exec` would run the student's text here.
    """
    module, _, member = home.partition(":")
    package, own_name = module.partition(".")[0], member or module.rpartition(".")[2]
    if not all(map(str.isidentifier, module.split("."))):
        return None
    is_standard = package in sys.stdlib_module_names and not member
    is_trusted = package in COMPUTING or is_standard or files.is_shared_module(module)
    is_alias = package in COMPUTING and not member and name not in meanings
    if is_trusted and (own_name == name or meanings.get(name) == home or is_alias):
        with suppress(Exception):
            return imported(home)
    return None


def remote_module(name: str, ask: Callable[..., Any]) -> types.ModuleType:
    def attribute(wanted: str) -> Any:
        if wanted.startswith("__"):
            raise AttributeError(wanted)
        return ask("get", ask("import", name), wanted)

    module = types.ModuleType(name)
    vars(module)["__getattr__"] = attribute
    return module


class StudentsModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Lets a test import a module that the student wrote. The module runs in the worker."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask

    def find_spec(self, name: str, *args: Any, **kwargs: Any) -> Any:
        is_there = Path(f"{name}.py").is_file() or Path(name, "__init__.py").is_file()
        return importlib.machinery.ModuleSpec(name, self) if is_there else None

    def create_module(self, spec: Any) -> types.ModuleType:
        return remote_module(spec.name, self._ask)

    def exec_module(self, module: types.ModuleType) -> None:
        """Nothing runs here: the worker executes the module."""
