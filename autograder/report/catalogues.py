"""Loads the messages of the engine and of an assignment."""

from functools import cache
from pathlib import Path

from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Catalogue
from autograder.model.settings import line_of, read_toml

ENGINE = Path(__file__).with_name("messages")


def load(assignment: Assignment, pattern: str = "*", language: str | None = None) -> Catalogue:
    """The engine's messages with the assignment's, which take precedence.

    If the assignment lacks `language`, its messages stay in its own language.
    """
    language = language or assignment.language
    entries = _own(assignment, assignment.language, pattern) | _read(ENGINE / language, pattern)
    return Catalogue(entries | _own(assignment, language, pattern), language)


def _own(assignment: Assignment, language: str, pattern: str) -> dict[str, dict[str, str]]:
    entries = _read(assignment.folder / "messages" / language, pattern)
    for visibility, wording in assignment.wording.get(language, {}).items():
        entries |= wording if pattern in ("*", visibility) else {}
    return entries


def of_engine(language: str, pattern: str = "*") -> Catalogue:
    return Catalogue(_read(ENGINE / language, pattern), language)


def _read(folder: Path, pattern: str) -> dict[str, dict[str, str]]:
    files = sorted(folder.glob(f"{pattern}.toml"))
    return {k: v for file in files for k, v in _entries(file, file.stat().st_mtime_ns).items()}


@cache
def _entries(file: Path, version: int) -> dict[str, dict[str, str]]:
    entries = {key: {"text": x} if isinstance(x, str) else x for key, x in read_toml(file).items()}
    for key, entry in entries.items():
        if not isinstance(entry, dict) or not {"text"} <= entry.keys() <= {"text", "hint"}:
            raise UserError(
                f'{file}:{line_of(file, key)}: a message is "its.id" = "text",'
                ' or a table ["its.id"] with a text and perhaps a hint'
            )
    return entries
