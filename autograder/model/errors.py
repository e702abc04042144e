"""Errors that are not a student's mistake."""

import traceback
from pathlib import Path


class UserError(Exception):
    """An error that the user of the command line can fix. It is shown without a traceback."""


class GraderFault(Exception):
    """Vidra or the host failed. Such a run must not produce a score."""


def where(error: BaseException, folder: Path, otherwise: Path) -> str:
    """Format an author's error with the innermost traceback line that lies under `folder`."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places.append((getattr(error, "filename", None) or "", getattr(error, "lineno", None)))
    own = [f"{file}:{line}" for file, line in places if line and Path(file).is_relative_to(folder)]
    return f"{own[-1] if own else otherwise}: {type(error).__name__}: {error}"
