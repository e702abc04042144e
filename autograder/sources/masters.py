"""Has otter turn a master notebook into a zip and two notebooks, and records what the zip lacks."""

import re
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
import yaml
from otter.assign.assignment import Assignment
from otter.assign.notebook_transformer import NotebookTransformer
from otter.assign.output import write_output_directories
from otter.assign.solutions import OTTER_INCLUDE_TAG, SOLUTION_CELL_TAG
from otter.assign.tests_manager import AssignmentTestsManager
from otter.assign.utils import run_generate_autograder
from otter.run import AutograderConfig

from autograder.intake import documents, written
from autograder.model.errors import UserError
from autograder.model.otter_assignment import Manual, MasterDetails
from autograder.model.text import read_text
from autograder.model.work import Cell

TITLE = re.compile(r"^#{1,2} +(.+)", re.MULTILINE)
TAGS = {SOLUTION_CELL_TAG, OTTER_INCLUDE_TAG}
MAX_RUBRIC = 2000


class _Questions(AssignmentTestsManager):  # type: ignore[misc]
    def __init__(self, assignment: Any) -> None:
        super().__init__(assignment)
        self.found: dict[str, Any] = {}

    def add_question(self, question: Any) -> None:
        super().add_question(question)
        self.found[question.name] = question


class Master:
    """Runs the steps of `otter assign`, without PDFs, plug-ins or uploads to Gradescope."""

    def __init__(self, file: Path, out: Path) -> None:
        self._file, self._otters = file, Assignment(require_valid_keys=True)
        self._otters.master, self._otters.result = file, out
        with chdir(file.parent):
            self._read()
            with patch.object(nbformat, "read", lambda *_, **__: self._notebook()):
                write_output_directories(self._otters)
            self._generate()
        self.zip: Path = self._otters.ag_zip_path
        self.student_folder: Path = self._otters.get_stu_path()
        self.solution: Path = self._otters.ag_notebook_path

    def _notebook(self) -> Any:
        """Read the master in any encoding."""
        return nbformat.reads(read_text(self._file), 4)  # type: ignore[no-untyped-call]

    def _read(self) -> None:
        notebook = self._notebook()
        trial = Assignment(require_valid_keys=True)
        trial.master, trial.lang = self._file, "python"
        self._questions = _Questions(trial)
        try:
            NotebookTransformer(trial, self._questions).transform_notebook(notebook)
            for question in self._questions.found.values():
                # Fail early, naming the question.
                self._questions.determine_question_point_value(question)
        except yaml.YAMLError as error:
            where = next(reversed(self._questions.found), "its first configuration")
            tip = "put a text that has a colon in quotes"
            raise UserError(f"a slip in or after {where}; {tip}: {error}") from error
        if not self._questions.found:
            is_handout = "otter" in notebook.metadata or "grader.check" in str(notebook.cells)
            what = "is a notebook for students" if is_handout else "has no `# BEGIN QUESTION` cell"
            raise UserError(f"{what}; give the master notebook, or the autograder zip")
        self._otters.lang = (
            notebook.metadata.get("kernelspec", {}).get("language", "python").lower()
        )
        if self._otters.lang != "python":
            raise UserError("is not in Python, and Vidra grades no other language")

    def _generate(self) -> None:
        otters = self._otters
        settings = otters.generate.get_user_config() if otters.generate else {}
        for key in ("course_id", "assignment_id", "token"):
            settings.pop(key, None)
        if otters.seed and otters.seed.variable:
            settings |= {
                "seed": otters.seed.autograder_value,
                "seed_variable": otters.seed.variable,
            }
        if otters.seed_required and not isinstance(settings.get("seed"), int):
            raise UserError("has a `# SEED` line, but its configuration gives no seed")
        self.plugins = [*otters.plugins, *settings.pop("plugins", ())]
        otters.generate = AutograderConfig(settings)
        run_generate_autograder(otters, None, None)

    @property
    def inputs(self) -> list[Path]:
        """The files that the master's configuration names."""
        otters = self._otters
        single = otters.config_file, otters.requirements, otters.environment
        named = [*otters.files, *otters.autograder_files, *otters.student_files, *single]
        return [self._file.parent / name for name in named if isinstance(name, str)]

    def copy_solution_files(self, folder: Path) -> None:
        """Copy the files that a student would hand in beside the notebook."""
        for name in self._otters.student_files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._file.parent / name, folder / name)

    def notes(self, files: Path) -> MasterDetails:
        """The details that the zip lacks. `files` is the zip's unpacked `files` folder."""
        handout, solution = _cells(self.student_folder / self._file.name), _cells(self.solution)
        code = "\n".join(cell.source for cell in solution if cell.is_code)
        texts = "\n".join(cell.source for cell in handout if not cell.is_code)
        shipped = (f.relative_to(files) for f in sorted(files.rglob("*")) if f.is_file())
        return MasterDetails(
            title=next(iter(TITLE.findall(texts)), "").strip()[:200],
            order=tuple(self._questions.found),
            manual=self._manual(solution),
            withheld=tuple(
                name.as_posix()
                for name in shipped
                if not (self.student_folder / name).exists() and not _is_named(name, code)
            ),
            handout=handout,
            solution=solution,
        )

    def _manual(self, solution: tuple[Cell, ...]) -> dict[str, Manual]:
        """The manual questions. The handout has the solution's cells, minus its written answers."""
        cells = nbformat.read(self.solution, 4).cells  # type: ignore[no-untyped-call]
        tags = [
            set(c.metadata.get("tags", ())) if c.cell_type == "markdown" else set() for c in cells
        ]
        texts = [n for n, own in enumerate(tags) if {SOLUTION_CELL_TAG} == own & TAGS]
        bracketed = [q for q in self._questions.found.values() if q.manual or q.export]
        found = {}
        for question, span in zip(bracketed, written.bracketed(solution), strict=True):
            first, end = (at - sum(n < at for n in texts) for at in (span.start, span.stop))
            rubric = "\n\n".join(
                written.unbracketed(solution[n].source) for n in texts if n in span
            )
            if question.manual:
                # A question with tests has no manual points. Otter's default is one point.
                is_tested = self._questions.has_tests(question)
                points = 0 if is_tested else 1 if question.points is None else question.points
                found[question.name] = Manual(
                    points=points, first=first, end=end, rubric=rubric[:MAX_RUBRIC]
                )
        return found


def _cells(notebook: Path) -> tuple[Cell, ...]:
    cells = documents.read(notebook.name, notebook.read_bytes()).cells
    return tuple(replace(cell, id="", run_number=None, ran_well=False) for cell in cells)


def _is_named(file: Path, code: str) -> bool:
    """Whether the code mentions the file: by its name, by a parent folder, or as a module."""
    names = [file.name, *(f"{folder}/" for folder in file.parts[:-1]), *map(repr, file.parts[:-1])]
    module = re.escape(file.parts[0].removesuffix(".py"))
    is_imported = re.search(rf"^\s*(from|import) +{module}\b", code, re.MULTILINE)
    return bool(is_imported) or any(name in code.replace('"', "'") for name in names)
