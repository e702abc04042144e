"""An assignment that was written for otter, as Vidra keeps it once otter has read it."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat

from autograder.model.assignment import Assignment, Part
from autograder.model.policy import ExplanationRule, Policy
from autograder.model.settings import Settings
from autograder.model.work import Cell

DESCRIPTION = "assignment.json"  # in its folder
# The manual questions of a zip, in their order: only a master notebook knows their names.
UNNAMED_SECTIONS = tuple(f"manual{number}" for number in range(1, 41))


class Question(Part):
    """One test file. It `defines` the student's names that its cases use."""

    points: NonNegativeFloat
    file: str  # the name under which `grader.check` asks for it
    all_or_nothing: bool = False

    @property
    def exercise(self) -> str:
        return self.id

    @property
    def is_all_or_nothing(self) -> bool:
        return self.all_or_nothing


class Manual(Settings):
    """A question that a person marks, and where it stands among the handout's cells."""

    points: NonNegativeFloat
    first: int
    end: int
    rubric: str = ""  # the solution's own text


class MasterDetails(Settings):
    """What a master notebook tells, and its zip does not."""

    title: str = ""
    order: tuple[str, ...] = ()  # of all its questions
    manual: dict[str, Manual] = {}
    withheld: tuple[str, ...] = ()  # files that student code may not read
    handout: tuple[Cell, ...] = ()
    solution: tuple[Cell, ...] = ()


class OtterAssignment(Assignment):
    """`root` is a folder in the cache, with otter's `tests` and `files`."""

    parts: tuple[Question, ...]
    file: Path  # the zip or the master notebook
    timeout: PositiveFloat = 120  # otter has no limit, so its courses have slow cells
    notes: MasterDetails = MasterDetails()
    # From otter's configuration:
    assignment_name: str | None = None
    seed: int | None = None
    seed_variable: str | None = None
    points_possible: PositiveFloat | None = None
    score_threshold: float | None = None
    # Libraries:
    requirements: tuple[str, ...] = ()  # as pip takes them
    imports: tuple[str, ...] = ()  # of the solution and of the assignment's own modules
    test_imports: tuple[str, ...] = ()
    meanings: dict[str, str] = {}  # `module:name` for a name that tests borrow; "" if an answer

    @property
    def folder(self) -> Path:
        return self.root

    @property
    def source(self) -> Path:
        return self.file

    @property
    def points(self) -> float:
        return self.points_possible or super().points

    def total(self, earned: float) -> float:
        possible = super().points
        share = round(earned / possible, 9) if possible else 0
        if self.score_threshold is not None:
            return self.points if share >= self.score_threshold else 0
        return share * self.points_possible if self.points_possible else earned

    @property
    def exercises(self) -> list[str]:
        own = dict.fromkeys([*super().exercises, *self.notes.manual])
        return list(dict.fromkeys([*(q for q in self.notes.order if q in own), *own]))

    def with_own_marking(self, policy: Policy) -> Policy:
        own = {
            name: ExplanationRule(points=question.points, rubric=question.rubric)
            for name, question in self.notes.manual.items()
            if question.points
        }
        return policy.model_copy(update={"explanations": own | policy.explanations})

    @property
    def markable(self) -> list[str]:
        return list(self.notes.manual if self.notes.handout else UNNAMED_SECTIONS)
