from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.intake.files import File
from autograder.lms import dates
from autograder.lms.moodle import export as moodle_export
from autograder.model.storage import zipped
from tests.helpers import SEVENTEEN, SIX, TEN, folder_of, grade, members, table, worksheet


def round_trip(folder, work, sheet, *options):
    folder_of(folder, {"export.zip": zipped(work.items()), "sheet.csv": sheet})
    printed = grade(
        folder / "export.zip", folder / "out", "--roster", folder / "sheet.csv", *options
    )
    key = sheet.decode("utf-8-sig").partition(",")[0]
    rows = table(folder / "out" / "upload" / "worksheet.csv", key)
    feedback = folder / "out" / "upload" / "feedback.zip"
    return printed, rows, members(feedback) if feedback.exists() else {}


def test_a_hungarian_regrade_minds_every_silent_failure(tmp_path):
    regraded = {"grade": "5,00", "graded": "2027. január 6., szerda, 9:07"}
    people = {
        1: {"name": "Szűcs Győző", "comment": "a < b [Vidra] régi [/Vidra]"} | regraded,
        2: {"name": "Szűcs Győző"},
        3: {"name": "O'Minta Ödön_2", "status": "Piszkozat (nincs leadva)"},
        4: {"name": "Minta Ürsula", "status": "Nincs leadott munka", "comment": "a tanáré"},
        5: {"name": "Minta Pál"},
        6: {"name": "Minta Zita", "changeable": "Nem"},
        7: {"name": "Minta Vera"},
    }
    work = {
        "Győző Szűcs_1_assignsubmission_file/hf.py": SIX,
        "Győző Szűcs_1_assignsubmission_onlinetext/onlinetext.html": "<!DOCTYPE html>",
        "Szűcs Győző_2_assignsubmission_file_hf.py": TEN,
        "OMinta Ödön 2_3_assignsubmission_file_/hf.py": TEN,
        "Minta Pál_5_assignsubmission_file/hf.pdf": "%PDF",
        "Minta Zita_6_assignsubmission_file/hf.py": TEN,
        "Valaki Más_7_assignsubmission_file/hf.py": SEVENTEEN,
    }
    printed, rows, feedback = round_trip(tmp_path, work, worksheet(people, "hu"), "--replace", "1")
    assert {key[9:]: row["Pont"] for key, row in rows.items()} == {
        "1": "1.20", "2": "2.00", "5": "",
    }  # fmt: skip
    first = rows["Résztvevő1"]
    assert first["Utolsó módosítás (osztályzat)"] == "2027-01-06T09:07:00"
    comment = first["Visszajelző megjegyzések"]
    assert "a &lt; b" in comment and "6 / 100" in comment and "régi" not in comment
    assert "PDF" in rows["Résztvevő5"]["Visszajelző megjegyzések"]
    assert sorted(name.split("_")[1] for name in feedback) == ["1", "2", "5"]
    assert printed.index("upload/worksheet.csv") < printed.index("upload/feedback.zip")
    assert all(text in printed for text in ("matches nobody", "draft", "Nothing was handed in"))


def test_blind_marking(tmp_path):
    sheet = worksheet({3: {}, 1: {}}, without=("name", "code", "email", "group"))
    _, rows, _ = round_trip(tmp_path, {"Résztvevő_3_assignsubmission_file_hf.py": TEN}, sheet)
    assert [row["Grade"] for row in rows.values()] == ["2.00"]


def test_a_team_shares_its_grade_and_the_default_group_does_not(tmp_path):
    groups = ["Hétfő_A", "Hétfő_A", "Default group", "Default group", "Régi"]
    people = {n: {"name": f"Minta {n}", "group": group} for n, group in enumerate(groups, 1)}
    work = {
        "Hétfő A_3_assignsubmission_file/hf.py": TEN,  # 3 is the group's id, not a participant's
        "Default group_assignsubmission_file/hf.py": SEVENTEEN,
        "Régi-Minta 5_5_assignsubmission_file_/hf.py": SIX,
    }
    printed, rows, feedback = round_trip(tmp_path, work, worksheet(people))
    assert [row["Grade"] for row in rows.values()] == ["2.00", "2.00", "1.20"]
    assert "unclear which work is whose" in printed and len(feedback) == 2
    assert b"Minta" not in feedback["Vidra_3_assignsubmission_file_visszajelzes.html"]


@given(
    st.text(st.characters(categories=["L", "Nd", "Zs"]), min_size=1),
    st.integers(1),
    st.sampled_from(["/", "_/", "_"]),
)
def test_any_name_gives_its_participant(name, number, joint):
    file = File(f"{name}_{number}_assignsubmission_file{joint}hf_1_a.py", 0, bytes)
    [hand_in] = moodle_export.hand_ins([file], Path())
    assert (hand_in.name, hand_in.number) == (name, str(number))
    assert [file.name for file in hand_in.files()] == ["hf_1_a.py"]


@pytest.mark.parametrize(
    "text",
    [
        "Wednesday, 17 March 2027, 12:05 AM",
        "Wednesday, March 17, 2027, 12:05\u202fam",
        "2027. március 17., szerda, 00:05",
        "2027.03.17 0:05",
        "2027-03-17T00:05:00",
        "17/03/2027 00:05",
        "3/17/2027 12:05 AM",
    ],
)
def test_dates_in_any_spelling(text):
    assert dates.parse(text) == datetime(2027, 3, 17, 0, 5)


@pytest.mark.parametrize("text", ["01/02/2027 10:00", "2027-03-17", "17 March 10:00", "46463.5"])
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(ValueError):
        dates.parse(text)


def test_an_extension_granted_in_moodle_counts(tmp_path):
    granted = "Submitted for grading - Extension granted until: Friday, 5 March 2027, 2:00 PM"
    sheet = worksheet({1: {"name": "A", "status": granted}, 2: {"name": "B"}})
    work = {"A_1_assignsubmission_file_hf.py": TEN, "B_2_assignsubmission_file_hf.py": TEN}
    folder_of(tmp_path, {"p.toml": "deadline = 2027-03-04\nlate.percent_per_day = 50"})
    _, rows, _ = round_trip(tmp_path, work, sheet, "--policy", tmp_path / "p.toml")
    assert [row["Grade"] for row in rows.values()] == ["2.00", "1.00"]


def test_a_zip_and_a_worksheet_from_different_times_are_noticed(tmp_path):
    sheet = worksheet(
        {
            1: {"name": "A", "status": "No submission", "submitted": "-"},
            2: {"name": "B"},
            3: {"name": "C"},
        }
    )
    work = {"A_1_assignsubmission_file_hf.py": TEN, "C_3_assignsubmission_file_hf.py": TEN}
    folder_of(tmp_path, {"p.toml": "deadline = 2027-03-05\nlate.percent_per_day = 50"})
    printed, rows, _ = round_trip(tmp_path, work, sheet, "--policy", tmp_path / "p.toml")
    assert [row["Grade"] for row in rows.values()] == ["2.00"]
    assert "Download the worksheet again" in printed and "Download the submissions again" in printed


def test_a_manager_sees_names_under_blind_marking(tmp_path):
    sheet = worksheet({3: {"name": "Participant 3 (Anna Kiss)"}})
    _, rows, _ = round_trip(tmp_path, {"Participant_3_assignsubmission_file/hf.py": TEN}, sheet)
    assert rows["Participant 3"]["Grade"] == "2.00"


def test_only_what_changes_is_uploaded_and_a_stale_worksheet_is_noticed(tmp_path):
    def run(work, grades, *options, at="1:00"):
        graded = {"graded": f"Monday, 8 March 2027, {at} PM"}
        people = {
            n: {"name": "A"} | (graded | {"grade": g} if g else {}) for n, g in enumerate(grades, 1)
        }
        files = {f"A_{n}_assignsubmission_file/hf.py": code for n, code in enumerate(work, 1)}
        printed, rows, feedback = round_trip(tmp_path, files, worksheet(people), *options)
        uploaded = {int(key.split()[1]): row["Grade"] for key, row in rows.items()}
        assert [int(name.split("_")[1]) for name in feedback] == list(uploaded)
        return printed, uploaded

    assert run([TEN] * 3, ["", "", "9.50"])[1] == {1: "2.00", 2: "2.00"}
    printed, uploaded = run([SIX, TEN, TEN], ["", "", "9.50"])
    assert uploaded == {1: "1.20", 2: "2.00"} and "the download is stale" in printed
    # The first file had been uploaded, so Moodle skipped the second. Then a teacher changed one.
    printed, uploaded = run([SIX, SIX, TEN], ["2.00", "7.00", "9.50"], at="2:00")
    assert uploaded == {1: "1.20"} and "LMS 7, Vidra 1.2" in printed and "stale" not in printed
    printed, uploaded = run([SIX] * 3, ["1.20", "7.00", "9.50"], "--replace", "TST003", at="3:00")
    assert uploaded == {3: "1.20"}
    printed, uploaded = run([SEVENTEEN] * 3, ["", "", ""])
    assert not uploaded and "older than one that you gave" in printed
