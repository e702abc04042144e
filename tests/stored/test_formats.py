"""What a release stored must open, whole, in every later one. The samples are never edited."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from autograder.classroom.store import Store
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from tests.helpers import ASSIGNMENT, grade, table, vidra
from tests.web.service import Service

ARGUMENTS = "export", "out", "--roster", "worksheet.csv", "--policy", "policy.toml"


format_2 = pytest.mark.parametrize("sample", ["v2"], indirect=True)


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


def test_its_database_opens_with_work_marks_and_history(sample):
    with restored(sample) as service:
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


def test_a_newer_database_is_refused(sample):
    newer = "INSERT INTO django_migrations VALUES (999, 'web', '0999_later', '2099-01-01');"
    with pytest.raises(subprocess.CalledProcessError) as refused:
        restored(sample, newer).run("worker")
    assert "newer Vidra" in refused.value.stderr
