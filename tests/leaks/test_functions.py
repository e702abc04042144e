"""The one line for authors, the notebook's practice, and the engine's parts."""

import json
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import KFold, train_test_split

from autograder.authoring import scaffold
from autograder.leaks import changes, sources
from autograder.leaks.lineage import Lineage, TrackedTable
from autograder.leaks.records import Edit, as_rows
from autograder.model.finding import Finding, Undecided
from autograder.probes.leaks import require_no_leak
from autograder.report.notebook import reference_answers
from autograder.sources import find
from tests.helpers import folder_of, table, vidra

DATA = load_diabetes(return_X_y=True, as_frame=True)
WITHOUT_VIDRA = "import sys; sys.modules['autograder'] = None"


@pytest.fixture(autouse=True)
def _keep_the_wording(monkeypatch):
    monkeypatch.setattr(Finding, "catalogue", None)


def scored(X, y, alpha=1.0):
    A, B, a, b = train_test_split(X, y)
    return Ridge(alpha).fit(A, a).score(B, b)


def scaled(X, y):
    return scored(X / X.std(), y)


def tuned(X, y):
    A, B, a, b = train_test_split(X, y, random_state=0)
    return max(Ridge(alpha).fit(A, a).score(B, b) for alpha in (0.01, 10))


def compared(X, y):
    print(scaled(X, y))
    return scored(X, y)


def compared_by_an_unusual_metric(X, y):
    print(scaled(X, y))
    A, B, a, b = train_test_split(X, y)
    return mean_pinball_loss(b, Ridge().fit(A, a).predict(B), alpha=0.9)


@pytest.mark.parametrize(
    ("function", "key"),
    [
        (scored, None),
        (compared, None),
        (scaled, "leak.by_hand"),
        (tuned, "leak.tuning"),
        (compared_by_an_unusual_metric, "unsure.unexplained"),
        (lambda X, y: 0.5, "unsure.no_evaluation"),
        (lambda X, y: None, "form.blank"),
        (lambda X, y: 1 / 0, "run.exception"),
    ],
)
def test_one_line_tells_a_leak_from_a_doubt(function, key):
    found = None
    try:
        require_no_leak(function, *DATA)
    except Finding as finding:
        found = finding.message.key
        assert isinstance(finding, Undecided) == found.startswith("unsure.")
        assert found not in str(finding)  # it is put into words
    assert found == key


def test_a_watched_splitter_is_given_its_labels():
    given = []

    class Own(KFold):
        def _iter_test_indices(self, X, y, groups):
            given.append(y)
            return super()._iter_test_indices(X, y, groups)

    def evaluate(X, y):
        train, test = next(Own().split(X, y))
        return Ridge().fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])

    require_no_leak(evaluate, *DATA)
    assert DATA[1].equals(given[0])


def test_rows_that_must_stay_unused():
    require_no_leak(lambda X, y: X[:300].mean().tolist(), *DATA, unused_rows=range(300, 442))
    with pytest.raises(Finding, match="leakage"):
        require_no_leak(lambda X, y: X[:301].mean().tolist(), *DATA, unused_rows=range(300, 442))


def test_renamed_parts_of_scikit_learn_stop_nothing():
    script = """
import sklearn.feature_selection as selection, sklearn.feature_selection._mutual_info as private
del selection.mutual_info_regression, private._estimate_mi
from tests.leaks.test_functions import *
require_no_leak(scored, *DATA)
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=find.load("feature-selection").root
    )


@given(
    st.permutations(range(150)), st.integers(30, 150), st.sampled_from([[0, 1, 2, 3], [3, 0, 2]])
)
def test_rows_of_iris_are_never_mistaken(order, count, columns):
    X, rows, lineage = load_iris().data, np.array(order[:count]), Lineage()
    lineage.sources.append(TrackedTable.of(X, as_rows(range(150))))
    part = TrackedTable.of(X[rows][:, columns])
    assert lineage.identify(part)
    is_known = part.rows >= 0
    assert is_known.mean() > 0.7 and (part.rows == rows)[is_known].all()


@given(
    st.sampled_from([*changes.OF_FEATURES, *changes.OF_LABELS]),
    st.sets(st.integers(0, 39), max_size=19),
)
def test_a_change_keeps_types_categories_and_other_rows(style, rows):
    numbers = np.arange(40)
    frame = pd.DataFrame(
        {
            "small": numbers.astype("uint8") * 6,
            "gappy": np.where(numbers % 7, numbers / 3, np.nan),
            "word": np.array(["rare", "a", "b", "b"])[
                numbers.clip(0, 1) + numbers % 3 * (numbers > 0)
            ],
            "when": pd.date_range("2027-01-01", periods=40),
            "label": pd.Categorical(numbers % 2),
        }
    )
    edited = sources.edited(frame, 0, [Edit(style, as_rows(sorted(rows)), "label")])
    pd.testing.assert_frame_equal(edited.drop(index=rows), frame.drop(index=rows))
    assert set(edited.word) == set(frame.word) and set(edited.label) == {0, 1}


@pytest.mark.external
def test_a_new_master_finds_a_leak_under_vidra_and_under_stock_otter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scaffold.master("flats", tmp_path, "en")
    assert vidra("build", "flats", "--out", "built").exit_code == 0
    right = (tmp_path / "built/staff/solution.ipynb").read_text(encoding="utf-8")
    leaking = right.replace(".fit(X_train, y_train)", ".fit(X, y)")
    folder_of(tmp_path / "in", {"right.ipynb": right, "leaking.ipynb": leaking})
    assert vidra("grade", "flats", "in", "--out", "out").exit_code == 0
    expected = {"right": 3, "leaking": 1}
    assert {
        name: float(r["q5"]) for name, r in table(tmp_path / "out/grades.csv").items()
    } == expected
    assert "leak.model" in (tmp_path / "out/feedback/leaking.html").read_text(encoding="utf-8")
    for name, points in expected.items():
        command = ["otter", "run", f"in/{name}.ipynb", "-a", "built/staff/otter-autograder.zip"]
        subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
        tests = json.loads((tmp_path / "results.json").read_text())["tests"]
        assert next(test["score"] for test in tests if test["name"] == "q5") == points


@pytest.mark.parametrize("name", find.available())
@pytest.mark.external
def test_practice_tells_the_line_with_no_vidra_installed(tmp_path, name):
    (tmp_path / "policy.toml").write_text("practice = true")
    options = "--lang", "en", "--policy", tmp_path / "policy.toml", "--no-lesson-html"
    assert vidra("build", name, "--out", tmp_path, *options).exit_code == 0
    book = nbformat.read(tmp_path / "staff/solution.ipynb", 4)
    own, leak = find.load(name), "    X = X / X.std(axis=0) + (X > X.mean(axis=0))"
    practised = [p for p in own.parts if own.test_file(p, "practice").exists()]
    heads = (reference_answers(own)[part.id].partition("\n") for part in practised)
    added = [*(f"{head}\n{leak}\n{body}" for head, _, body in heads), "checker.check_all()"]
    last = len(book.cells)
    book.cells = [
        nbformat.v4.new_code_cell(WITHOUT_VIDRA),
        *book.cells,
        *map(nbformat.v4.new_code_cell, added),
    ]
    NotebookClient(book, resources={"metadata": {"path": tmp_path}}).execute()
    right, wrong = ("".join(o["text"] for o in book.cells[at].outputs) for at in (last, -1))
    assert right.count("No leak found") == len(practised) > 1 and "[fix]" not in right
    assert wrong.count("[fix]") == wrong.count(f"Line 2: {leak.strip()}") == len(practised)
