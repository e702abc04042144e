"""The service on loopback: feedback when idle, a deadline rush, and pages for a large class.

python -m tests.benchmarks.rush [UPLOADS_IN_A_MINUTE CLASS_SIZE]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from autograder.authoring import sample
from autograder.grading.grader import Grader
from autograder.model.options import Options
from tests.benchmarks.scale import light
from tests.benchmarks.speed import student
from tests.benchmarks.timing import seconds
from tests.helpers import ASSIGNMENT, files
from tests.web.service import Service, User

WRITER = sample.Writer(ASSIGNMENT)


def idle(lms):
    """As the page does it: ask again when the server says."""

    def until_feedback(user, content):
        user.upload(content, "hf.ipynb")
        while not (progress := user.get("progress").json())["done"]:
            time.sleep(progress["wait"] / 1000)
        assert "100 / 100" in user.get().text

    works = [WRITER.content(student(ASSIGNMENT, n)) for n in range(5)]
    with Grader(ASSIGNMENT, Options()) as grader:
        alone = median(seconds(grader.grade, files(work)) for work in works)
    users = [User(lms, f"i{n}", "idle") for n in range(5)]
    served = median(map(seconds, [until_feedback] * 5, users, works, strict=True))
    print(f"idle: feedback after {served:.2f} s, where grading alone takes {alone:.2f} s")


def all_scores(lms, course, count):
    deadline = time.monotonic() + 60 + 5 * count
    while (arrived := sum(key[0] == course for key in list(lms.scores))) < count:
        assert time.monotonic() < deadline, f"only {arrived} of {count} scores arrived"
        time.sleep(0.5)


def rush(lms, count):
    users = [User(lms, f"r{n}", "rush") for n in range(count)]
    works = [WRITER.content(student(ASSIGNMENT, n)) for n in range(count)]
    start = time.perf_counter()

    def receipt(n):
        time.sleep(max(0, start + 60 * n / count - time.perf_counter()))
        sent = time.perf_counter()
        assert 'class="receipt"' in users[n].upload(works[n], "hf.ipynb").text
        return time.perf_counter() - sent

    with ThreadPoolExecutor(30) as pool:
        times = list(pool.map(receipt, range(count)))
    middle, slow = 1000 * median(times), 1000 * quantiles(times, n=20)[-1]
    print(f"rush: receipts in {middle:.0f} ms, and {slow:.0f} ms at the 95th percentile")
    all_scores(lms, "rush", count)
    assert all(lms.given("rush", f"r{n}") == [100] for n in range(count))
    print(f"rush: all {count} scores arrived, once each, in {time.perf_counter() - start:.0f} s")


def pages(lms, size):
    teacher = User(lms, "t", "large", "Instructor")
    for n in range(size):
        User(lms, f"l{n}", "large").upload(light(WRITER, n), "hf.ipynb")
    all_scores(lms, "large", size)
    saving = median(seconds(partial(teacher.configure, **{"q1.points": n})) for n in (1, 2, 3))
    print(f"{size} students, changing every grade, with the page after it: {saving:.2f} s")
    paths = [
        "", teacher.page_of("l1"), "marking/q1", "settings", "regrade", "report", "similar",
        "report?answers=q1", teacher.page_of("l1").replace("students", "code") + ".html",
        "grades.csv", "grades.xlsx", "changes.csv", "notebook",
    ]  # fmt: skip
    for path in paths:
        first = teacher.get(path)
        assert first.ok
        taken = median(seconds(teacher.get, path) for _ in range(3))
        at_first = first.elapsed.total_seconds()
        print(f"{size} students, /{path}: {taken:.2f} s; at first {at_first:.2f} s")


if __name__ == "__main__":
    uploads, class_size = map(int, sys.argv[1:] or (300, 1000))
    with tempfile.TemporaryDirectory() as scratch, Service(Path(scratch, "data")) as service:
        service.serve(jobs=2)
        platform = service.platform()
        idle(platform)
        if uploads:
            rush(platform, uploads)
        if class_size:
            pages(platform, class_size)
