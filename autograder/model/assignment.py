"""An assignment: its settings, and where its files are."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from autograder.model.errors import UserError
from autograder.model.text import decode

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


def read_settings(kind: type[Loaded], path: Path, **given: Any) -> Loaded:
    try:
        return kind.model_validate(read_toml(path) | given)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc'])) or 'file'}: "
            + ("unknown setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        )
        raise UserError(f"{path}: {'; '.join(problems)}".replace("Value error, ", "")) from error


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
    title: str
    parts: tuple[Part, ...]
    timeout: PositiveFloat = 30
    params: dict[str, Any] = {}
    choices: dict[str, tuple[str, ...]] = {}
    handouts: dict[str, str] = {}
    recall: tuple[str, ...] = ()
    reading: dict[str, str] = {}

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


def load(name: str) -> Assignment:
    roots = available()
    if name not in roots:
        raise UserError(f"no assignment is named {name!r}; there is: {', '.join(roots)}")
    path = roots[name] / "assignments" / name / "assignment.toml"
    return read_settings(Assignment, path, name=name, root=roots[name])
