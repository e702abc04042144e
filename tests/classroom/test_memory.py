"""An output folder remembers its run, and takes in marks on any machine."""

import shutil
import sys

import pytest

from autograder.model.storage import zipped
from tests.helpers import (
    ASSIGNMENT,
    SIX,
    TEN,
    edit_marks,
    folder_of,
    grade,
    table,
    vidra,
    worksheet,
)

POLICY = "deadline = 2027-03-05T12:00:00\nlate.percent_per_day = 50"
OPTIONS = "--roster w.csv --policy p.toml --lang en --report-lang hu --timeout 9 --probe-seed titok"


def export(code):
    return zipped([("Anna_1_assignsubmission_file/hf.py", code)])


@pytest.fixture
def course(tmp_path, monkeypatch):
    given = {"e.zip": export(TEN), "w.csv": worksheet({1: {"name": "Anna"}}), "p.toml": POLICY}
    monkeypatch.chdir(folder_of(tmp_path / "kurzus ő", given))
    grade("e.zip", "out", *OPTIONS.split())
    return tmp_path / "kurzus ő"


def outputs(out):
    names = "grades.csv", "report.html", "feedback/1.html", "upload/worksheet.csv"
    return [(out / name).read_bytes() for name in (*names, "upload/feedback.zip")]


def total(out):
    return table(out / "grades.csv")["1"]["total"]


@pytest.mark.parametrize(
    "line",
    [
        f"grade {ASSIGNMENT.name} e.zip --out out",
        f"grade {ASSIGNMENT.name} --out out",
        "regrade out",
        "regrade out --marks-only",
    ],
)
def test_what_is_left_out_keeps_its_value(course, line):
    before = outputs(course / "out")
    printed = vidra(*line.split()).output
    assert "1 unchanged" in printed and "--roster w.csv" in printed and "titok" not in printed
    assert outputs(course / "out") == before and total(course / "out") == "5"


def test_an_option_is_changed_or_dropped_for_good(course):
    vidra("regrade", "out", "--lang", "hu", "--forget", "policy")
    assert "--policy" not in vidra("regrade", "out").output
    assert total(course / "out") == "10"
    assert "Visszajelzés" in (course / "out/feedback/1.html").read_text(encoding="utf-8")
    assert "unchanged" not in vidra("regrade", "out", "--forget", "probe-seed").output
    assert "both given" in vidra("regrade", "out", "--timeout", 1, "--forget", "timeout").output


def test_a_refused_run_changes_nothing_that_is_remembered(course):
    folder_of(course, {"bad.toml": "dedline = 1"})
    assert vidra("regrade", "out", "--policy", "bad.toml").exit_code
    assert "needs grading" in vidra("regrade", "out", "--marks-only", "--timeout", 3).output
    assert "--policy p.toml" in (printed := vidra("regrade", "out").output)
    assert "1 unchanged" in printed


def test_a_copy_of_the_whole_course_reads_its_own_files(course, tmp_path, monkeypatch):
    copy = shutil.copytree(course, tmp_path / "copy")
    folder_of(copy, {"e.zip": export(SIX), "p.toml": POLICY.replace("50", "25")})
    monkeypatch.chdir(tmp_path)
    vidra("regrade", copy / "out")
    assert total(copy / "out") == "4.5"


@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
@pytest.mark.parametrize("inputs", ["kept", "gone"])
def test_marks_are_taken_in_on_a_host_that_cannot_confine(course, monkeypatch, options, inputs):
    monkeypatch.setattr("autograder.sandbox.host.has_fork_server", lambda: False)
    monkeypatch.setattr("autograder.grading.grader.Grader", None)  # no student code can run
    monkeypatch.setattr(sys, "version", "another")
    for name in ("e.zip", "w.csv", "p.toml") if inputs == "gone" else ():
        (course / name).unlink()
    edit_marks(course / "out", lambda book: book["Overrides"].append([1, "", "q3.fix", 10, "Jó."]))
    for _ in range(2):
        run = vidra("regrade", "out", *options)
        assert run.exit_code == 0 and "other tests or library versions" in run.output
        assert ("is gone" in run.output) == (inputs == "gone")
    assert table(course / "out/upload/worksheet.csv", "Full name")["Anna"]["Grade"] == "2.00"
    assert (course / "out/upload/feedback.zip").exists()


def test_new_work_is_refused_there_and_marks_alone_are_still_taken(course, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.host.has_fork_server", lambda: False)
    folder_of(course, {"e.zip": export(SIX)})
    run = vidra("regrade", "out")
    assert run.exit_code == 1 and "cannot confine" in run.output and "--marks-only" in run.output
    assert vidra("regrade", "out", "--marks-only").exit_code == 0
    assert total(course / "out") == "5"


def test_a_fault_stays_a_fault_and_brings_back_no_older_result(course, monkeypatch):
    folder_of(course, {"e.zip": export(SIX)})
    with monkeypatch.context() as patch:
        patch.setattr("autograder.grading.grader.Grader.judge", None)
        vidra("regrade", "out")
    assert vidra("regrade", "out", "--marks-only").exit_code == 0
    assert table(course / "out/grades.csv")["1"]["status"] == "grader_error"


def test_an_own_assignment_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(folder_of(tmp_path / "own", {"in/a.py": 'q1_reason = "B"'}))
    vidra("new", "scaling", "--folder")
    vidra("grade", "scaling", "in", "--out", "out")
    monkeypatch.chdir(tmp_path)
    assert "mean 2 of 10; 1 unchanged" in vidra("regrade", "own/out").output


def test_a_folder_that_remembers_nothing_says_how_to_begin(tmp_path):
    assert "remembers no run" in vidra("regrade", tmp_path).output


def test_a_path_that_is_gone_among_others_is_named(tmp_path):
    paths = sorted(folder_of(tmp_path / "in", {"a.pdf": "%PDF", "b.pdf": "%PDF"}).iterdir())
    vidra("grade", ASSIGNMENT.name, *paths, "--out", tmp_path / "out")
    paths[1].unlink()
    run = vidra("regrade", tmp_path / "out")
    assert run.exit_code == 1 and "b.pdf is gone; give the paths again" in run.output


def test_new_work_is_held_while_the_remembered_worksheet_has_the_old_time(course):
    def held():
        return table(course / "out/grades.csv")["1"]["held"]

    folder_of(course, {"p.toml": POLICY.replace("2027", "2026"), "new.zip": export(SIX)})
    for _ in range(2):
        grade("new.zip", "out")
        assert held() == "old_roster"
    later = {"name": "Anna", "submitted": "Saturday, 6 March 2027, 1:30 PM"}
    folder_of(course, {"w.csv": worksheet({1: later})})
    vidra("regrade", "out")
    assert held() == ""
