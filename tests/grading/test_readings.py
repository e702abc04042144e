"""A notebook is read as its author meant it, and trying several answers gains nothing."""

import pytest

from autograder.report import catalogues
from autograder.report.feedback import Feedback
from tests.helpers import (
    ANSWERS,
    ASSIGNMENT,
    FWER,
    SETUP,
    SIX,
    WRONG_FWER,
    diagnoses,
    doubts,
    files,
    ipynb,
    saved,
)

STUB = "def fwer(p, alpha):\n    return ..."
USE = "expected_false_positives = 118 * 0.05\nprob_any_false_positive = fwer(118, 0.05)"
NUMBERS, Q2, SUMMARY = (ANSWERS[part] for part in ("q1.numbers", "q2.function", "q2.summary"))
WITH_HELPER = "def fwer(p, alpha):\n    return 1 - none(p, alpha)"
HELPER = "def none(p, alpha):\n    return (ONE - alpha) ** p"

CLEAR = {
    "stubs below": (20, [FWER, STUB, USE, SIX, "q1_reason = ...\nprob_any_false_positive = ..."]),
    "the handout below": (18, [SETUP, ANSWERS["q3.fix"], ASSIGNMENT.handouts["fixed_evaluate"]]),
    "defined below": (14, [USE, FWER]),
    "below the stub and its use": (14, [STUB, USE, FWER]),
    "defined below in one cell": (14, [f"{USE}\n{FWER}"]),
    "helpers further below": (14, [WITH_HELPER, USE, HELPER, "ONE = 1"]),
    "the set-up last": (26, [Q2, SUMMARY, SETUP]),
    "a corrected draft": (12, [WRONG_FWER, 'q1_reason = "A"', FWER, SIX]),
    "an experiment": (26, [SETUP, Q2, SUMMARY, "auc_scores = [0.5, 0.6]\nauc_mean = 0.55"]),
    "a name for a value": (6, [FWER, "fwer = fwer(10, 0.05)"]),
    "a name for a value at once": (6, [f"{FWER}\nfwer = fwer(10, 0.05)"]),
    "many experiments": (6, [FWER, *(f"fwer = {n}" for n in range(20))]),
    "a type below": (14, [FWER.replace("p,", "p: Count,"), USE, "Count = int"]),
    "a helper's name reused": (6, ["ONE = 1", HELPER, WITH_HELPER, "none = None"]),
    "a cleared namespace": (14, [FWER, USE, "%reset -f"]),
    "below, and reused": (14, [USE, FWER, "prob_any_false_positive = [0.1, 0.2]"]),
}


@pytest.mark.parametrize("case", CLEAR)
def test_a_clear_meaning_costs_nothing(grader, case):
    total, cells = CLEAR[case]
    result = grader.grade(files(ipynb(*cells)))
    assert (result.total, doubts(result)) == (total, [])


def test_a_script_is_read_the_same_way(grader):
    script = "\n".join([USE, FWER, STUB, "expected_false_positives = [1, 2]"])
    result = grader.grade(files(script.encode(), "hf.py"))
    assert (result.total, doubts(result)) == (14, [])


def test_the_student_is_told_that_an_earlier_value_counted(grader):
    result = grader.grade(files(ipynb(WRONG_FWER, "fwer = 3")))
    assert diagnoses(result) == diagnoses(grader.grade(files(ipynb(WRONG_FWER))))
    page = Feedback(ASSIGNMENT, catalogues.load(ASSIGNMENT), result).html("Minta")
    assert "Egy későbbi utasítás (2. cella, 1. sor)" in page


@pytest.mark.parametrize(
    ("cells", "total", "gain"),
    [
        ([FWER, WRONG_FWER], 0, 6),
        ([NUMBERS, "for p in (5, 50):\n    expected_false_positives = p * 0.05"], 4, 4),
        (["ONE = 1", HELPER, WITH_HELPER, "ONE = 0.9"], 0, 6),
        ([SETUP, Q2, SUMMARY, "same = auc_scores\nsame.sort()"], 23, 3),
    ],
)
def test_a_later_value_of_the_right_form_counts_and_is_held(grader, cells, total, gain):
    result = grader.grade(files(ipynb(*cells)))
    assert (result.total, doubts(result), result.doubts[0].would_earn) == (total, ["reused"], gain)


@pytest.mark.parametrize(
    "cells",
    [
        [f'q1_reason = "{letter}"' for letter in "ABCD"],
        [WRONG_FWER, WRONG_FWER.replace("min(1, p * alpha)", "alpha")],
        ["prob_any_false_positive = 1 - 0.95**118\nprob_any_false_positive *= 0.5"],
    ],
)
def test_a_last_word_that_is_wrong_is_final(grader, cells):
    result = grader.grade(files(ipynb(*cells)))
    assert (result.total, doubts(result)) == (0, [])


@pytest.mark.parametrize("number", [3, None])
def test_a_draft_below_the_answer_that_ran_last_is_held(grader, number):
    result = grader.grade(files(saved((SIX, 7), ('q1_reason = "A"', number))))
    assert (result.total, doubts(result)) == (0, ["order"])


def test_the_order_of_the_last_run_counts_where_only_it_works(grader):
    cells = ("p = 118", 1), ("p = None", 3), (NUMBERS.replace("118", "p"), 2)
    result = grader.grade(files(saved(*cells)))
    assert (result.total, doubts(result)) == (8, [])


def test_a_wrong_answer_alone_is_run_only_once(grader, monkeypatch):
    starts, start = [], grader._launcher.start
    monkeypatch.setattr(
        grader._launcher, "start", lambda role, at: starts.append(role) or start(role, at)
    )
    grader.grade(files(saved((SETUP, 9), (WRONG_FWER, 5), (SIX, 2), ("import numpy as np", 1))))
    assert [role.runs_student_code for role in starts] == [False, True]


def test_a_cache_on_disk_is_no_leak(grader):
    cached = "import joblib\nmutual_info_classif = joblib.Memory('c').cache(mutual_info_classif)"
    result = grader.grade(files(ipynb(SETUP, cached, ANSWERS["q4.selection"])))
    assert (result.total, diagnoses(result)) == (9, [])
