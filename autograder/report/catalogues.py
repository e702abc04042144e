"""Loads the messages of the engine and of an assignment."""

from pathlib import Path

from autograder.model.assignment import Assignment, read_toml
from autograder.model.message import Catalogue

ENGINE = Path(__file__).with_name("messages")


def load(assignment: Assignment, pattern: str = "*", language: str = "hu") -> Catalogue:
    """An assignment's own wording of a key replaces the engine's."""
    entries = {}
    for folder in (ENGINE, assignment.folder / "messages"):
        for file in sorted(folder.glob(f"{language}/{pattern}.toml")):
            for key, entry in read_toml(file).items():
                entries[key] = {"text": entry} if isinstance(entry, str) else entry
    return Catalogue(entries, language)
