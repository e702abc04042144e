"""A class of made-up students, each described by how their work differs from the solution."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from autograder.authoring import corpus, kit, survey
from autograder.intake import explanations
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.settings import Settings, read_settings
from autograder.model.storage import save, zipped
from autograder.model.work import Cell
from autograder.report import notebook

FILE = "sample-class.toml"
LABEL = ".made-up"  # tells a demo's folder from a real class's


class MadeUp(Settings):
    file: str  # its extension decides the format
    cases: tuple[str, ...] = ()  # of the corpus, in place of the reference answers
    answers: dict[str, str] = {}
    blank: tuple[str, ...] = ()
    scratch: str = ""  # an extra cell after the set-up
    explanations: dict[str, str] = {}
    encoding: Literal["utf-8", "utf-8-sig", "utf-16", "cp1250"] = "utf-8"
    is_cut_off: bool = False


class _Class(Settings):
    student: tuple[MadeUp, ...]


class Writer:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._cases = {c.id: c for c in corpus.read(assignment, corpus.bundled(assignment))}
        self._reference = notebook.reference_answers(assignment)
        self._template = notebook.render(assignment, {}, kit.for_students(assignment))

    def notebook(self, student: MadeUp) -> notebook.Notebook:
        answers = self._reference | student.answers
        if unknown := set(student.cases) - self._cases.keys():
            raise UserError(f"{FILE}: {student.file}: the corpus has no case {min(unknown)}")
        for case in (self._cases[name] for name in student.cases):
            first, *others = (part.id for part in self._assignment.parts if part.id in case.parts)
            answers |= {first: case.code.strip()} | dict.fromkeys(others, "")
        texts = {p.replace(".", "-"): code for p, code in answers.items() if p not in student.blank}
        texts |= {explanations.cell_id(key): text for key, text in student.explanations.items()}
        cells = []
        for cell in self._template.cells:
            cells.append(replace(cell, source=texts.get(cell.id, cell.source)))
            if cell.id == "setup" and student.scratch:
                cells.append(Cell(student.scratch.strip(), id="scratch"))
        return replace(self._template, cells=tuple(cells))

    def content(self, student: MadeUp) -> bytes:
        work = self.notebook(student)
        text = work.as_script() if student.file.endswith(".py") else work.as_ipynb()
        content = text.encode(student.encoding, errors="replace")
        if student.file.endswith(".zip"):
            content = zipped([(f"hf/{self._assignment.name}.ipynb", content)])
        return content[: len(content) // 2] if student.is_cut_off else content


def write(assignment: Assignment, folder: Path) -> None:
    if isinstance(assignment, OtterAssignment):
        files = list(_of_master(assignment))
    else:
        writer, listed = Writer(assignment), read_settings(_Class, assignment.reference / FILE)
        files = [(student.file, writer.content(student)) for student in listed.student]
    for name, content in [(LABEL, b""), *files]:
        save(folder / name, content)


def _of_master(assignment: OtterAssignment) -> Iterator[tuple[str, bytes]]:
    """The solution, the handout, and a mutant for each of the first questions."""
    if not assignment.notes.solution:
        raise UserError(
            "a zip holds no solution to make up students from; give the master notebook"
        )
    solution = survey.solution_of(assignment)
    slips = {
        m.question: m.work.cells for m in reversed(list(survey.mutants_of(solution, assignment)))
    }
    for number, cells in enumerate(
        [solution.cells, assignment.notes.handout, *slips.values()][:8], 1
    ):
        named = tuple(replace(cell, id=f"cell-{n}") for n, cell in enumerate(cells))
        content = notebook.Notebook(named, frozenset()).as_ipynb().encode()
        for name, data in [(f"{assignment.name}.ipynb", content), *solution.companions.items()]:
            yield f"minta-{number}/{name}", data
