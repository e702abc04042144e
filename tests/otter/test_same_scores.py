"""Vidra against stock `otter run`, on an assignment that has every habit of test authors."""

import tomllib
from pathlib import Path

import pytest

from tests.helpers import files, scores
from tests.otter.courses import autograder, functions, grader_of, notebook, ok, stock_otter

HABITS = tomllib.loads(Path(__file__).with_name("habits.toml").read_text(encoding="utf-8"))
FILES = {
    "data/made_up.csv": "name,size,day\na,1.5,2027-01-04\nb,,2027-01-05\n",
    "helping.py": "import hashlib\ndef digest(x):\n    return hashlib.md5(x.encode()).hexdigest()",
}
IMPORTS = "import numpy as np, pandas as pd, matplotlib.pyplot as plt"
TWO = ">>> a\n1", ">>> b\n1"
# How points are shared out, and where a question is checked.
RULES = {
    "listed": ok("listed", *TWO, points=[1, 3]),
    "whole": ok("whole", *TWO, points=5, all_or_nothing=True),
    "rest": ok("rest", {"code": TWO[0], "points": 1}, {"code": TWO[1], "hidden": True}, points=4),
    "free": ok("free", *TWO, points=0),
    **{name: ok(name, ">>> step\n2") for name in ("twice", "tagged", "unchecked", "failed_cell")},
}


def submission(answer):
    cells = [IMPORTS]
    for name, habit in HABITS.items():
        cells += [habit.get(answer, ""), f"grader.check({name!r})"]
    last = {"right": 2, "wrong": 3}.get(answer, "...")
    return notebook(
        *cells,
        f"a, b = 1, {last} == 2 and 1",
        "step = 1\ngrader.check('twice')",
        f"step = {last}\ngrader.check('twice')",
        ("step = 0", {"tags": ["otter_ignore"]}),
        ("pass", {"otter": {"tests": ["tagged"]}}),
        "step = 5\n1 / 0\ngrader.check('failed_cell')",
        f"step = {last}",
    )


@pytest.fixture(scope="module")
def zip_file(tmp_path_factory):
    tests = {
        name: ok(name, *habit["doctests"])
        if "doctests" in habit
        else functions(name, habit["functions"])
        for name, habit in HABITS.items()
    }
    path = tmp_path_factory.mktemp("habits") / "autograder.zip"
    return autograder(path, tests | RULES, FILES, {"seed": 42})


@pytest.fixture(scope="module")
def habits_grader(zip_file):
    with grader_of(zip_file) as running:
        yield running


@pytest.mark.parametrize("answer", ["right", "wrong", "blank"])
@pytest.mark.external
def test_every_question_scores_as_under_otter(habits_grader, zip_file, tmp_path, answer):
    content = submission(answer)
    result = habits_grader.grade(files(content))
    assert scores(result) == pytest.approx(stock_otter(zip_file, content, tmp_path), abs=1e-4)
    assert result.doubts == ()
    short = {part.id for part in result.parts if part.score < part.points}
    assert short == (set() if answer == "right" else {*HABITS, *RULES} - {"free"})
