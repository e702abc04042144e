"""`vidra build`: the files for students, and those for staff."""

from collections.abc import Iterator
from pathlib import Path

from autograder.authoring import gradescope, kit, lesson
from autograder.grading import checks
from autograder.model.assignment import Assignment
from autograder.model.options import Options
from autograder.model.storage import save
from autograder.report import catalogues, notebook


def _files(
    assignment: Assignment, options: Options, runs_lesson: bool
) -> Iterator[tuple[str, str | bytes]]:
    checker = kit.for_students(assignment)
    blank = notebook.render(assignment, {}, checker)
    yield f"student/{assignment.name}.ipynb", blank.as_ipynb()
    yield (
        f"student/{assignment.name}.py",
        blank.as_script(catalogues.load(assignment).text("notebook.script")),
    )
    yield "staff/solution.ipynb", notebook.solved(assignment, checker).as_ipynb()
    yield "staff/otter-autograder.zip", kit.for_otter(assignment, options.probe_seed)
    yield "staff/gradescope.zip", gradescope.archive(assignment, options)
    if (assignment.templates / assignment.language / lesson.TEMPLATE).exists():
        taught = notebook.render(assignment, {}, template=lesson.TEMPLATE)
        yield "lesson/lesson.ipynb", taught.as_ipynb()
        if runs_lesson:
            yield "lesson/lesson.html", lesson.executed_html(assignment, taught)


def build(
    assignment: Assignment, out: Path, options: Options, *, runs_lesson: bool = False
) -> list[Path]:
    checks.load(assignment)  # no handout goes out whose tests cannot be run
    written = []
    for name, content in _files(assignment, options, runs_lesson):
        save(out / name, content)
        written.append(out / name)
    return written
