"""An otter assignment, as Vidra stores it after otter has read it."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat

from autograder.model.assignment import Assignment, Part
from autograder.model.policy import ExplanationRule, Policy
from autograder.model.settings import Settings
from autograder.model.work import Cell

DESCRIPTION = "assignment.json"  # the file in the assignment's cache folder
# Names for the manual questions of a zip, in order. Only a master notebook has real names.
UNNAMED_SECTIONS = tuple(f"manual{number}" for number in range(1, 41))


class Question(Part):
    """One test file. `defines` lists the student's names that its cases use."""

    points: NonNegativeFloat
    file: str  # the name passed to `grader.check`
    all_or_nothing: bool = False

    @property
    def exercise(self) -> str:
        return self.id

    @property
    def is_all_or_nothing(self) -> bool:
        return self.all_or_nothing


class Manual(Settings):
    """A manually marked question, and the range of its cells in the handout."""

    points: NonNegativeFloat
    first: int
    end: int
    rubric: str = ""  # the solution's text


class MasterDetails(Settings):
    """The information in a master notebook that otter's zip lacks."""

    title: str = ""
    order: tuple[str, ...] = ()  # the names of all questions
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
    # Where the names that tests use come from: `module:name`, or "" if the student defines it.
    meanings: dict[str, str] = {}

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
