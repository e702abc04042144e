"""`vidra build`: the files for students, and those for staff."""

from pathlib import Path

from autograder.authoring import kit, notebook
from autograder.model.assignment import Assignment
from autograder.model.options import Options
from autograder.model.storage import save


def build(assignment: Assignment, out: Path, options: Options) -> list[Path]:
    blank = notebook.render(assignment, answers={})
    solved = notebook.render(assignment, notebook.reference_answers(assignment))
    files: dict[str, str | bytes] = {
        f"student/{assignment.name}.ipynb": blank.as_ipynb(),
        f"student/{assignment.name}.py": blank.as_script(),
        "staff/solution.ipynb": solved.as_ipynb(),
        "staff/otter-autograder.zip": kit.for_otter(assignment, options.probe_seed),
    }
    for name, content in files.items():
        save(out / name, content)
    return [out / name for name in files]
