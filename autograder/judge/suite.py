"""Loads an assignment's test files with otter's own readers."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import isclose
from pathlib import Path
from typing import Any

from autograder.checker import otter_tests
from autograder.judge import rewriting
from autograder.judge.protocol import Check
from autograder.model.assignment import Assignment, Part
from autograder.model.errors import UserError, where
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.settings import line_of
from autograder.model.text import read_text

VISIBILITIES = ("public", "hidden")


@dataclass(frozen=True)
class Case:
    check: Check
    otters: Any  # otter's `TestCase`
    file: Path
    source: str  # the text of the whole file

    @property
    def is_doctest(self) -> bool:
        return isinstance(self.otters.body, str)

    @cached_property
    def code(self) -> str:
        if self.is_doctest:
            return str(self.otters.body)
        lines = self.source.splitlines()
        start = otter_tests.function_of(self.otters).__code__.co_firstlineno - 1
        return "\n".join(inspect.getblock([f"{line}\n" for line in lines[start:]] or ["\n"]))


@contextmanager
def importable(files: Path, folder: Path) -> Iterator[None]:
    """Make an assignment's modules importable, then unload them: another's may share a name."""
    before, sys.path = sys.path, [str(folder), str(files), *sys.path]
    try:
        with chdir(files if files.is_dir() else folder):
            yield
    finally:
        sys.path = before
        for name, module in list(sys.modules.items()):
            if Path(getattr(module, "__dict__", {}).get("__file__") or "/").is_relative_to(folder):
                del sys.modules[name]


def read(file: Path, source: str) -> Any:
    """Load a test file of either format as otter's `TestFile`."""
    try:
        return otter_tests.load(source, str(file), rewriting.rewritten)
    except Exception as error:
        raise UserError(where(error, file.parents[1], file)) from error


def _of_part(assignment: Assignment, part: Part) -> list[tuple[Any, Path, str]]:
    settings, found = assignment.folder / "assignment.toml", []
    for visibility in VISIBILITIES:
        file = assignment.test_file(part, visibility)
        tests = read(file, source := assignment.test_code(part, visibility))
        if tests.name != part.id:
            raise UserError(f"{file}: `name` must be {part.id!r}")
        if any(case.hidden != (visibility == "hidden") for case in tests.test_cases):
            raise UserError(f"{file}: every case here needs hidden={visibility == 'hidden'}")
        if tests.all_or_nothing:
            raise UserError(f"{file}: all_or_nothing works only in an otter zip or master notebook")
        found += [(case, file, source) for case in tests.test_cases]
    named = [case.name for case, *_ in found if not case.name.startswith(f"{part.id} - ")]
    if len(set(named)) < len(named):
        raise UserError(f"{file}: every case here and in its public twin needs a name of its own")
    for number, (case, *_) in enumerate(found, 1):  # otter numbers each file's cases from 1
        case.name = case.name if case.name in named else f"{part.id} - {number}"
    if not isclose(points := sum(case.points for case, *_ in found), part.points):
        raise UserError(
            f"{settings}:{line_of(settings, part.id)}: {part.id} is worth {part.points:g} points,"
            f" but the cases in {file} and its public twin add up to {points:g}"
        )
    return found


def _listed(assignment: Assignment) -> Iterator[tuple[str, Any, Path, str]]:
    if isinstance(assignment, OtterAssignment):
        for question in assignment.parts:
            file = assignment.folder / "tests" / f"{question.file}.py"
            tests = read(file, source := read_text(file))
            yield from ((question.id, case, file, source) for case in tests.test_cases)
    else:
        for part in assignment.parts:
            yield from ((part.id, *found) for found in _of_part(assignment, part))


def load(assignment: Assignment) -> list[Case]:
    with importable(assignment.files, assignment.folder):
        listed = list(_listed(assignment))
    return [
        Case(Check(n, part, str(case.name), case.points, bool(case.hidden)), case, file, source)
        for n, (part, case, file, source) in enumerate(listed)
    ]
