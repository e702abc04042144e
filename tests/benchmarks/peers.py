"""otter and nbgrader by their own batch routes, with Vidra's tests and one process a core."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}
OTTER_LOOP = """
import sys
from otter.api import grade_submission
for path in sys.argv[2:]:
    assert grade_submission(path, sys.argv[1], quiet=True).total == 100
"""
# Spares nbgrader the import of otter, which only the format of the tests would ask for.
NBGRADER_PRELUDE = """
import sys, types
sys.path.append({files!r})
class test_case:
    def __init__(self, **_): pass
    def __call__(self, function): self.call_func = function; return self
sys.modules["otter"] = sys.modules["otter.test_files"] = types.SimpleNamespace(test_case=test_case)
def run_tests(path):
    exec(open(path).read(), found := {{}})
    for case in found.values():
        if isinstance(case, test_case): case.call_func(globals())
"""


def side_by_side(commands):
    """Run (arguments, folder) pairs at once."""
    running = [subprocess.Popen(c, cwd=cwd, env=ENVIRONMENT, **QUIET) for c, cwd in commands]
    assert [process.wait() for process in running] == [0] * len(running)


def otter_api(notebooks, tests, jobs):
    loop = [sys.executable, "-c", OTTER_LOOP, tests]
    side_by_side([([*loop, *notebooks[job::jobs]], tests.parent) for job in range(jobs)])


def _for_nbgrader(assignment, path, unpacked):
    def graded(source, name, points):
        cell = nbformat.v4.new_code_cell(source, id=name)
        flags = {"grade": True, "locked": True, "solution": False, "task": False}
        cell.metadata.nbgrader = flags | {"grade_id": name, "points": points, "schema_version": 3}
        return cell

    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if "check" not in cell.id]
    notebook.cells.append(
        nbformat.v4.new_code_cell(NBGRADER_PRELUDE.format(files=f"{unpacked}/files"))
    )
    for n, part in enumerate(assignment.parts):
        notebook.cells.append(
            graded(f"run_tests('{unpacked}/tests/{part.id}.py')", f"t{n}", part.points)
        )
    return notebook


def prepare_nbgrader(assignment, notebooks, tests, jobs, folder):
    """The public check cells are removed: nbgrader would run them, and the others skip them."""
    zipfile.ZipFile(tests).extractall(folder / "tests")
    courses = [folder / f"course{job}" for job in range(jobs)]
    for job, course in enumerate(courses):
        own = {f"submitted/s{n}": path for n, path in enumerate(notebooks[job::jobs])}
        for place, path in (own | {"source": notebooks[0]}).items():
            (course / place / "hw").mkdir(parents=True)
            nbformat.write(
                _for_nbgrader(assignment, path, folder / "tests"), course / place / "hw/hw.ipynb"
            )
    side_by_side([(["nbgrader", "generate_assignment", "hw"], course) for course in courses])
    return courses


def nbgrader(courses):
    side_by_side([(["nbgrader", "autograde", "hw"], course) for course in courses])


def nbgrader_totals(courses):
    side_by_side([(["nbgrader", "export"], course) for course in courses])
    lines = [x for course in courses for x in (course / "grades.csv").read_text().splitlines()[1:]]
    return {float(line.split(",")[-2]) for line in lines}
