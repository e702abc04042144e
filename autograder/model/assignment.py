"""An assignment: its settings, and where its files are."""

import re
import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError, model_validator

from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES
from autograder.model.text import decode
from autograder.model.variant import Variant

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the content folders inside the package, and a checkout beside it.
BUNDLED = PACKAGE / "content" if (PACKAGE / "content").is_dir() else PACKAGE.parent


class Settings(BaseModel):
    """A table of a TOML file. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid")


Loaded = TypeVar("Loaded", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(path.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}") from error


def line_of(path: Path, *steps: str | int) -> int:
    """Roughly where a setting stands: each key's next mention, and the nth of a repeated table."""
    text, at = decode(path.read_bytes()), 0
    for step, following in zip(steps, (*steps[1:], ""), strict=True):
        if isinstance(step, str):
            pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(step)}(?![\w-])", re.MULTILINE)
            found = list(pattern.finditer(text, text.rfind("\n", 0, at) + 1))
            if isinstance(following, int) and f"[[{step}]]" in text:
                found = found[following:]
            elif isinstance(following, int) and found:  # a list of inline tables
                found = list(re.compile("{").finditer(text, found[0].end()))[following:] or found
            at = found[0].end() if found else at
    return text.count("\n", 0, at) + 1


def read_settings(kind: type[Loaded], path: Path, **given: Any) -> Loaded:
    try:
        return kind.model_validate(read_toml(path) | given)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:10]:
            steps, is_unknown = problem["loc"], problem["type"] == "extra_forbidden"
            place = f":{line_of(path, *steps)}: {'.'.join(map(str, steps))}" if steps else ""
            what = "unknown setting" if is_unknown else problem["msg"].removeprefix("Value error, ")
            problems.append(f"{path}{place}: {what}")
        raise UserError("\n".join(problems)) from error


class Part(Settings):
    id: str
    points: PositiveFloat
    defines: tuple[str, ...]

    @property
    def exercise(self) -> str:
        return self.id.partition(".")[0]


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


def languages(name: str) -> list[str]:
    """Those in which an assignment has messages, Hungarian first."""
    messages = available()[name] / "assignments" / name / "messages"
    return [code for code in LANGUAGES if (messages / code).is_dir()] or ["hu"]


def load(name: str, language: str = "hu", *, is_personal: bool = False) -> Assignment:
    roots = available()
    if name not in roots:
        raise UserError(f"no assignment is named {name!r}; there is: {', '.join(roots)}")
    path = roots[name] / "assignments" / name / "assignment.toml"
    if not (path.parent / "messages" / language).is_dir():
        raise UserError(
            f"{name} has no text in this language: no {path.parent}/messages/{language}"
        )
    given = {"name": name, "root": roots[name], "language": language, "is_personal": is_personal}
    return read_settings(Assignment, path, **given)
