import openpyxl
import pytest

from autograder.model.storage import zipped
from tests.helpers import (
    ASSIGNMENT,
    SIX,
    TEN,
    edit_marks,
    explained,
    folder_of,
    grade,
    ipynb,
    members,
    table,
    vidra,
    worksheet,
)

POLICY = """
deadline = 2027-03-05T12:00:00
late.percent_per_day = 50
extensions.TST002 = 2027-03-06
explanations.q1 = { points = 25, rubric = "Említi a tesztsorokat." }
"""


def export(folder, answer):
    work = {
        "Minta Anna_1_assignsubmission_file/hf.ipynb": explained(SIX, answer),
        "Minta Béla_2_assignsubmission_file/hf.ipynb": ipynb(TEN),
    }
    people = {
        1: {"name": "Minta Anna"},
        2: {"name": "Minta Béla"},
        3: {"name": "Minta Cili", "comment": "x"},
    }
    folder_of(folder, {"e.zip": zipped(work.items()), "w.csv": worksheet(people), "p.toml": POLICY})
    return (
        folder / "e.zip",
        folder / "out",
        "--roster",
        folder / "w.csv",
        "--policy",
        folder / "p.toml",
    )


def uploaded(out):
    rows = table(out / "upload" / "worksheet.csv", "Identifier")
    return {int(key.split()[1]): row["Grade"] for key, row in rows.items()}


def test_from_marking_to_a_changed_answer(tmp_path):
    arguments, out = export(tmp_path, "=SUM(A1) a zaj miatt"), tmp_path / "out"
    assert "need marking" in grade(*arguments)
    assert uploaded(out) == {2: "1.60"}
    assert len(members(out / "upload" / "feedback.zip")) == 1
    assert "nem találtunk választ" in (out / "feedback" / "2.html").read_text(encoding="utf-8")

    def mark(book):
        assert book["Explanations"]["D2"].data_type == "s"
        book["Explanations"]["G2"], book["Explanations"]["H2"] = "18,5", "Szép <b>munka"
        book["Overrides"].append([3, None, "total", 0, "Nem adta be."])

    edit_marks(out, mark)
    printed = grade(*arguments)
    assert "3 -> 12.25 (marks.xlsx; q1 marked 18.5 (Szép <b>munka); q1 explanation 0 ->" in printed
    assert uploaded(out) == {1: "1.96", 2: "1.60", 3: "0.00"}
    assert "Szép &lt;b&gt;munka" in (out / "feedback" / "1.html").read_text(encoding="utf-8")

    (out / "marks.xlsx").unlink()
    assert "moved" not in grade(*arguments)  # no second penalty, and no lost mark

    assert "changed after it was marked" in grade(*export(tmp_path, "Egészen más."))
    assert uploaded(out) == {2: "1.60", 3: "0.00"}
    row = [cell.value for cell in openpyxl.load_workbook(out / "marks.xlsx")["Explanations"][2]]
    assert row[6:10] == [None, "Szép <b>munka", 18.5, "=SUM(A1) a zaj miatt"]
    assert "held: a marked answer has changed" in table(out / "changes.csv")["1"]["why"]


@pytest.mark.parametrize(
    ("row", "told"),
    [
        (["a", "", "total", 5, ""], "row 2: an override needs a reason"),
        (["a", "", "q9", 5, "why"], "the item must be one of"),
        (["a", "", "q1.reason", 7, "why"], "'7' is not a number from 0 to 6"),
        (["a", "", "q1.reason", "sok", "why"], "'sok' is not a number"),
        (["", "a", "total", 5, "why"], "needs the student's id"),
        (["a", "b", "total", 5, "why"], "the student a is a, not b"),
    ],
)
def test_a_slip_stops_the_run_and_leaves_the_workbook_alone(tmp_path, row, told):
    folder, out = folder_of(tmp_path / "in", {"a.pdf": "%PDF", "b.pdf": "%PDF"}), tmp_path / "out"
    grade(folder, out)
    edit_marks(out, lambda book: book["Overrides"].append(row))
    before = (out / "marks.xlsx").read_bytes()
    run = vidra("grade", ASSIGNMENT.name, folder, "--out", out)
    assert run.exit_code == 1 and told in run.output
    assert (out / "marks.xlsx").read_bytes() == before


def test_an_override_follows_the_person_to_a_renamed_file(tmp_path):
    folder_of(
        tmp_path, {"in/hf_abc123.py": SIX, "r.csv": "Kód:;VIMIA01\nNév;Neptun kód\nAnna;ABC123"}
    )
    arguments = tmp_path / "in", tmp_path / "out", "--roster", tmp_path / "r.csv"
    grade(*arguments)
    edit_marks(
        arguments[1], lambda book: book["Overrides"].append(["hf_abc123", "", "q3.fix", 9, "ok"])
    )
    assert "6 -> 15" in grade(*arguments)
    (tmp_path / "in" / "hf_abc123.py").unlink()
    folder_of(tmp_path, {"in/abc123_v2.py": TEN})
    assert "15 -> 19" in grade(*arguments)


def test_an_override_is_held_once_the_work_changes(tmp_path):
    def held():
        grade(folder, out)
        return {student: row["held"] for student, row in table(out / "grades.csv").items()}

    folder, out = folder_of(tmp_path / "in", {"a.py": SIX, "b.pdf": "%PDF"}), tmp_path / "out"
    grade(folder, out)
    edit_marks(out, lambda book: book["Overrides"].append(["a", "", "q2.reason", 2, "fele jó"]))
    edit_marks(out, lambda book: book["Overrides"].append(["b", "", "total", 0, "nem notebook"]))
    assert held() == {"a": "", "b": ""}
    (folder / "b.pdf").unlink()
    folder_of(folder, {"a.py": TEN, "b.py": TEN})
    assert held() == held() == {"a": "work_changed", "b": "work_changed"}
    edit_marks(out, lambda book: book["Overrides"].cell(2, 6, ""))
    assert held() == {"a": "", "b": "work_changed"}


def test_an_override_that_does_nothing_is_listed(tmp_path):
    folder, out = folder_of(tmp_path / "in", {"a.pdf": "%PDF"}), tmp_path / "out"
    grade(folder, out)
    for row in (["a", "", "q3.fix", 9, "why"], ["a", "", "total", None, "why"]):
        edit_marks(out, lambda book, row=row: book["Overrides"].append(row))
    printed = grade(folder, out)
    assert "do nothing" in printed and "a: 3a. The fix" in printed and "a: total" in printed


def test_a_teams_answer_is_marked_once(tmp_path):
    people = {n: {"name": f"Minta {n}", "group": "Alfa"} for n in (1, 2)}
    work = [("Alfa_1_assignsubmission_file/hf.ipynb", explained(SIX, "Mert."))]
    given = {"e.zip": zipped(work), "w.csv": worksheet(people), "p": "explanations.q1.points = 100"}
    folder_of(tmp_path, given)
    out = tmp_path / "out"
    arguments = tmp_path / "e.zip", out, "--roster", tmp_path / "w.csv", "--policy", tmp_path / "p"
    grade(*arguments)
    assert openpyxl.load_workbook(out / "marks.xlsx")["Explanations"].max_row == 2
    edit_marks(out, lambda book: book["Explanations"].cell(2, 7, 14))
    assert "not in this run" not in grade(*arguments)
    assert uploaded(out) == {1: "2.00", 2: "2.00"}


def test_a_zero_for_missing_work_is_never_uploaded_once_work_exists(tmp_path):
    def run(*students, handed_in):
        absent = {"status": "No submission", "submitted": "-"}
        people = {n: {"name": f"M{n}"} | ({} if n in handed_in else absent) for n in (1, 2)}
        work = [(f"M{n}_{n}_assignsubmission_file/hf.py", TEN) for n in students]
        folder_of(tmp_path, {"e.zip": zipped(work), "w.csv": worksheet(people)})
        grade(tmp_path / "e.zip", out, "--roster", tmp_path / "w.csv")
        return uploaded(out).get(2, "")

    out = tmp_path / "out"
    run(1, handed_in=[1])
    edit_marks(out, lambda book: book["Overrides"].append([2, "M2", "total", 0, "Nem adta be."]))
    assert run(1, handed_in=[1, 2]) == run(1, 2, handed_in=[1, 2]) == run(1, handed_in=[1]) == ""
    edit_marks(out, lambda book: book["Overrides"].cell(2, 6, ""))
    assert run(1, handed_in=[1, 2]) == run(1, 2, handed_in=[1, 2]) == "0.00"
