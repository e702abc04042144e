"""Several people mark copies of marks.xlsx."""

import shutil

import openpyxl
import pandas as pd
import pytest

from tests.helpers import SIX, explained, folder_of, grade, table, vidra


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    work = {f"in/{name}.ipynb": explained(SIX, f"Válasz: {name}.") for name in "abc"}
    folder = folder_of(tmp_path_factory.mktemp("class"), work | {"p": "explanations.q1.points = 5"})
    grade(folder / "in", folder / "out", "--policy", folder / "p")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "class") / "out"


def copy(out, author=None, **cells):
    book = openpyxl.load_workbook(out / "marks.xlsx")
    book.properties.lastModifiedBy = author
    for cell, value in cells.items():
        book["Explanations"][cell] = value
    return book


def put_back(out, book, name="marks.xlsx"):
    book.save(out / name)
    run = vidra("regrade", out)
    assert run.exit_code == 0, run.output
    return run.output


def standing(out):
    return [row["held"] or float(row["total"]) for row in table(out / "grades.csv").values()]


def test_each_keeps_what_the_other_entered(out):
    one, other = (
        copy(out, "Egyik", G2=1, G3=2),
        copy(out, "Másik", H3="Szép.", G4=3, M1="note", M4="?"),
    )
    one.create_sheet("Notes").append(["sum", "=1+1"])
    one["Overrides"].append(["a", "", "q2.reason", 4, "Szóban."])
    other["Explanations"].delete_rows(2)
    put_back(out, one)
    put_back(out, other)
    assert standing(out) == [11, 8, 9]
    assert [row["by"] for row in table(out / "changes.csv").values()] == ["Egyik", "Másik", "Másik"]
    book = copy(out)
    assert list(book["Notes"].values) == [("sum", "=1+1")]
    rows = {row[0]: row for row in book["Explanations"].values}
    assert rows["b"][6:8] == (2, "Szép.") and rows["c"][-1] == "?"
    before = (out / "marks.xlsx").read_bytes()
    assert "moved" not in vidra("regrade", out).output
    assert (out / "marks.xlsx").read_bytes() == before


@pytest.mark.parametrize(("settled", "total"), [({"G2": 4}, 10), ({"K2": None}, 7)])
def test_a_conflict_is_named_and_held_until_it_is_settled(out, settled, total):
    one, other = copy(out, G2=1, G3=2), copy(out, "Másik", G2=4, G3="2,0")
    put_back(out, one)
    assert "testing: egy másik példány (Másik) „points” cellájában ez áll: 4" in put_back(
        out, other
    )
    assert standing(out) == ["conflict", 8, "unmarked"]
    put_back(out, copy(out, **settled))
    assert standing(out) == [total, 8, "unmarked"]


def test_overrides_conflict_and_are_withdrawn_too(out):
    first = copy(out)
    for student in "abc":
        first["Overrides"].append([student, "", "total", 50, "Szóban."])
    put_back(out, first)
    one, other = copy(out), copy(out)
    one["Overrides"].delete_rows(3, 2)
    one["Overrides"]["D2"], other["Overrides"]["D2"], other["Overrides"]["D3"] = 60, 70, 80
    put_back(out, one)
    put_back(out, other)
    assert standing(out) == ["conflict", "conflict", "unmarked"]


def test_an_older_copy_erases_and_revives_nothing_and_says_so(out):
    blank, book = copy(out, "Egyik"), copy(out, "Egyik", G2=1)
    book["Overrides"].append(["c", "", "total", 50, "Szóban."])
    put_back(out, book)
    assert "2 later entries stay as they are (a q1, c total)" in put_back(out, blank)
    assert standing(out) == [7, "unmarked", 50]
    (withdrawn := copy(out, G2=3))["Overrides"].delete_rows(2)
    put_back(out, withdrawn)
    book["Explanations"]["G3"] = 2
    put_back(out, book)
    assert standing(out) == [9, 8, "unmarked"]


def test_copies_beside_it_are_taken_in_once(out):
    copy(out, G2=1).save(out / "marks (1).xlsx")
    put_back(out, copy(out, G3=2), "Marks-anna.XLSX")
    assert "Passed over" in put_back(out, openpyxl.Workbook(), "marks summary.xlsx")
    put_back(out, copy(out, G2=5))
    assert standing(out) == [11, 8, "unmarked"]


def test_a_mark_for_an_answer_that_has_since_changed_is_kept_beside_it(out):
    old = copy(out, G2=4)
    folder_of(out.parent, {"in/a.ipynb": explained(SIX, "Más.")})
    vidra("regrade", out)
    put_back(out, old)
    assert standing(out)[0] == "answer_changed" and copy(out)["Explanations"]["I2"].value == 4


def test_a_program_may_write_the_workbook_anew(out):
    for points in (1, 2):
        sheets = pd.read_excel(out / "marks.xlsx", sheet_name=None)
        sheets["Explanations"]["points"] = points
        with pd.ExcelWriter(out / "marks.xlsx") as writer:
            for title, frame in sheets.items():
                frame.to_excel(writer, sheet_name=title, index=False)
        vidra("regrade", out)
        assert standing(out) == [6 + points] * 3


def test_a_row_of_ones_own_that_cannot_be_kept_is_announced(out):
    one, other = copy(out, F9="sum"), copy(out, G2=1)
    assert "rows of your own" not in put_back(out, one)
    assert copy(out)["Explanations"]["F9"].value == "sum"
    assert "rows of your own stay only in" in put_back(out, other)
