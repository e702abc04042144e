"""Vidra beside the student's own code, otter and nbgrader, on the same distinct notebooks.

python -m tests.benchmarks.speed NAME CLASS_SIZE

The peers need `pip install nbgrader`. A class of 0 skips them.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from autograder.authoring import sample
from autograder.authoring.build import build
from autograder.checker import otter_tests
from autograder.grading.grader import Grader
from autograder.judge import suite
from autograder.model.options import Options
from autograder.model.storage import save
from autograder.probes.inspector import Inspector
from autograder.probes.student import ENV_KEY, Setup, Student
from autograder.report.notebook import reference_answers
from autograder.sources import find
from tests.benchmarks import peers
from tests.benchmarks.timing import busy_seconds, seconds
from tests.helpers import files, table

JOBS = 2


def student(assignment, n):
    """Complete and right, with a cell of its own, and its own seeds where it may choose them."""
    share = str(0.75 + n % 100 / 1000)
    answers = {
        part: code.replace("range(10)", f"range({n}, {n + 10})").replace("0.8", share)
        for part, code in reference_answers(assignment).items()
    }
    return sample.MadeUp(file=f"s{n}.ipynb", answers=answers, scratch=f"number = {n}")


def run_notebook(notebook):
    exec(
        "\n".join(c.source for c in notebook.cells if c.is_code and "check" not in c.id), own := {}
    )
    return own


def calls_of_the_tests(assignment, namespace):
    """The calls that run a student's function to its end, less those that the notebook made."""
    calls = []

    class Noting(Inspector):
        def call(self, call):
            if not call.recall and not (call.trial and call.trial.stop_at_scorer):
                calls.append(call)
            return super().call(call)

    seen = Student(Noting(namespace), Setup.of(assignment, Options().probe_seed))
    for case in suite.load(assignment):
        otter_tests.call(case.otters, {ENV_KEY: seen})
    return calls


def repeat(calls, namespace):
    """With nothing watched, copied or sent."""
    for call in calls:
        try:
            namespace[call.name](*call.args, **call.kwargs)
        except ValueError, ZeroDivisionError:  # the tests try odd data too
            continue


def one_at_a_time(assignment, writer):
    def graded(content, total):
        assert grader.grade(files(content)).total == total

    namespace = run_notebook(writer.notebook(student(assignment, 0)))
    calls = calls_of_the_tests(assignment, namespace)
    blank = writer.content(sample.MadeUp(file="b.ipynb", blank=[p.id for p in assignment.parts]))
    with threadpool_limits(1), Grader(assignment, Options()) as grader:
        runs = [
            (
                seconds(run_notebook, writer.notebook(student(assignment, n))),
                seconds(repeat, calls, namespace),
                seconds(graded, writer.content(student(assignment, n)), 100),
                seconds(graded, blank, 0),
            )
            for n in range(10)
        ][1:]
    own, called, vidra, empty = map(median, zip(*runs, strict=True))
    print(f"the notebook {own:.2f} s, {len(calls)} calls {called:.2f} s, Vidra {vidra:.2f} s")
    print(f"against the notebook {median(c / a for a, _, c, _ in runs):.2f}x")
    print(f"against the notebook and the calls {median(c / (a + b) for a, b, c, _ in runs):.2f}x")
    print(f"a blank submission {empty:.3f} s")


def grade_class(assignment, notebooks, out):
    """Seconds by the clock, of the grader's own CPU time, and of its sandboxes'."""
    command = [sys.executable, "-m", "autograder", "grade", assignment.name, *notebooks]
    begun, busy = time.perf_counter(), busy_seconds()
    process = psutil.Popen([*command, "--out", out, f"--jobs={JOBS}"], **peers.QUIET)
    while process.status() != psutil.STATUS_ZOMBIE:  # its times can be read until it is waited for
        time.sleep(0.05)
    own, taken = sum(process.cpu_times()[:2]), time.perf_counter() - begun
    assert process.wait() == 0
    assert {row["total"] for row in table(out / "grades.csv").values()} == {"100"}
    return np.array([taken, own, busy_seconds() - busy - own])


def whole_class(assignment, writer, folder, size):
    notebooks = [folder / "class" / f"s{n}.ipynb" for n in range(size)]
    for n, path in enumerate(notebooks):
        save(path, writer.content(student(assignment, n)))
    build(assignment, folder, Options())
    tests = folder / "staff" / "otter-autograder.zip"

    def report(peer, taken):
        print(f"{peer} {taken:.1f} s: Vidra has {taken / vidra:.1f}x the throughput", flush=True)

    few = grade_class(assignment, notebooks[:JOBS], folder / "few")
    everybody = grade_class(assignment, notebooks, folder / "all")
    vidra, (_, own, rest) = everybody[0], everybody - few
    print(f"{size} notebooks {vidra:.1f} s")
    print(
        f"after the start, the grader's CPU time is {own / rest:.1%} of the sandboxes'", flush=True
    )
    report("otter's API", seconds(peers.otter_api, notebooks, tests, JOBS))
    courses = peers.prepare_nbgrader(assignment, notebooks, tests, JOBS, folder / "nbgrader")
    report("nbgrader", seconds(peers.nbgrader, courses))
    assert peers.nbgrader_totals(courses) == {100}


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # as in the sandbox
    chosen, class_size = find.load(sys.argv[1]), int(sys.argv[2])
    one_at_a_time(chosen, made_up := sample.Writer(chosen))
    if class_size:
        with tempfile.TemporaryDirectory() as scratch:
            whole_class(chosen, made_up, Path(scratch), class_size)
