"""Vidra beside `otter run` on any otter assignments: do the scores agree, and at what CPU time?

python -m tests.benchmarks.otter_courses FOLDER...

Each FOLDER has an autograder.zip, and a subfolder with one notebook for each submission.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from autograder.grading.grader import Grader
from autograder.intake.files import on_disk
from autograder.model.options import Options
from autograder.sources import find
from tests.benchmarks import peers
from tests.benchmarks.timing import busy_seconds
from tests.helpers import scores

ROUNDS = 3


def timed(action, *arguments):
    before = busy_seconds()
    result = action(*arguments)
    time.sleep(0.1)  # for the processes that are still ending
    return result, busy_seconds() - before


def stock_otter(notebook, zip_file):
    with tempfile.TemporaryDirectory() as out:
        peers.side_by_side([(["otter", "run", notebook, "-a", zip_file], out)])
        tests = json.loads(Path(out, "results.json").read_text())["tests"]
    return {test["name"]: test["score"] for test in tests if "score" in test}


def compare(folder):
    zip_file, totals = folder / "autograder.zip", [0, 0]
    notebooks = [n for n in sorted(folder.glob("*/*.ipynb")) if n.parent.name != "master"]
    with Grader(find.load(str(zip_file)), Options()) as grader:
        for notebook in notebooks:
            expected, theirs = timed(stock_otter, notebook, zip_file)
            runs = [timed(grader.grade, on_disk(notebook)) for _ in range(ROUNDS + 1)][1:]
            found = scores(runs[0][0])
            if differing := [q for q in expected if abs(expected[q] - found.get(q, 0)) > 1e-4]:
                print(f"  {notebook.parent.name} differs in {', '.join(differing)}")
            totals = [totals[0] + theirs, totals[1] + median(seconds for _, seconds in runs)]
    print(
        f"{folder.name:<24}{totals[0]:>7.2f} s{totals[1]:>7.2f} s{totals[0] / totals[1]:>7.1f}x",
        flush=True,
    )
    return totals


if __name__ == "__main__":
    otter, vidra = map(sum, zip(*(compare(Path(f).resolve()) for f in sys.argv[1:]), strict=True))
    print(f"otter run {otter:.1f} s, Vidra {vidra:.1f} s: {otter / vidra:.1f}x")
