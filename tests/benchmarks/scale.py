"""A made-up class through each LMS route: a first run, then a rerun that only writes the outputs.

python -m tests.benchmarks.scale SIZE [moodle] [canvas] [neptun]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import psutil

from autograder.authoring import corpus, sample
from autograder.model.storage import zipped
from autograder.report.tables import raw_csv
from tests.helpers import ANSWERS, ASSIGNMENT, folder_of, table, worksheet

POLICY = "deadline = 2027-03-05T12:00:00\nlate.percent_per_day = 10"
CASES = corpus.read(ASSIGNMENT, corpus.bundled(ASSIGNMENT))


def light(writer, n):
    """A whole notebook whose slow answers are under `if False`: long to compare, quick to run."""
    rng = random.Random(n)
    unused = "\n".join(case.code for case in rng.sample(CASES, 3)).replace("\n", "\n    ")
    student = sample.MadeUp(
        file="hf.ipynb",
        blank=[p for p in ANSWERS if p[:2] != "q1" and "reason" not in p],
        answers={"q2.reason": f"q2_reason = '{rng.choice('ABCD')}'"},
        scratch=f"if False:\n    {unused}",
        explanations=dict.fromkeys(ASSIGNMENT.exercises, f"Kitalált magyarázat, {n}. " * 8),
    )
    return writer.content(student)


def moodle(works):
    names = (f"Minta {n}_{n}_assignsubmission_file/hf.ipynb" for n in works)
    roster = worksheet({n: {"name": f"Minta {n}"} for n in works}, "hu")
    return {"in.zip": zipped(zip(names, works.values(), strict=True)), "roster.csv": roster}


def canvas(works):
    names = (f"minta_{1000 + n}_{90000 + n}_hf.ipynb" for n in works)
    rows = [
        ["Student", "ID", "SIS Login ID", "Section", "HF (1)"],
        ["    Points Possible", "", "", "", "10"],
        *([f"Minta, {n}", str(1000 + n), f"t{n}", "L1", ""] for n in works),
    ]
    return {"in.zip": zipped(zip(names, works.values(), strict=True)), "roster.csv": raw_csv(rows)}


def neptun(works):
    rows = [["Név", "Neptun kód"], *([f"Minta Győző {n}", f"T{n:05}"] for n in works)]
    roster = raw_csv(rows, ";").encode("cp1250")
    return {f"in/hf_t{n:05}.ipynb": work for n, work in works.items()} | {"roster.csv": roster}


def measured(folder):
    """Seconds, and the grader's peak memory in MB."""
    path = "in.zip" if (folder / "in.zip").exists() else "in"
    options = ["--roster", "roster.csv", "--policy", "policy.toml", "--out", "out"]
    command = [sys.executable, "-m", "autograder", "grade", ASSIGNMENT.name, path, *options]
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    assert process.returncode == 0, (folder / "log").read_text()
    return f"{time.perf_counter() - start:.1f} s, {peak / 2**20:.0f} MB"


if __name__ == "__main__":
    size, made_up = int(sys.argv[1]), sample.Writer(ASSIGNMENT)
    submissions = {n: light(made_up, n) for n in range(1, size + 1)}
    for route in (moodle, canvas, neptun):
        if route.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as scratch:
                root = folder_of(Path(scratch), route(submissions) | {"policy.toml": POLICY})
                print(
                    f"{route.__name__}, {size}: first run {measured(root)}; rerun {measured(root)}"
                )
                rows = table(root / "out" / "grades.csv").values()
                assert sum(bool(row["grade"]) for row in rows) == len(rows) == size
