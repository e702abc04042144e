"""Finds the names and libraries used in tests, notebooks and requirement files, without running."""

import ast
import builtins
import doctest
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from IPython.core.inputtransformer2 import TransformerManager
from packaging.requirements import InvalidRequirement, Requirement

from autograder.judge.borrowing import COMPUTING, USUAL_MEANINGS
from autograder.model import libraries
from autograder.model.text import read_text
from autograder.sandbox.names import names_in

# What otter and Jupyter need for themselves. Older versions of otter list these in every zip.
INFRASTRUCTURE = re.compile(
    r"otter|jupyter|ipykernel$|nb(convert|format|client|_conda)|notebook$|dill$|gspread$|pypdf|"
    r"playwright$|pandoc|pip$|setuptools$|wheel$|google-(api|auth)|tornado$|docker$|pdfkit$",
    re.IGNORECASE,
)


def parsed(sources: Iterable[str]) -> list[ast.stmt]:
    """The statements of these cells, skipping any cell that does not parse."""
    found: list[ast.stmt] = []
    for source in sources:
        with suppress(SyntaxError, ValueError):
            found += ast.parse(TransformerManager().transform_cell(source)).body  # type: ignore[no-untyped-call]
    return found


def code_of(tests: Any, source: str) -> list[list[ast.stmt]]:
    """The statements of each case of an OK-format file, or else of the whole file."""
    if not any(isinstance(case.body, str) for case in tests.test_cases):
        return [parsed([source])]
    cases = (doctest.DocTestParser().get_examples(case.body) for case in tests.test_cases)
    return [parsed(example.source for example in examples) for examples in cases]


def students_names(code: list[ast.stmt]) -> set[str]:
    """The student's names that a test uses: as globals, as parameters, or through `env`."""
    names = names_in(*code)
    found = (names.reads | names.reads_later) - names.sets
    for node in (inner for statement in code for inner in ast.walk(statement)):
        match node:
            case ast.FunctionDef(_, arguments, _, [ast.Call(ast.Name("test_case")), *_]):
                found |= {argument.arg for argument in arguments.args}
            case ast.Subscript(ast.Name("env"), ast.Constant(str(name))) if name.isidentifier():
                found.add(name)
    return found - {"env", *dir(builtins)}


def imports(code: Iterable[ast.AST]) -> Iterator[str]:
    for node in (inner for statement in code for inner in ast.walk(statement)):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(str(module), aliases, 0):
                yield from (module, *(f"{module}.{alias.name}" for alias in aliases))


def third_party(modules: Iterable[str], own: Path) -> list[str]:
    def is_library(package: str) -> bool:
        is_own = (own / package).is_dir() or (own / f"{package}.py").is_file()
        return not (is_own or package in (*sys.stdlib_module_names, "otter", "google", "IPython"))

    return sorted({m for m in modules if is_library(m.partition(".")[0]) and "*" not in m})


def meanings(solution: list[ast.stmt], own_modules: dict[str, list[ast.stmt]]) -> dict[str, str]:
    """Where the assignment's names come from: `module:name`, or "" if the solution defines one."""
    found = {
        node.name: f"{module}:{node.name}"
        for module, code in own_modules.items()
        for node in code
        if isinstance(node, ast.FunctionDef) and not solution
    }
    for node in solution:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = getattr(node, "module", None)
                home = f"{module}:{alias.name}" if module else alias.name
                package = re.split("[.:]", home)[0]
                if (package in COMPUTING or module in own_modules) and alias.name != "*":
                    name = alias.asname or alias.name.partition(".")[0]
                    found[name] = home if module or alias.asname else name
        else:
            found |= dict.fromkeys(names_in(node).sets & {*found, *USUAL_MEANINGS}, "")
    return found


def requirements(folder: Path) -> list[str]:
    """A zip's pip requirements. Conda's own list may name programs, so it is left out."""
    lines: list[str] = []
    if (folder / "environment.yml").is_file():
        listed = (yaml.safe_load(read_text(folder / "environment.yml")) or {}).get("dependencies")
        lines += (
            x for entry in listed or () if isinstance(entry, dict) for x in entry.get("pip", ())
        )
    if (folder / "requirements.txt").is_file():
        lines += read_text(folder / "requirements.txt").splitlines()
    found = []
    for line in lines:
        with suppress(InvalidRequirement):  # an option, a comment or a URL
            wanted = Requirement(line.partition(" #")[0].strip())
            if not INFRASTRUCTURE.match(wanted.name) and (
                not wanted.marker or wanted.marker.evaluate()
            ):
                found.append(f"{wanted.name}{wanted.specifier}")
    return found


def modules_of(required: Iterable[str]) -> set[str]:
    """The likely module name of each required package."""
    modules = {package: module for module, package in libraries.PACKAGES.items()}
    names = (libraries.name_in(line).lower() for line in required)
    return {modules.get(name, name.replace("-", "_")) for name in names}
