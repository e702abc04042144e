"""Errors that are not a student's mistake."""

import traceback
from pathlib import Path


class UserError(Exception):
    """Something the person at the command line can put right. Shown as one message."""


class GraderFault(Exception):
    """Vidra or the host failed. No score may be drawn from such a run."""


def where(error: BaseException, folder: Path, otherwise: Path) -> str:
    """An author's error, at the innermost line of theirs: one in a file under `folder`."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places.append((getattr(error, "filename", None) or "", getattr(error, "lineno", None)))
    own = [f"{file}:{line}" for file, line in places if line and Path(file).is_relative_to(folder)]
    return f"{own[-1] if own else otherwise}: {type(error).__name__}: {error}"
