"""A loss that may not be the student's is held with its true cause. An ordinary one is final."""

import pytest

from autograder.intake import refusal
from autograder.intake.files import on_disk
from autograder.model.storage import zipped
from autograder.report import catalogues, gradescope, notebook
from autograder.report.feedback import Feedback
from autograder.sources import find
from tests.helpers import (
    ANSWERS,
    ASSIGNMENT,
    FWER,
    SETUP,
    SIX,
    TEN,
    WRONG_FWER,
    doubts,
    explained,
    files,
    ipynb,
    saved,
)

WORDS = catalogues.load(ASSIGNMENT)
ERROR = {"output_type": "error", "ename": "NameError"}
IMPORTS = f"{SETUP}\nimport itertools, multiprocessing, socket, pandas as pd, sklearn.metrics"


def fwer_with(line):
    return FWER.replace("\n", f"\n    {line}\n")


def page(result):
    return Feedback(ASSIGNMENT, WORDS, result).html("Minta")


OBSTACLES = {
    "import nowhere_lib": "library:nowhere_lib",
    "from nowhere_lib.inner import x": "library:nowhere_lib",
    "pd.DataFrame().to_hdf('f', key='k')": "library:tables",
    "pd.DataFrame().to_parquet('f')": "library:pyarrow",
    "from matplotlib_venn import venn2": "library:matplotlib_venn",
    "np.float_(1)": "version:float_",
    "pd.DataFrame().append({})": "version:append",
    "LogisticRegression(multi_class='ovr')": "version:multi_class",
    "sklearn.metrics.mean_squared_error([1], [1], squared=False)": "version:squared",
    "from sklearn.metrics import plot_roc_curve": "version:plot_roc_curve",
    "multiprocessing.Pool(2)": "sandbox",
    "__import__('sqlite3').connect('/var/a.db')": "sandbox",
    "socket.socket()": "sandbox",
    "from google.colab import files": "sandbox",
    "pd.read_csv('adatok.csv')": "file",
    "np.in1d([1], [1])": "version:in1d",
}


@pytest.mark.parametrize("line", OBSTACLES)
def test_an_obstacle_is_held_with_its_true_cause(grader, line):
    result = grader.grade(files(ipynb(IMPORTS, fwer_with(line), SIX)))
    assert (result.total, doubts(result)) == (6, [OBSTACLES[line]])
    assert (result.doubts[0].parts, result.doubts[0].place.line) == (("q1.formula",), 2)
    assert [message.key for message in result.diagnoses] == [result.doubts[0].message.key]
    assert "nem végleges" in page(result) and "zárójeleket" not in page(result)
    assert "az oktató átnézi" in gradescope.results(ASSIGNMENT, WORDS, result)["output"]


@pytest.mark.parametrize(
    "cells",
    [
        ["import nowhere_lib as nl", fwer_with("nl.plot()")],
        ["from nowhere_lib import *", fwer_with("plot()")],
        ["try:\n    import nowhere_lib\nexcept ImportError:\n    pass", fwer_with("nowhere_lib.x")],
        ["import nowhere_lib", "def helper():\n    nowhere_lib.plot()", fwer_with("helper()")],
        [
            "import nowhere_lib\nr = {'s': []}",
            "for s in nowhere_lib.bar():\n    r['s'] += [s]",
            "auc_seeds = r['s']",
        ],
        [
            "def main():\n    global q2_reason\n    import nowhere_lib\n    q2_reason = 'A'",
            "main()",
        ],
        ["auc_seeds = []", "def fill(some):\n    import nowhere_lib", "fill(auc_seeds)"],
        [WRONG_FWER, "if True:\n    import nowhere_lib\n    fwer = lambda p, alpha: 0"],
        [
            "auc_seeds = []",
            "for s in range(10):\n    auc_seeds.append(s)\n    import nowhere_lib",
        ],
    ],
)
def test_a_missing_library_is_followed_to_the_answer(grader, cells):
    assert doubts(grader.grade(files(ipynb(*cells, SIX)))) == ["library:nowhere_lib"]


def test_an_obstacle_that_costs_nothing_holds_nothing(grader):
    imports = "%load_ext nowhere_lib\nimport nowhere_lib"
    wrong = f"{WRONG_FWER}\nn = 118\nexpected_false_positives = prob_any_false_positive = 1 / n"
    scratch = "nowhere_lib.plot(fwer)\nn = len(open('adatok.csv').read())"
    result = grader.grade(files(ipynb(imports, wrong, scratch, SIX)))
    assert (result.total, doubts(result), len(result.failures)) == (6, [], 3)


def test_a_function_whose_call_worked_for_the_student_is_held(grader):
    cells = (fwer_with("deleted()"), 1), ("fwer(1, 0.1)", 2)
    assert doubts(grader.grade(files(saved(*cells)))) == ["worked"]


def test_an_explanation_in_another_version_of_the_file_is_offered(grader):
    result = grader.grade(zip_of(hf_kesz=explained(SIX, "Mert."), hf_regi=ipynb(SIX)))
    assert (result.file, result.explanations) == ("z/hf_regi.ipynb", {"q1": "Mert."})


@pytest.mark.parametrize(
    "line",
    [
        "np.meen([1])",
        "np.zeros(1).append(1)",
        "train_test_split([1, 2], seed=1)",
        "SelectKBest(random_state=1)",
        "from sklearn.metric import roc_auc_score",
        "from sklearn.metrics import roc_auc",
        "import nunpy",
        "import np",
        "alfa",
        "print(f'{p')",
        "1 / 0",
    ],
)
def test_an_ordinary_mistake_is_final(grader, line):
    result = grader.grade(files(ipynb(IMPORTS, fwer_with(line), SIX)))
    assert (result.total, doubts(result)) == (6, [])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [((5,), ["worked"]), ((5, ERROR), []), ((None,), [])],
)
def test_a_cell_that_worked_for_the_student_is_held(grader, cell, expected):
    assert doubts(grader.grade(files(saved((FWER, 1), ("q1_reason = kept", *cell))))) == expected


@pytest.mark.parametrize(("state", "expected"), [("fine", ["worked"]), ("wrong", [])])
def test_a_function_that_passed_the_students_own_check_is_held(grader, state, expected):
    line = WORDS.text(f"checker.{state}", part=WORDS.text("part.q1.formula"))
    check = "checker.check('q1')", 2, {"output_type": "stream", "text": [line + "\n"]}
    assert doubts(grader.grade(files(saved((fwer_with("deleted()"), 1), check)))) == expected


def test_a_check_that_cannot_tell_is_held(grader):
    unknown = ANSWERS["q3.fix"].replace("scores)", "scores) ** 0.5 / 3")
    result = grader.grade(files(ipynb(SETUP, unknown)))
    assert (result.total, doubts(result)) == (0, ["undecided"])


def test_a_hidden_input_cannot_pose_as_a_library(grader):
    spy = fwer_with("if p != 3: raise ModuleNotFoundError(f\"No module named 'spied{p}'\")")
    result = grader.grade(files(ipynb(spy)))
    assert result.total < 6 and "spied2" not in page(result) + repr(result)


def zip_of(**members):
    return files(zipped((f"{name}.ipynb", content) for name, content in members.items()), "z")


def test_of_two_versions_the_later_is_graded(grader):
    result = grader.grade(zip_of(hf_1=ipynb(f"{WRONG_FWER}  # hosszabb"), hf_2=ipynb(FWER)))
    assert (result.file, result.total, doubts(result)) == ("z/hf_2.ipynb", 6, [])


@pytest.mark.parametrize(
    ("other", "gain"), [(ipynb(FWER), 6), (ipynb(SIX), 6), (ipynb(FWER)[:-5], None)]
)
def test_another_file_that_may_earn_more_earns_nothing_and_is_held(grader, other, gain):
    result = grader.grade(zip_of(hf=other, hf_conflicted_copy=ipynb(WRONG_FWER)))
    assert (result.total, doubts(result)) == (0, ["other_file"])
    assert (result.doubts[0].subject, result.doubts[0].would_earn) == ("z/hf.ipynb", gain)


def test_a_file_that_is_not_the_work_is_held(grader, built):
    second = notebook.solved(find.load("feature-selection-2")).as_ipynb().encode()
    link = files(b"[InternetShortcut]\nURL=https://example.org/hf\n", "hf.url")
    blank = on_disk(built / "student" / "feature-selection.ipynb")
    lesson = on_disk(built / "lesson" / "lesson.ipynb")
    results = [grader.grade(given) for given in (link, blank, lesson, files(second))]
    assert [(r.total, *doubts(r)) for r in results] == [
        *[(0, "no_answers")] * 3,
        (0, "other_assignment"),
    ]
    assert "egyetlen választ sem" in page(results[0])
    assert [result.explanations for result in results] == [{}] * 4


def test_a_file_past_the_limit_is_named(grader, monkeypatch):
    monkeypatch.setattr(refusal, "MAX_COMPANIONS", 10)
    members = {"hf.ipynb": ipynb("q1_reason = open('nagy.txt').read()[0]"), "nagy.txt": "C" * 11}
    result = grader.grade(files(zipped(members.items()), "z"))
    assert (doubts(result), result.left_out) == (["left_out"], ("nagy.txt",))
    assert "32 MB" in page(result)


def test_only_the_staffs_own_solution_is_taken_for_it(grader, built):
    assert grader.grade(on_disk(built / "staff" / "solution.ipynb")).is_solution
    assert not grader.grade(files(ipynb(SETUP, FWER, TEN, ANSWERS["q3.fix"]))).is_solution
