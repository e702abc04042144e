"""What a release stored must open, whole, in every later one. The samples are never edited."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import openpyxl
import psycopg
import pytest

from autograder.classroom.deliveries import Deliveries
from autograder.classroom.store import Store
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from tests.helpers import ASSIGNMENT, edit_marks, grade, table, vidra
from tests.web.postgresql import needs_postgresql, running_postgresql
from tests.web.service import Service

ARGUMENTS = "export", "out", "--roster", "worksheet.csv", "--policy", "policy.toml"


format_2 = pytest.mark.parametrize("sample", ["v2"], indirect=True)
format_3 = pytest.mark.parametrize("sample", ["v3"], indirect=True)
format_4 = pytest.mark.parametrize("sample", ["v4"], indirect=True)

format_5 = pytest.mark.parametrize("sample", ["v5"], indirect=True)


@pytest.fixture
def sample(request, tmp_path, monkeypatch):
    version = Path(__file__).parent / getattr(request, "param", "v1")
    monkeypatch.chdir(shutil.copytree(version, tmp_path / "sample"))
    return tmp_path / "sample"


def test_its_results_open_and_can_be_worded(sample):
    results = [Store(sample / "out", ASSIGNMENT.name).load(student).result for student in "12"]
    assert [result.total for result in results] == [6, 10]
    page = Feedback(ASSIGNMENT, catalogues.load(ASSIGNMENT), results[0]).html("Minta")
    assert all(text in page for text in ("chooser.fit(X, y)", "<svg", "látja a tesztsorokat"))


def test_a_rerun_keeps_the_marks_the_history_and_every_earlier_result(sample):
    def stored():
        files = (sample / "out" / "records").rglob("*.json")
        return {file.read_bytes() for file in files if file.parent.name != "ledger"}

    before = stored()
    assert "moved" not in grade(*ARGUMENTS)
    rows = table(sample / "out" / "grades.csv").values()
    assert [(row["total"], row["held"]) for row in rows] == [("10.8", ""), ("10", ""), ("0", "")]
    moves = table(sample / "out" / "changes.csv")
    assert [move["from"] for move in moves.values()] == ["5.4", "6", ""]
    assert "Szóban megindokolta." in moves["1"]["why"] and "new submission" in moves["2"]["why"]
    assert "Jó." in (sample / "out" / "feedback" / "1.html").read_text(encoding="utf-8")
    assert len(before) == 3 and before <= stored()


def test_copies_of_its_workbook_neither_erase_nor_revive(sample):
    def totals():
        grade(*ARGUMENTS)
        return [row["total"] for row in table(sample / "out" / "grades.csv").values()]

    blank, old = (openpyxl.load_workbook("out/marks.xlsx") for _ in range(2))
    blank["Explanations"]["G2"] = None
    blank["Overrides"].delete_rows(2, 2)
    blank.save("out/marks-backup.xlsx")
    assert totals() == ["10.8", "10", "0"]
    edit_marks(sample / "out", lambda book: book["Overrides"].delete_rows(2, 2))
    withdrawn = totals()
    old.save("out/marks.xlsx")
    assert totals() == withdrawn != ["10.8", "10", "0"]


@pytest.mark.parametrize("name", ["1.json", "ledger/grades.json"])
def test_a_newer_file_is_refused_and_left_alone(sample, name):
    file = sample / "out" / "records" / name
    file.write_text(newer := json.dumps({"format": 999}))
    run = vidra("grade", ASSIGNMENT.name, ARGUMENTS[0], "--out", *ARGUMENTS[1:])
    assert "newer Vidra" in run.output and file.read_text() == newer


@pytest.mark.parametrize("option", ["--roster", "--policy"])
def test_a_folder_that_remembers_no_run_asks_for_its_files_once(sample, option):
    at = ARGUMENTS.index(option)
    rest = *ARGUMENTS[2:at], *ARGUMENTS[at + 2 :]
    assert (
        f"follow a {option}"
        in vidra("grade", ASSIGNMENT.name, "export", "--out", "out", *rest).output
    )
    grade(*ARGUMENTS)
    assert "moved" not in grade("export", "out")


@format_2
@pytest.mark.parametrize("options", [["--marks-only"], ["--all"]])
def test_its_run_doubts_and_acceptances_stand(sample, options):
    printed = vidra("regrade", "out", *options).output
    assert "--roster worksheet.csv --policy policy.toml" in printed and "moved" not in printed
    rows = table(sample / "out" / "grades.csv").values()
    assert [(row["total"], row["held"]) for row in rows] == [("5.4", "doubt"), ("0", ""), ("", "")]
    assert "Üres munka." in (sample / "out" / "feedback" / "2.html").read_text(encoding="utf-8")


@format_2
def test_its_database_opens_with_a_doubt(sample):
    with restored(sample) as service:
        service.serve(jobs=0)
        teacher, student = service.trial_users()
        assert "átnézésre vár" in student.get().text
        assert "library:nowhere_lib" in teacher.get("report").text


def restored(sample, then=""):
    (sample / "data").mkdir()
    with closing(sqlite3.connect(sample / "data" / "vidra.sqlite3")) as database:
        database.executescript((sample / "service.sql").read_text(encoding="utf-8") + then)
    return Service(sample / "data")


@contextmanager
def restored_to_postgresql(sample):
    """The same rows, in the tables that migration 0001 makes there."""
    with running_postgresql() as url, closing(sqlite3.connect(":memory:")) as old:
        given = {"DJANGO_SETTINGS_MODULE": "autograder.web.settings", "VIDRA_DATABASE": url}
        command = [sys.executable, "-m", "django", "migrate", "web", "0001"]
        subprocess.run(command, env=os.environ | given | {"VIDRA_SECRET_KEY": "x"}, check=True)
        old.executescript((sample / "service.sql").read_text(encoding="utf-8"))
        names = old.execute("select name from sqlite_master where type = 'table'").fetchall()
        with psycopg.connect(url, options="-c timezone=UTC") as new:
            for name in (name for (name,) in names if name.startswith("web_")):
                rows = old.execute(f"select * from {name}")
                columns = [f'"{column[0]}"' for column in rows.description]
                with new.cursor().copy(f"copy {name} ({', '.join(columns)}) from stdin") as copy:
                    for row in rows:
                        copy.write_row(row)
                if '"id"' in columns:
                    new.execute(f"select setval(pg_get_serial_sequence('{name}', 'id'), 1000)")
        with Service(sample / "data", url) as service:
            yield service


@pytest.mark.parametrize(
    "restore", [restored, pytest.param(restored_to_postgresql, marks=needs_postgresql)]
)
def test_its_database_opens_with_work_marks_and_history(sample, restore):
    with restore(sample) as service:
        service.serve(jobs=0)
        teacher, student = service.trial_users()
        page = student.get().text
        assert all(text in page for text in ("16 / 105", "Jó.", "Szóban megindokolta.", "<svg"))
        files = [student.get(link).text for link in re.findall(r"files/[\w-]+", page)]
        assert len(files) == 2 and files[1] == 'q1_reason = "C"'
        assert "Említi a tesztsorokat." in teacher.get("settings").text
        assert (
            "chooser"
            in teacher.get(re.search(r"code/\d+\.html", teacher.get("report").text)[0]).text
        )
        history = teacher.get("changes.csv").text.splitlines()[1:]
        assert [line.split(",")[4] for line in history] == ["6", "10", "14", "16"]
        teacher.configure(**{"q1.points": 6})  # derives the grade again from what is stored
        assert "16 / 106" in student.get().text


def test_a_stored_frozen_choice_keeps_its_feedback(sample):
    # Its first attempt got the choice wrong, and so the second's right one did not count.
    wrong = "json_set(result, '$.parts[2].checks[1].outcome', 'skipped')"
    changes = f"""UPDATE web_attempt SET result = {wrong} WHERE number = 1;
        UPDATE web_standing SET result = json_set(result, '$.parts[2]',
            json((SELECT json_extract(result, '$.parts[2]') FROM web_attempt WHERE number = 1)));"""
    with restored(sample, changes) as service:
        service.serve(jobs=0)
        page = service.trial_users()[1].get().text
        assert re.search(r'id="q1.reason">.*?points">(\d)', page, re.DOTALL)[1] == "0"


def test_a_stored_grade_above_the_maximum_is_held(sample):
    lowered = "UPDATE web_standing SET grade = json_set(grade, '$.out_of', 15);"
    with restored(sample, lowered) as service:
        service.serve(jobs=0)
        teacher, _ = service.trial_users()
        assert ",over_maximum," in teacher.get("grades.csv").text
        assert "above the maximum,Vidra" in teacher.get("changes.csv").text


@format_3
def test_its_gradebook_and_its_copies_of_the_workbook_stand(sample):
    history = (sample / "out" / "changes.csv").read_bytes()
    assert "moved" not in vidra("regrade", "out", "--marks-only").output
    assert (sample / "out" / "changes.csv").read_bytes() == history
    shutil.copy("late-copy.xlsx", "out/marks.xlsx")
    vidra("regrade", "out", "--marks-only")
    rows = table(sample / "out" / "grades.csv").values()
    assert [(row["total"], row["held"]) for row in rows] == [
        ("9", "conflict"),
        ("12", ""),
        ("0", ""),
    ]


@format_3
def test_its_database_opens_with_rubric_items_and_an_acceptance(sample):
    with restored(sample) as service:
        service.serve(jobs=0)
        teacher, student = service.trial_users()
        teacher.configure(**{"q1.points": 6})  # derives the grade again from what is stored
        page = student.get().text
        assert all(text in page for text in ("10 / 106", "Említi a zajt; Jó.", "Átnéztem."))


def test_a_newer_database_is_refused(sample):
    newer = "INSERT INTO django_migrations VALUES (999, 'web', '0999_later', '2099-01-01');"
    with pytest.raises(subprocess.CalledProcessError) as refused:
        restored(sample, newer).run("worker")
    assert "newer Vidra" in refused.value.stderr


def test_an_earlier_total_in_the_lms_is_vidras_own(sample):
    sheet = sample / "worksheet.csv"
    text = sheet.read_text(encoding="utf-8")
    sheet.write_text(text.replace(",,,20", ",,1.03,20", 1).replace(",,,20", ",,7,20", 1), "utf-8")
    assert "LMS 7," in grade(*ARGUMENTS)
    rows = table(sample / "out" / "upload" / "worksheet.csv", "Identifier")
    assert rows["Participant 1"]["Grade"] == "2.06" and "Participant 2" not in rows


@format_4
def test_its_moodle_assignment_and_what_was_uploaded_stand(sample):
    printed = vidra("regrade", "out", "--marks-only").output
    assert "LMS 9.5, Vidra 5" in printed and "moved" not in printed
    assert Deliveries(sample / "out")["1"].arrived.points == 3


@format_4
def test_its_database_opens_with_an_earlier_term(sample):
    with restored(sample) as service:
        service.serve(jobs=0)
        teacher, student = service.trial_users()
        assert 'id="left">7' in student.get().text and 'id="unconfirmed"' in teacher.get().text
        earlier = re.search(r'href="(/a/1/\d+/)"', teacher.get().text)[1]
        assert "10 / 100" in teacher.browser.get(service.url + earlier).text


@format_5
def test_its_database_opens_with_the_reports_digests(sample):
    with restored(sample) as service:
        service.serve(jobs=0)
        teacher, student = service.trial_users()
        stored = service.sql("select * from web_digest")
        assert "10 / 100" in student.get().text and "Minta Hallgató" in teacher.get("report").text
        assert len(stored) == 1 and stored[0] in service.sql("select * from web_digest")
