"""Submissions with known verdicts: the solution, the template, and the corpus under reference/."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from autograder.authoring import kit
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.settings import Settings, read_settings
from autograder.model.work import Cell, Work
from autograder.report import notebook

SOLUTION = "solution"  # the id of the one case in which no statement may fail


class Loss(Settings):
    """A part that must not get full marks."""

    at_least: float = 0
    at_most: float | None = None
    diagnosis: str | None = None
    line: str | tuple[str, ...] = ()  # a piece of the guilty line; of several, any will do

    @property
    def pieces(self) -> tuple[str, ...]:
        return (self.line,) if isinstance(self.line, str) else self.line


class CorpusCase(Settings):
    id: str
    note: str
    code: str  # runs after the notebook's set-up cell
    full: tuple[str, ...] = ()
    lost: dict[str, Loss] = {}

    @property
    def parts(self) -> set[str]:
        return {*self.full, *self.lost}


class _File(Settings):
    case: tuple[CorpusCase, ...]


def read(assignment: Assignment, files: Iterable[Path]) -> list[CorpusCase]:
    cases = []
    for file in files:
        for case in read_settings(_File, file).case:
            if unknown := case.parts - {part.id for part in assignment.parts}:
                raise UserError(
                    f"{file}: {case.id} names no part of the assignment: {min(unknown)}"
                )
            cases.append(case)
    return cases


def bundled(assignment: Assignment) -> list[Path]:
    return sorted(assignment.reference.glob("corpus/*.toml"))


def variants(assignment: Assignment, count: int) -> list[tuple[CorpusCase, Work]]:
    """The solution under `count` made-up Neptun codes."""
    parts = tuple(part.id for part in assignment.parts)
    return [
        (
            CorpusCase(id=f"variant {code}", note="", code="", full=parts),
            Work("case.ipynb", notebook.solved(assignment, own_code=code).cells),
        )
        for code in (f"V{n:05}" for n in range(count))
    ]


def as_work(assignment: Assignment, cases: Iterable[CorpusCase]) -> list[tuple[CorpusCase, Work]]:
    """The two notebooks as they are built, then each case."""
    blank = notebook.render(assignment, {}, kit.for_students(assignment))
    solved = notebook.solved(assignment)
    parts = tuple(part.id for part in assignment.parts)
    nothing = dict.fromkeys(parts, Loss(at_most=0))
    setup = tuple(cell for cell in blank.cells if cell.id == "setup")
    work = Work("case.ipynb", ())
    return [
        (CorpusCase(id=SOLUTION, note="", code="", full=parts), replace(work, cells=solved.cells)),
        (
            CorpusCase(id="template", note="", code="", lost=nothing),
            replace(work, cells=blank.cells),
        ),
        *((case, replace(work, cells=(*setup, Cell(case.code)))) for case in cases),
    ]
