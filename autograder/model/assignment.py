"""An assignment: its settings, and where its files are."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PositiveFloat, model_validator

from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES
from autograder.model.settings import Settings, read_settings
from autograder.model.variant import Variant

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the content folders inside the package, and a checkout beside it.
BUNDLED = PACKAGE / "content" if (PACKAGE / "content").is_dir() else PACKAGE.parent


class Part(Settings):
    id: str
    points: PositiveFloat
    defines: tuple[str, ...]

    @property
    def exercise(self) -> str:
        return self.id.partition(".")[0]


class Need(Settings):
    """A library that the student's notebook installs, unless it is there in such a version."""

    package: str
    at_least: str
    below: str


class Assignment(Settings):
    name: str
    root: Path
    language: str
    is_personal: bool  # whether each student has a variant of their own
    parts: tuple[Part, ...]
    timeout: PositiveFloat = 30
    params: dict[str, Any] = {}
    variants: dict[str, list[Any] | dict[Literal["from", "to"], int]] = {}
    choices: dict[str, tuple[str, ...]] = {}
    handouts: dict[str, str] = {}
    recall: tuple[str, ...] = ()
    needs: dict[str, Need] = {}  # by module
    reading: dict[str, str] = {}

    @model_validator(mode="after")
    def _variants_exist(self) -> Self:
        for name, among in self.variants.items():
            try:
                Variant("", "").params(self.params, {name: among})
                reduce(getitem, name.split("."), self.params)
            except (LookupError, TypeError, ZeroDivisionError) as error:
                raise ValueError(
                    f"variants.{name} needs values, and a place in [params]"
                ) from error
        return self

    @model_validator(mode="after")
    def _names_are_answers(self) -> Self:
        if unknown := {*self.choices, *self.handouts, *self.recall} - set(self.answer_names):
            raise ValueError(f"no part `defines` {min(unknown)}")
        if len({part.id for part in self.parts}) < len(self.parts):
            raise ValueError("two parts have the same id")
        return self

    @property
    def folder(self) -> Path:
        return self.root / "assignments" / self.name

    @property
    def reference(self) -> Path:
        return self.root / "reference" / self.name

    @property
    def templates(self) -> Path:
        return self.root / "templates" / self.name

    @property
    def points(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def exercises(self) -> list[str]:
        return list(dict.fromkeys(part.exercise for part in self.parts))

    @property
    def answer_names(self) -> list[str]:
        return [name for part in self.parts for name in part.defines]

    def subsection(self, diagnosis: str, exercise: str) -> str | None:
        keys = (diagnosis, diagnosis.partition(".")[0], exercise)
        return next((self.reading[key] for key in keys if key in self.reading), None)

    def test_file(self, part: Part, visibility: str) -> Path:
        return self.folder / visibility / f"{part.id.replace('.', '_')}.py"


def available() -> dict[str, Path]:
    """The root of each assignment by name. The current folder's own come before the bundled."""
    return {
        settings.parent.name: root
        for root in (BUNDLED, Path.cwd())
        for settings in sorted(root.glob("assignments/*/assignment.toml"))
    }


def root_of(name: str) -> Path:
    roots = available()
    if name not in roots:
        raise UserError(f"no assignment is named {name!r}; there is: {', '.join(roots)}")
    return roots[name]


def languages(name: str) -> list[str]:
    """Those in which an assignment has messages, Hungarian first."""
    messages = root_of(name) / "assignments" / name / "messages"
    return [code for code in LANGUAGES if (messages / code).is_dir()] or ["hu"]


def load(
    name: str, language: str = "hu", *, is_personal: bool = False, root: Path | None = None
) -> Assignment:
    """From `root` if it is there, and else from wherever its name is found."""
    if not (root and (root / "assignments" / name / "assignment.toml").is_file()):
        root = root_of(name)
    root = root.resolve()
    path = root / "assignments" / name / "assignment.toml"
    if not (path.parent / "messages" / language).is_dir():
        raise UserError(
            f"{name} has no text in this language: no {path.parent}/messages/{language}"
        )
    given = {"name": name, "root": root, "language": language, "is_personal": is_personal}
    return read_settings(Assignment, path, **given)
