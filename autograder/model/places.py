"""Finds the student's own line behind an error or a library call."""

import linecache
import re
import traceback
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any

from autograder.model.failure import Failure, Kind, Place

MAX_ERROR_TEXT = 400
MAX_CHAIN = 8
MAGIC_FILE = re.compile("<(timed|magic)")  # IPython's file names for code under `%time` etc.

_other_files: dict[str, int] = {}  # files that are no cell of a submission, numbered 0, -1, -2, ...


class InputRequested(EOFError):
    """Student code called `input()`, and grading has no keyboard."""


class OutOfTime(BaseException):
    """Raised into student code that has used up its time."""


KINDS: dict[type[BaseException], Kind] = {
    OutOfTime: "timeout",
    InputRequested: "input",
    SystemExit: "exit",
    MemoryError: "memory",
}


def cell_file(number: int) -> str:
    return f"<cell {number}>"


def place_in(code: CodeType, line: int) -> Place:
    cell = re.fullmatch(r"<cell (\d+)>", code.co_filename)
    number = int(cell[1]) if cell else _other_files.setdefault(code.co_filename, -len(_other_files))
    return Place(number, line or 1)


def code_at(place: Place) -> str:
    files = (file for file, number in _other_files.items() if number == place.cell)
    return linecache.getline(next(files, cell_file(place.cell)), place.line).strip()


def is_own(frame: FrameType, namespace: dict[str, Any]) -> bool:
    """Whether the frame runs the student's own code."""
    return frame.f_globals is namespace and not MAGIC_FILE.match(frame.f_code.co_filename)


def first_place(frames: Iterable[tuple[FrameType, int]], namespace: dict[str, Any]) -> Place | None:
    places = (place_in(frame.f_code, line) for frame, line in frames if is_own(frame, namespace))
    return next(places, None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(MAX_CHAIN):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def describe(error: BaseException, namespace: dict[str, Any]) -> Failure:
    innermost_first = reversed(list(traceback.walk_tb(error.__traceback__)))
    if isinstance(error, Exception):
        # Blame a missing library or a denied operation, if one caused it.
        roots = (e for e in _chain(error) if isinstance(e, ModuleNotFoundError | PermissionError))
        error = next(roots, error)
    kind: Kind = next((KINDS[cls] for cls in KINDS if isinstance(error, cls)), "exception")
    builtin = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
    try:
        text = str(error)[:MAX_ERROR_TEXT].encode(errors="replace").decode()
    except Exception:
        text = ""
    return Failure(kind, first_place(innermost_first, namespace), builtin.__name__, text)
