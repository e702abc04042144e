"""From a held grade to a final one."""

import sys

import pytest

from autograder.model.storage import zipped
from tests.helpers import (
    ANSWERS,
    FWER,
    SETUP,
    SIX,
    TEN,
    edit_marks,
    folder_of,
    grade,
    members,
    table,
    vidra,
    worksheet,
)

NEEDY = FWER.replace("\n", "\n    import nowhere_lib\n") + f"\n{SIX}"


def export(folder, **changed):
    work = {"Anna": NEEDY, "Bela": NEEDY, "Cili": "x = 1", "Dani": TEN} | changed
    people = {n: {"name": name} for n, name in enumerate(work, 1)}
    entries = [
        (f"{p['name']}_{n}_assignsubmission_file/hf.py", work[p["name"]]) for n, p in people.items()
    ]
    folder_of(folder, {"e.zip": zipped(entries), "w.csv": worksheet(people)})


@pytest.fixture
def out(tmp_path):
    export(tmp_path)
    grade(tmp_path / "e.zip", tmp_path / "out", "--roster", tmp_path / "w.csv")
    return tmp_path / "out"


def uploaded(out, column="Grade"):
    return [row[column] for row in table(out / "upload" / "worksheet.csv", "Identifier").values()]


def test_a_doubt_is_grouped_with_its_remedy_and_is_not_uploaded(out):
    assert [row["held"] for row in table(out / "grades.csv").values()] == ["doubt"] * 3 + [""]
    assert uploaded(out) == ["", "", "", "2.00"]
    assert len(members(out / "upload" / "feedback.zip")) == 1
    comments = uploaded(out, "Feedback comments")
    assert "nowhere_lib" in comments[0] and "egyetlen választ sem" in comments[2]
    assert "/ 100" not in comments[0]
    report = (out / "report.html").read_text(encoding="utf-8")
    assert report.count("pip install nowhere_lib") == 1 and "Nincs teendő" not in report
    assert report.count("<pre>import nowhere_lib</pre>") == 2


def test_a_group_or_a_student_is_accepted_in_one_step_and_can_be_held_again(out):
    vidra("accept", out, "--student", "tst003", "--reason", "Üres munka.")
    assert uploaded(out) == ["", "", "0.00", "2.00"]
    assert "Üres munka." in (out / "feedback" / "3.html").read_text(encoding="utf-8")
    assert table(out / "changes.csv")["3"]["why"] == "accepted: no_answers (Üres munka.)"
    vidra("accept", out, "library:nowhere_lib")
    vidra("regrade", out, "--all")
    assert uploaded(out) == ["1.20", "1.20", "0.00", "2.00"]
    vidra("accept", out, "library", "--student", "2", "--undo")
    assert uploaded(out) == ["1.20", "", "0.00", "2.00"]


def test_an_acceptance_does_not_outlive_the_work(out):
    vidra("accept", out, "no_answers")
    export(out.parent, Cili="x = 2")
    vidra("regrade", out)
    assert uploaded(out)[2] == ""


@pytest.mark.parametrize(
    ("names", "told"),
    [
        ([], "Name a GROUP"),
        (["no_answers", "libary"], "there is: library:nowhere_lib, no_answers"),
        (["--student", "9"], "no student is '9'"),
        (["--student", "3", "--student", "4"], "4 has no such open doubt"),
        (["no_answers", "--undo"], "no accepted doubt"),
    ],
)
def test_a_name_that_fits_nothing_accepts_nothing(out, names, told):
    run = vidra("accept", out, *names)
    assert run.exit_code and told in run.output
    vidra("regrade", out)
    assert uploaded(out) == ["", "", "", "2.00"]


def test_an_override_decides_only_a_doubt_about_its_part(out):
    for row in (
        [1, "", "q1.formula", 6, "Jó."],
        [2, "", "q3.fix", 1, "."],
        [3, "", "total", 5, "."],
    ):
        edit_marks(out, lambda book, row=row: book["Overrides"].append(row))
    vidra("regrade", out)
    assert uploaded(out) == ["2.40", "", "1.00", "2.00"]


def test_installing_the_library_regrades_just_those_who_missed_it(out, monkeypatch):
    """It lies outside the sandbox here, so these two runs are unconfined."""
    vidra("regrade", out, "--all", "--no-sandbox")
    folder_of(out.parent, {"lib/nowhere_lib.py": ""})
    monkeypatch.setattr(sys, "path", [*sys.path, str(out.parent / "lib")])
    assert "2 unchanged" in vidra("regrade", out, "--no-sandbox").output
    assert uploaded(out) == ["2.40", "2.40", "", "2.00"]


def test_the_staffs_solution_is_listed_and_not_held(tmp_path):
    folder_of(tmp_path, {"in/a.py": "\n".join([SETUP, *ANSWERS.values()])})
    assert "staff's solution" in grade(tmp_path / "in", tmp_path / "out")
    assert table(tmp_path / "out" / "grades.csv")["a"]["grade"] == "5"
