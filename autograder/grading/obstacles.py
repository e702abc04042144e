"""Tells failures that the grading environment may have caused from a student's own mistakes."""

import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from autograder.model import libraries
from autograder.model.doubt import Cause, Doubt
from autograder.model.failure import Failure
from autograder.sandbox.program import Program, Statement

# Each line is a name, then the modules, classes and functions that have it only in some versions.
CHANGED_NAMES = Path(__file__).with_name("changed-names.txt")
NO_MODULE = re.compile(
    r"(?:No module named|optional dependency|usable engine; tried using:) '([\w.]+)'"
)
UNKNOWN_NAME = re.compile(r"(?:attribute|import name|argument|named) '(?:[\w.]+\.)?(\w+)'")
SAYS_REMOVED = re.compile(r"`(?:[\w.]+\.)?(\w+)` (?:was|has been) removed")
REFUSED = re.compile(r"\[Errno (1|13|27|-\d)\]|unable to open database")  # the second is SQLite's
NOT_FOUND = re.compile(r"^FileNotFoundError|non-existent directory|File `.*` not found")
ONLY_IN_COLAB = "google"


@cache
def _owners() -> dict[str, set[str]]:
    lines = map(str.split, CHANGED_NAMES.read_text(encoding="utf-8").splitlines())
    return {name: set(owners) for name, *owners in lines}


class Obstacles:
    """Turns a failure into a doubt, if the environment may have caused it.

    Students see a doubt's subject, so it is a word from their code or from Vidra's own lists. The
    error's text could hold a hidden input.
    """

    def __init__(self, program: Program) -> None:
        self._work = program.work
        self._imports = {n: m for s in program.statements for n, m in s.outline.imports.items()}

    def doubt(self, failure: Failure, statement: Statement | None = None) -> Doubt | None:
        found = self._library(failure) or self._version(failure) or self._outside(failure)
        if not found and statement and self._work.cells[statement.cell - 1].ran_well:
            found = Doubt(Cause.WORKED)
        return found and replace(found, place=failure.place, error=failure.summary)

    def _is_written(self, word: str) -> bool:
        modules = (code for name, code in self._work.companions.items() if name.endswith(".py"))
        in_cells = any(word in cell.source for cell in self._work.cells if cell.is_code)
        return in_cells or any(word.encode() in code for code in modules)

    def _library(self, failure: Failure) -> Doubt | None:
        # The student's own `try` may have hidden the failed import, and left only a missing name.
        path = self._imports.get(failure.missing_name, "")
        if named := NO_MODULE.search(failure.text):
            path = named[1]
        module, _, inner = path.partition(".")
        if not re.fullmatch(r"\w+", module, re.ASCII) or libraries.is_misspelt(module):
            return None
        if module == ONLY_IN_COLAB:
            return Doubt(Cause.SANDBOX)
        if self._is_own(module):
            return Doubt(Cause.FILE) if named else None
        if libraries.is_installed(module):  # installed but not found: the sandbox hides it
            return Doubt(Cause.SANDBOX) if named and not inner else None
        if module in sys.stdlib_module_names or "python" in _owners().get(module, ()):
            return Doubt(Cause.VERSION, module)
        is_named = self._is_written(module) or libraries.is_known(module)
        return Doubt(Cause.LIBRARY, module) if is_named else None

    def _is_own(self, module: str) -> bool:
        paths = (PurePosixPath(name) for name in self._work.companions if name.endswith(".py"))
        is_handed_in = any(module in (path.stem, path.parent.name) for path in paths)
        return is_handed_in or self._is_written(f"writefile {module}.py")

    def _version(self, failure: Failure) -> Doubt | None:
        if (removed := SAYS_REMOVED.search(failure.text)) and self._is_written(removed[1]):
            return Doubt(Cause.VERSION, removed[1])
        if not (unknown := UNKNOWN_NAME.search(failure.text)):
            return None
        context = failure.text
        if failure.error == "TypeError" and failure.place:  # the message may not name the function
            context += " ".join(self._work.code[failure.place.cell - 1 : failure.place.cell])
        owners = _owners().get(unknown[1], set()).intersection(re.findall(r"\w+", context))
        return Doubt(Cause.VERSION, unknown[1]) if owners else None

    def _outside(self, failure: Failure) -> Doubt | None:
        if failure.kind in ("disk", "threads") or REFUSED.search(failure.text):
            return Doubt(Cause.SANDBOX)
        if not NOT_FOUND.search(failure.summary):
            return None
        for name in self._work.left_out:
            if PurePosixPath(name).name in failure.text:
                return Doubt(Cause.LEFT_OUT, name)
        # With no place, it is a test that missed a file which the student was to write.
        return Doubt(Cause.FILE) if failure.place else None
