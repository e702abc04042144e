"""Loads and calls otter's test cases. Otter documents its file formats, but not these classes."""

import ast
from collections.abc import Callable
from typing import Any

from otter.test_files import ExceptionTestFile, OKTestFile
from otter.test_files.ok_test import run_doctest

__all__ = ["call", "function_of", "load", "run_doctest"]


def load(source: str, path: str, rewrite: Callable[[Any], Any] = lambda tree: tree) -> Any:
    """Otter's `TestFile` for either format. `rewrite` changes an exception-based file's tree."""
    tree = ast.parse(source, path)
    targets = (x for node in tree.body if isinstance(node, ast.Assign) for x in node.targets)
    if any(isinstance(target, ast.Name) and target.id == "test" for target in targets):
        exec(compile(tree, path, "exec"), defined := dict[str, Any]())
        if defined.get("OK_FORMAT", True):
            return OKTestFile.from_spec(defined["test"], path)
    return ExceptionTestFile.from_string(rewrite(tree), path)


def function_of(case: Any) -> Any:
    return case.body.test_func


def call(case: Any, env: dict[str, Any]) -> None:
    case.body.call_func(env)
