"""Vidra beside the student's own code, otter and nbgrader, on the same distinct notebooks.

python -m tests.benchmarks.speed [CLASS_SIZE]      (needs `pip install nbgrader`; 0 skips the peers)
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from autograder.authoring import sample
from autograder.authoring.build import build
from autograder.grading.grader import Grader
from autograder.model.options import Options
from autograder.model.storage import save
from tests.benchmarks import peers
from tests.helpers import ANSWERS, ASSIGNMENT, files, table


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def student(n):
    """Complete and right, with seeds and a training share of its own."""
    answers = {
        "q2.summary": ANSWERS["q2.summary"].replace("range(10)", f"range({n}, {n + 10})"),
        "q4.selection": ANSWERS["q4.selection"].replace("0.8", str(0.75 + n % 100 / 1000)),
    }
    return sample.MadeUp(file=f"s{n}.ipynb", answers=answers)


def one_at_a_time(writer):
    def own_code(n):
        cells = writer.notebook(student(n)).cells
        exec("\n".join(c.source for c in cells if c.is_code and "check" not in c.id), {})

    def graded(content, total):
        assert grader.grade(files(content)).total == total

    blank = writer.content(sample.MadeUp(file="b.ipynb", blank=list(ANSWERS)))
    with Grader(ASSIGNMENT, Options()) as grader:
        runs = [
            (
                seconds(own_code, n),
                seconds(graded, writer.content(student(n)), 100),
                seconds(graded, blank, 0),
            )
            for n in range(10)
        ][1:]
    own, vidra, empty = map(median, zip(*runs, strict=True))
    print(f"own code {own:.2f} s, Vidra {vidra:.2f} s: {median(b / a for a, b, _ in runs):.2f}x")
    print(f"a blank submission {empty:.3f} s")
    return vidra


def whole_class(writer, folder, size, further):
    notebooks = [folder / "class" / f"s{n}.ipynb" for n in range(size)]
    for n, path in enumerate(notebooks):
        save(path, writer.content(student(n)))
    build(ASSIGNMENT, folder, Options())
    tests = folder / "staff" / "otter-autograder.zip"

    def vidra(jobs):
        command = [
            "vidra",
            "grade",
            ASSIGNMENT.name,
            "class",
            "--out",
            f"o{jobs}",
            f"--jobs={jobs}",
        ]
        peers.side_by_side([(command, folder)])
        assert {row["total"] for row in table(folder / f"o{jobs}/grades.csv").values()} == {"100"}

    single = median(seconds(peers.otter_run, path, tests) for path in notebooks[:3])
    print(f"otter run {single:.1f} s: Vidra is {single / further:.1f}x faster")
    one, two = seconds(vidra, 1), seconds(vidra, 2)
    print(f"{size} notebooks: one job {one:.1f} s, two jobs {two:.1f} s: {one / two:.2f}x")
    otter = seconds(peers.otter_api, notebooks, tests, 2)
    print(f"otter's API in two loops {otter:.1f} s: Vidra has {otter / two:.1f}x the throughput")
    for is_stripped in (False, True):
        courses = peers.prepare_nbgrader(
            notebooks, tests, 2, folder / str(is_stripped), is_stripped
        )
        taken = seconds(peers.nbgrader, courses)
        assert peers.nbgrader_totals(courses) == {100}
        print(
            f"nbgrader, {is_stripped=}: {taken:.1f} s: Vidra has {taken / two:.1f}x the throughput"
        )


if __name__ == "__main__":
    class_size, made_up = int(sys.argv[1]) if sys.argv[1:] else 40, sample.Writer(ASSIGNMENT)
    each = one_at_a_time(made_up)
    if class_size:
        with tempfile.TemporaryDirectory() as scratch:
            whole_class(made_up, Path(scratch), class_size, each)
