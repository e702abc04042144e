"""Runs one test case with otter's own runner for its format, and records its first failure."""

import ast
import dis
import doctest
import io
import textwrap
import traceback
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any
from unittest.mock import patch

from autograder.checker import otter_tests
from autograder.judge import rewriting
from autograder.judge.namespace import Env
from autograder.judge.rewriting import OPERANDS
from autograder.judge.suite import Case
from autograder.model.finding import Finding


@dataclass(frozen=True)
class CaseFailure:
    statement: str  # the test's statement that failed
    error: BaseException | None = None
    operands: dict[str, Any] = field(default_factory=dict)
    printed: tuple[str, str] | None = None  # a doctest's expected and actual output
    scope: object = None  # keeps the test's own objects alive, as an error's traceback does


def run(case: Case, env: Env) -> CaseFailure | None:
    OPERANDS.passed()
    OPERANDS.has_compared_copies = False
    return _doctest(case, env) if case.is_doctest else _function(case, env)


def _function(case: Case, env: Env) -> CaseFailure | None:
    """Run an exception-based case. A missing name that it uses fails it; otter would pass None."""
    code = otter_tests.function_of(case.otters).__code__
    try:
        for name in code.co_varnames[: code.co_argcount]:
            if name != "env" and name not in env and _is_used(name, code):
                raise NameError(f"name {name!r} is not defined", name=name)
        with redirect_stdout(io.StringIO()):
            otter_tests.call(case.otters, env)
    except BaseException as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [n for frame, n in frames if frame.f_code.co_filename == str(case.file)]
        is_worded = isinstance(error, Finding) or not lines
        return CaseFailure(
            "" if is_worded else _statements(case.source)[lines[-1]], error, dict(OPERANDS.seen)
        )
    return None


def _is_used(name: str, code: CodeType) -> bool:
    loads = [step.argval for step in dis.get_instructions(code) if "LOAD_FAST" in step.opname]
    pairs = (loaded for loaded in loads if isinstance(loaded, tuple))  # two names in one step
    return name in code.co_cellvars or name in loads or any(name in pair for pair in pairs)


@cache
def _statements(source: str) -> dict[int, str]:
    """The text of the innermost statement at each line."""
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    lines = source.splitlines()
    found: dict[int, str] = defaultdict(str)
    for node in nodes:
        span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        shown = span[:1] if hasattr(node, "body") else span
        found |= dict.fromkeys(span, textwrap.dedent("\n".join(lines[n - 1] for n in shown)))
    return found


@cache
def _example(source: str) -> Any:
    return rewriting.rewritten(ast.parse(source, "<doctest>", "single"))


def _compiled(source: str, *settings: Any) -> Any:
    return compile(_example(source), *settings)


def prepare(case: Case) -> None:
    """Parse a doctest's examples once, before the fork."""
    code = case.code
    with suppress(SyntaxError, ValueError):  # the error is reported when the case runs
        for example in doctest.DocTestParser().get_examples(code) if case.is_doctest else ():
            _example(example.source)


def _doctest(case: Case, env: Env) -> CaseFailure | None:
    failures: list[CaseFailure] = []

    class Runner(doctest.DocTestRunner):
        def report_start(self, *_: Any) -> None:
            OPERANDS.passed()

        def report_failure(self, out: Any, test: Any, example: Any, got: str) -> None:
            failures.append(
                CaseFailure(
                    example.source, None, dict(OPERANDS.seen), (example.want, got), test.globs
                )
            )

        def report_unexpected_exception(
            self, out: Any, test: Any, example: Any, raised: Any
        ) -> None:
            failures.append(CaseFailure(example.source, raised[1], dict(OPERANDS.seen)))

    with patch.multiple(doctest, DocTestRunner=Runner, compile=_compiled, create=True):
        try:
            has_passed, _ = otter_tests.run_doctest(case.check.id, case.otters.body, env)
        except BaseException as error:
            return CaseFailure("", error)
    return None if has_passed else failures[0]
