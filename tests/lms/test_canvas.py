import json
from datetime import UTC, datetime
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.intake.files import File
from autograder.lms.canvas import export as canvas_export
from autograder.model.storage import zipped
from tests.helpers import (
    ASSIGNMENT,
    SIX,
    TEN,
    edit_marks,
    folder_of,
    grade,
    ipynb,
    members,
    table,
    vidra,
)
from tests.lms.canvas_site import Canvas

GRADEBOOK = """Student;ID;SIS User ID;SIS Login ID;Section;HF0 (320);HF1 (321);Current Score
;;;;;;Manual Posting;
    Points Possible;;;;;5,00;50,00;(read only)
"Szűcs, Győző";4711;TST001;tst001;L01;1,00;;
"Minta, Anna 2";4712;TST002;tst002;L01;;;
"Minta, Béla";4713;TST003;tst003;L01;;7,50;
"Minta, Cili";4714;TST004;tst004;L01;;EX;
"""
WORK = {
    "szűcsgyőző_4711_98765_2027_hf-1.ipynb": ipynb("from own import *"),
    "szűcsgyőző_4711_98766_own-2.py": TEN,
    "mintaanna_2_LATE_4712_98767_hf.py": SIX,
    "mintacili_4714_98768_hf.py": SIX,
    "LATE_anon_x7Kq2_98769_hf.py": SIX,
}


def test_round_trip(tmp_path):
    policy = "deadline = 2027-03-01\nlate.percent_per_day = 25"
    folder_of(tmp_path, {"s.zip": zipped(WORK.items()), "g.csv": GRADEBOOK, "p.toml": policy})
    out, upload = tmp_path / "out", tmp_path / "out" / "upload"
    arguments = (
        tmp_path / "s.zip",
        out,
        "--roster",
        tmp_path / "g.csv",
        "--policy",
        tmp_path / "p.toml",
    )

    def uploaded():
        rows = table(upload / "gradebook.csv", "ID", ";")
        assert list(rows["4711"])[4:] == ["Section", "HF1 (321)"]
        return [row["HF1 (321)"] for row in rows.values()]

    assert "run again with --column" in grade(*arguments)
    assert "LMS 1," in grade(*arguments, "--column", "hf0")
    assert "late by an unknown time" in grade(*arguments, "--column", "hf1")
    assert uploaded() == ["50.00", "5.00"]
    feedback = members(upload / "feedback.zip")
    nbformat.validate(json.loads(feedback["szűcsgyőző_4711_98765_2027_hf-1.ipynb"]))

    edit_marks(
        out, lambda book: book["Overrides"].cell(2, 4, 2) and book["Overrides"].cell(3, 4, 2)
    )
    grade(*arguments, "--column", "321")
    assert uploaded() == ["50.00", "5.00", "1.50"]
    feedback = members(upload / "feedback.zip")
    assert "6 / 100" in feedback["LATE_anon_x7Kq2_98769_hf.py"].decode()

    run = vidra("grade", ASSIGNMENT.name, arguments[0], "--out", *arguments[1:], "--column", "HF9")
    assert run.exit_code == 1 and "HF0 (320), HF1 (321)" in run.output


@pytest.mark.parametrize(
    ("names", "users"),
    [
        (list(WORK), ["4711", "4712", "4714", "anon_x7Kq2"]),
        (["csapat_1_4711_98765_hf.py", "csapat_1_4711_text.html"], ["4711"]),
        (["kiss_2027_101_hf.ipynb", "nagy_2027_102_hf.ipynb"], []),
        (["hf_1_2_final.ipynb"], []),
    ],
)
def test_an_export_is_known_without_its_gradebook(names, users):
    found = canvas_export.hand_ins([File(name, 0, bytes) for name in names], Path(), ())
    assert [hand_in.number for hand_in in found] == users


@given(
    name=st.from_regex(r"[a-zőű]{1,8}(_[0-9]{1,2})?", fullmatch=True),
    user=st.integers(100, 10**9).map(str),
    is_late=st.booleans(),
    own=st.from_regex(r"([0-9]{1,2}_){0,2}[a-zA-Zé _-]{1,12}\.ipynb", fullmatch=True),
)
def test_any_name_gives_its_user_and_file(name, user, is_late, own):
    address = f"{name}_{'LATE_' * is_late}{user}_98765_{own}"
    [hand_in] = canvas_export.hand_ins([File(address, 0, bytes)], Path(), {user})
    assert (hand_in.number, hand_in.is_late, hand_in.addresses) == (user, is_late, (address,))
    assert [file.name for file in hand_in.files()] == [own]


NAMES = {"401": "Minta, Anna", "402": "Minta, Béla", "403": "Minta, Cili", "404": "Minta, Dani"}


def round_with(canvas, folder, work, *options):
    folder_of(folder, {"s.zip": zipped(work.items()), "g.csv": canvas.export(NAMES)})
    return grade(folder / "s.zip", folder / "out", "--roster", folder / "g.csv", *options)


def test_an_import_changes_no_grade_but_vidras_own(tmp_path):
    canvas, upload = Canvas(), tmp_path / "out" / "upload"
    work = {f"minta_{user}_9{user}_hf.py": TEN for user in ("401", "402", "403")}
    canvas.grade("402", 77)
    old_export = canvas.export(NAMES)
    assert "LMS 77, Vidra 10" in round_with(canvas, tmp_path, work)
    canvas.grade("404", 55)  # after the export
    canvas.take_import(upload / "gradebook.csv")
    assert [canvas.score(user) for user in NAMES] == [10, 77, 10, 55]

    canvas.grade("403", 66)
    round_with(canvas, tmp_path, work | {"minta_401_9401_hf.py": SIX})
    canvas.take_import(upload / "gradebook.csv")
    assert [canvas.score(user) for user in NAMES] == [6, 77, 66, 55]
    assert list(members(upload / "feedback.zip")) == ["minta_401_9401_hf.py"]

    folder_of(tmp_path, {"g.csv": old_export})
    assert "older than one that you gave" in vidra("regrade", tmp_path / "out").output
    canvas.take_import(upload / "gradebook.csv")
    assert [canvas.score(user) for user in NAMES] == [6, 77, 66, 55]


def test_a_groups_grade_is_every_members(tmp_path):
    canvas = Canvas(groups={"401": "A csapat", "402": "A csapat"})
    work = {"acsapat_401_9401_hf.py": TEN, "mintacili_403_9403_hf.py": SIX}
    assert "--groups" in round_with(canvas, tmp_path, work)
    canvas.take_import(tmp_path / "out" / "upload" / "gradebook.csv")
    assert [canvas.score(user) for user in NAMES] == [10, 10, 6, None]

    groups = "name,canvas_user_id,group_name\nA,401,A csapat\nB,402,A csapat\nC,403,B\nD,404,B"
    folder_of(tmp_path, {"groups.csv": groups})
    round_with(canvas, tmp_path, work, "--groups", tmp_path / "groups.csv")
    rows = table(tmp_path / "out" / "grades.csv").values()
    assert [row["total"] for row in rows] == ["10", "10", "6", ""]


def test_late_work_waits_for_a_person_who_knows_whether_canvas_deducts(tmp_path):
    canvas = Canvas(datetime(2027, 3, 1, tzinfo=UTC), percent_per_day=5)
    canvas.submissions["401"].submitted_at = datetime(2027, 3, 1, 9, tzinfo=UTC)
    flat = "deadline = 2027-03-01\nlate = {percent_per_day = 50, max_percent = 50}"
    work, policy = {"minta_LATE_401_9401_hf.py": TEN}, folder_of(tmp_path, {"p.toml": flat})
    assert "enter 0, or both" in round_with(canvas, tmp_path, work, "--policy", policy / "p.toml")
    edit_marks(tmp_path / "out", lambda book: book["Overrides"].cell(2, 4, 0))
    for _ in range(2):
        round_with(canvas, tmp_path, work)
        canvas.take_import(tmp_path / "out" / "upload" / "gradebook.csv")
        assert canvas.score("401") == 5
