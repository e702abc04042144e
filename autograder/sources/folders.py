"""Assignments in Vidra's own layout: a folder each in assignments/, reference/ and templates/."""

from pathlib import Path

from autograder.model.assignment import BUNDLED, Assignment
from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES
from autograder.model.settings import read_settings, read_toml
from autograder.sources import choices


def available() -> dict[str, Path]:
    return {
        settings.parent.name: root
        for root in (BUNDLED, Path.cwd())
        for settings in sorted(root.glob("assignments/*/assignment.toml"))
    }


def has(name: str, root: Path) -> bool:
    return (root / "assignments" / name / "assignment.toml").is_file()


def languages(name: str, root: Path) -> list[str]:
    messages = root / "assignments" / name / "messages"
    return [code for code in LANGUAGES if (messages / code).is_dir()] or ["hu"]


def load(
    name: str, root: Path, language: str | None = None, *, is_personal: bool = False
) -> Assignment:
    """Load an assignment, by default in the first of its languages."""
    root, language = root.resolve(), language or languages(name, root)[0]
    folder = root / "assignments" / name
    if not (folder / "messages" / language).is_dir():
        raise UserError(f"{name} has no text in this language: no {folder}/messages/{language}")
    path = folder / "assignment.toml"
    given = {"name": name, "root": root, "language": language, "is_personal": is_personal}
    if (folder / choices.FILE).exists():
        given |= choices.settings(folder / choices.FILE, read_toml(path), language)
    return read_settings(Assignment, path, **given)
