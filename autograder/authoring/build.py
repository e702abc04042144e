"""`vidra build`: the files for students, and those for staff."""

from pathlib import Path

from autograder.authoring import gradescope, kit
from autograder.model.assignment import Assignment
from autograder.model.options import Options
from autograder.model.storage import save
from autograder.report import notebook


def build(assignment: Assignment, out: Path, options: Options) -> list[Path]:
    checker = kit.for_students(assignment)
    blank = notebook.render(assignment, {}, checker)
    solved = notebook.render(assignment, notebook.reference_answers(assignment), checker)
    files: dict[str, str | bytes] = {
        f"student/{assignment.name}.ipynb": blank.as_ipynb(),
        f"student/{assignment.name}.py": blank.as_script(),
        "staff/solution.ipynb": solved.as_ipynb(),
        "staff/otter-autograder.zip": kit.for_otter(assignment, options.probe_seed),
        "staff/gradescope.zip": gradescope.archive(assignment, options),
    }
    for name, content in files.items():
        save(out / name, content)
    return [out / name for name in files]
