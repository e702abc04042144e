"""`vidra leaks`, on made-up programs and data."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from autograder.model.storage import zipped
from tests.helpers import folder_of, ipynb, table, vidra
from tests.pages import faults_of

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text(encoding="utf-8"))
START = """import numpy as np, pandas as pd
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, Normalizer, StandardScaler
"""
LEAKING, CLEAN = (START + PROGRAMS[name]["code"] for name in ("filled_after_the_split", "nested"))


def people():
    rng = np.random.default_rng(0)
    left = (rng.random(300) < 0.3).astype(int)
    columns = {
        "age": np.where(rng.random(300) < 0.15, np.nan, rng.integers(20, 65, 300)),
        "pay": rng.lognormal(3 + 0.4 * left, 0.4).round(2),
        "town": rng.choice(["Eger", "Győr", "Pécs"], 300),
        "note": [" ".join(rng.choice([f"word{c}" for c in "abcdefghijklmn"], 6)) for _ in left],
        "left": left,
    }
    return pd.DataFrame(columns).to_csv(index=False)


def screened(out, *arguments):
    run = vidra("leaks", *arguments, "--out", out)
    assert run.exit_code == 0, run.output
    return table(out / "leaks.csv"), run.output


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    scripts = {f"{name}.py": START + program["code"] for name, program in PROGRAMS.items()}
    return screened(folder / "out", folder_of(folder, scripts | {"people.csv": people()}))[0]


def test_verdicts_kinds_and_lines(rows):
    assert {name: (row["verdict"], row["kinds"]) for name, row in rows.items()} == {
        name: ("leak" if "kinds" in program else "clean", program.get("kinds", ""))
        for name, program in PROGRAMS.items()
    }
    for name, program in PROGRAMS.items():
        lines = enumerate((START + program["code"]).splitlines(), 1)
        blamed = {str(number) for number, line in lines if line.endswith("# leak")}
        assert blamed <= set(rows[name]["lines"].split()), name


def test_hand_ins_as_students_make_them(tmp_path):
    helper = START + "def prepare(X):\n    return (X - X.min(0)) / np.ptp(X, axis=0)"
    main = "from helper import *\n" + PROGRAMS["scaled_first"]["code"].replace(
        "StandardScaler().fit_transform", "prepare"
    )
    contents = {
        "notebook/work.ipynb": ipynb(START, "%matplotlib inline", LEAKING.removeprefix(START)),
        "notebook/data/people.csv": people(),
        "=zipped.zip": zipped(
            [("src/a.py", CLEAN), ("src/b.py", LEAKING), ("people.csv", people())]
        ),
        "module/main.py": main,
        "module/helper.py": helper,
        "failing.py": LEAKING + "print('<b>', missing)",
        "no_data.py": START + "pd.read_csv('other.csv')",
        "untested.py": START + "Ridge().fit(*load_diabetes(return_X_y=True))",
        "exits.py": CLEAN + "raise SystemExit(0)",
        "paper.pdf": b"%PDF-1.4",
        "people.csv": people(),
    }
    rows, summary = screened(tmp_path / "out", folder_of(tmp_path / "in", contents), "--lang", "en")
    assert {name: (row["verdict"], row["lines"]) for name, row in rows.items()} == {
        "notebook": ("leak", "3:4 3:5"),
        "'=zipped": ("leak", "14 15"),
        "module": ("leak", "3"),
        "exits": ("clean", ""),
        **dict.fromkeys(("failing", "no_data", "untested", "paper"), ("unknown", "")),
    }
    assert list(rows["exits"]) == ["student", "verdict", "kinds", "lines"]
    for told in (
        "'missing' is not defined",
        "other.csv",
        "no evaluation",
        "PDF",
        "3 leak, 1 clean",
    ):
        assert told in summary
    pages = {p.stem: p.read_text(encoding="utf-8") for p in (tmp_path / "out/pages").iterdir()}
    assert 'role="mark">middle = ' in pages["notebook"] and "<svg" not in pages["notebook"]
    assert "&lt;b&gt;" in pages["failing"] and "<b>" not in pages["failing"]


def test_a_corrected_program_is_clean_in_the_same_folder(tmp_path):
    folder = folder_of(tmp_path / "in", {"a.py": LEAKING, "b.py": CLEAN, "people.csv": people()})
    assert screened(tmp_path / "out", folder)[0]["a"]["verdict"] == "leak"
    assert "Adatszivárgást találtunk" in (tmp_path / "out/pages/a.html").read_text(encoding="utf-8")
    (folder / "a.py").write_text(LEAKING.replace('people["age"]', 'train["age"]'), encoding="utf-8")
    assert screened(tmp_path / "out", folder / "a.py")[0]["a"]["verdict"] == "clean"
    assert [page.name for page in (tmp_path / "out/pages").iterdir()] == ["a.html"]


def test_data_that_was_missing_is_found_on_the_next_run(tmp_path):
    folder = folder_of(tmp_path / "in", {"a.py": LEAKING})
    assert screened(tmp_path / "out", folder)[0]["a"]["verdict"] == "unknown"
    folder_of(folder, {"people.csv": people()})
    assert screened(tmp_path / "out", folder)[0]["a"]["verdict"] == "leak"


def test_a_program_that_differs_from_run_to_run_is_not_accused(tmp_path):
    noisy = "import time\nX = X + time.time_ns() % 1000\nA, B, a, b ="
    code = PROGRAMS["scaled_first"]["code"].replace("StandardScaler().fit_transform(X)", "X")
    folder = folder_of(tmp_path / "in", {"a.py": START + code.replace("A, B, a, b =", noisy)})
    rows, summary = screened(tmp_path / "out", folder)
    assert rows["a"]["verdict"] == "unknown" and "something else on each run" in summary


def test_a_folder_of_data_alone_is_refused(tmp_path):
    run = vidra("leaks", folder_of(tmp_path / "in", {"a.csv": "x"}), "--out", tmp_path / "out")
    assert run.exit_code == 1 and "no notebooks or scripts" in run.output


def test_the_page_is_accessible(tmp_path, browser):
    scaled = "X, y = load_diabetes(return_X_y=True)\nX = StandardScaler().fit_transform(X)\n"
    scored = "A, B, a, b = train_test_split(X, y)\nprint(Ridge().fit(A, a).score(B, b))"
    screened(tmp_path / "out", folder_of(tmp_path / "in", {"a.py": START + scaled + scored}))
    page = browser.new_context(bypass_csp=True).new_page()
    page.goto((tmp_path / "out/pages/a.html").as_uri())
    assert page.locator("svg").count() == 2
    assert faults_of(page) == []
