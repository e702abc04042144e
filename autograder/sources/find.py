"""Finds an assignment by name or file. Its source is a root folder, an otter zip or a master."""

from pathlib import Path

from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES
from autograder.sources import folders, otter_files


def available() -> dict[str, Path]:
    """Each assignment's source, by name. Those in the current folder override the bundled ones."""
    return folders.available() | otter_files.available(Path.cwd() / "assignments")


def locate(given: str) -> tuple[str, Path]:
    """The name and source of the assignment that the user typed."""
    path = Path(given)
    if path.suffix.lower() in otter_files.SUFFIXES and path.is_file():
        return otter_files.name_of(path), path.absolute()
    sources = available()
    name = path.name if path.parent.resolve() == Path("assignments").resolve() else given
    if name in sources:
        return name, sources[name]
    if path.suffix.lower() in otter_files.SUFFIXES:
        raise UserError(f"{given}: no such file")
    raise UserError(
        f"no assignment is named {given!r}; there is: {', '.join(sources)}."
        " Or give an otter autograder zip or a master notebook."
    )


def languages(name: str) -> list[str]:
    """The languages in which an assignment can be graded, Hungarian first."""
    source = locate(name)[1]
    return list(LANGUAGES) if source.is_file() else folders.languages(name, source)


def load(
    name: str, language: str | None = None, *, is_personal: bool = False, source: Path | None = None
) -> Assignment:
    """Load an assignment from `source` if it is still there, and otherwise find it by name."""
    if not (source and (source.is_file() or folders.has(name, source))):
        name, source = locate(name)
    if source.is_dir():
        return folders.load(name, source, language, is_personal=is_personal)
    return otter_files.load(source, name, language or "hu")
