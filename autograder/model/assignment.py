"""An assignment: its settings, and where its files are."""

import re
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PositiveFloat, model_validator

from autograder.model.policy import Policy
from autograder.model.settings import Settings
from autograder.model.text import read_text
from autograder.model.variant import Variant

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the content folders inside the package, and a checkout beside it.
BUNDLED = PACKAGE / "content" if (PACKAGE / "content").is_dir() else PACKAGE.parent

CHOICE_TEST = """from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = {part!r}


@test_case(name={case!r}, points={points!r}, hidden={is_hidden})
def {case}(env):
    Student.of(env).{check}
"""


class Part(Settings):
    id: str
    points: PositiveFloat
    defines: tuple[str, ...]

    @property
    def exercise(self) -> str:
        return self.id.partition(".")[0]

    @property
    def is_all_or_nothing(self) -> bool:
        return False


class Need(Settings):
    """A library that the student's notebook installs, unless a suitable version is present."""

    package: str
    at_least: str
    below: str


class Assignment(Settings):
    name: str
    root: Path
    language: str
    is_personal: bool  # whether each student has a variant of their own
    has_practice: bool = False  # whether the notebook's own checks look for leaks
    parts: tuple[Part, ...]
    timeout: PositiveFloat = 30
    params: dict[str, Any] = {}
    variants: dict[str, list[Any] | dict[Literal["from", "to"], int]] = {}
    choices: dict[str, tuple[str, ...]] = {}
    right_choices: dict[str, str] = {}  # for the questions in choices.toml
    handouts: dict[str, str] = {}
    recall: tuple[str, ...] = ()
    needs: dict[str, Need] = {}  # by module
    reading: dict[str, str] = {}
    given: tuple[str, ...] = ()  # the names of the data that the notebook starts with
    suspects: dict[str, list[re.Pattern[str]]] = {}  # as in grading/suspects.toml
    # Messages generated in code, not read from `messages/`: by language, visibility and id.
    wording: dict[str, dict[str, dict[str, dict[str, str]]]] = {}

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
    def files(self) -> Path:
        """The folder of data and modules that is copied beside every notebook."""
        return self.folder / "files"

    @property
    def source(self) -> Path:
        """The path from which the assignment can be loaded again."""
        return self.root

    @property
    def reference(self) -> Path:
        return self.root / "reference" / self.name

    @property
    def templates(self) -> Path:
        return self.root / "templates" / self.name

    @property
    def points(self) -> float:
        return round(sum(part.points for part in self.parts), 9)

    def total(self, earned: float) -> float:
        """The assignment's score, given the sum of the parts' scores."""
        return earned

    @property
    def practised(self) -> list[Part]:
        """The parts in which the notebook itself looks for leaks."""
        return [
            p for p in self.parts if self.has_practice and self.test_file(p, "practice").exists()
        ]

    def handed_out_under(self, policy: Policy) -> Self:
        return self.model_copy(update={"has_practice": policy.practice})

    def with_own_marking(self, policy: Policy) -> Policy:
        """The policy, with the assignment's own manually marked questions added."""
        return policy

    @property
    def markable(self) -> list[str]:
        """The exercises for which a policy may give points to a written answer."""
        return self.exercises

    @property
    def exercises(self) -> list[str]:
        return list(dict.fromkeys(part.exercise for part in self.parts))

    @property
    def answer_names(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts for name in part.defines))

    def subsection(self, diagnosis: str, exercise: str) -> str | None:
        keys = (diagnosis, diagnosis.partition(".")[0], exercise)
        return next((self.reading[key] for key in keys if key in self.reading), None)

    def test_file(self, part: Part, visibility: str) -> Path:
        return self.folder / visibility / f"{part.id.replace('.', '_')}.py"

    def test_code(self, part: Part, visibility: str) -> str:
        name = next(iter(self.right_choices.keys() & part.defines), None)
        if not name:
            return read_text(self.test_file(part, visibility))
        if visibility == "public":
            case, points, check = "form", 0.0, f"choice({name!r})"
        else:
            case, points = "choice", part.points
            check = f"require_choice({name!r}, {self.right_choices[name]!r})"
        is_hidden = visibility == "hidden"
        return CHOICE_TEST.format(
            part=part.id, case=case, points=points, is_hidden=is_hidden, check=check
        )
