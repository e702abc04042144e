"""`vidra grade` on plain files."""

import errno
import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import openpyxl
import psutil
import pytest

from autograder.classroom import inputs
from tests.helpers import ASSIGNMENT, SIX, TEN, folder_of, grade, ipynb, table, vidra, wait_until


def test_every_submission_gets_a_row_and_none_is_changed(tmp_path):
    contents = {
        "anna.ipynb": ipynb(SIX),
        "Győző/hf.py": TEN.encode(),
        "scan.pdf": b"%PDF-1.4",
        "=1+1\x1b[31m.py": b"",
    }
    out = tmp_path / "in" / "out"
    printed = grade(folder_of(tmp_path / "in", contents), out)
    rows = table(out / "grades.csv")
    assert {student: (row["status"], row["total"]) for student, row in rows.items()} == {
        "anna": ("graded", "6"),
        "Győző": ("graded", "10"),
        "scan": ("unsupported", ""),
        "'=1+1\x1b[31m": ("empty", ""),
    }
    parts = [part.id for part in ASSIGNMENT.parts]
    assert list(rows["anna"])[:16] == ["student", "name", "status", *parts, "total"]
    results = json.loads((out / "results" / "anna.json").read_bytes())
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 6
    assert "PDF" in (out / "feedback" / "scan.html").read_text(encoding="utf-8")
    assert "\x1b" not in printed
    sheet = openpyxl.load_workbook(out / "grades.xlsx").active
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert all((tmp_path / "in" / name).read_bytes() == data for name, data in contents.items())
    assert "4 unchanged" in grade(tmp_path / "in", out)


def test_a_result_is_reused_only_while_its_basis_stands(tmp_path, monkeypatch):
    folder, out = folder_of(tmp_path / "in", {"a.py": SIX, "b.py": SIX}), tmp_path / "out"
    grade(folder, out)
    folder_of(folder, {"b.py": TEN})
    printed = grade(folder, out)
    assert "1 unchanged" in printed
    assert "b: 6 -> 10 (a new submission; q2.reason 0 -> 4)" in printed
    assert len(list((out / "records" / "earlier" / "b").iterdir())) == 1

    assert "unchanged" not in grade(folder, out, "--timeout", 9)
    monkeypatch.setattr(sys, "version", "another")
    assert "unchanged" not in grade(folder, out, "--timeout", 9)
    monkeypatch.setattr(inputs, "NOT_JUDGING", {"hidden"})
    assert "unchanged" not in grade(folder, out, "--timeout", 9)
    (out / "records" / "a.json").write_text('{"cut')
    assert "1 unchanged" in grade(folder, out, "--timeout", 9)
    assert '{"cut' in [file.read_text() for file in out.glob("records/earlier/a/*")]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_and_leaves_nothing_behind(tmp_path, stop):
    slow = f"import time\ntime.sleep(3)\n{TEN}"
    folder, out = folder_of(tmp_path / "in", {"a.py": SIX, "b.py": slow}), tmp_path / "out"
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "autograder", "grade", ASSIGNMENT.name, folder, "--out", out]
    with psutil.Popen(
        command,
        env={"TMPDIR": str(temporary)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((out / "results" / "a.json").exists)
        children = process.children(recursive=True)
        process.send_signal(stop)
    assert children
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert not list(temporary.iterdir())
    assert "1 unchanged" in grade(folder, out)
    assert [row["total"] for row in table(out / "grades.csv").values()] == ["6", "10"]


def test_a_full_disk_is_named_and_the_run_resumes(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder, out = folder_of(tmp_path / "in", {"a.py": SIX}), tmp_path / "out"
    grade(folder, out)
    folder_of(folder, {"a.py": TEN})
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        run = vidra("grade", ASSIGNMENT.name, folder, "--out", out)
    assert run.exit_code == 1 and "No space left on device" in run.output
    assert "a: 6 -> 10" in grade(folder, out)


def test_a_failure_on_a_full_scratch_disk_is_not_the_students(tmp_path, monkeypatch):
    work = {"a.py": f"raise OSError(28, 'No space left on device')\n{SIX}"}
    folder, out = folder_of(tmp_path / "in", work), tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        assert "no space is left" in grade(folder, out)
    assert table(out / "grades.csv")["a"]["status"] == "grader_error"
    assert "mean 6 of" in grade(folder, out)


def test_a_host_that_cannot_confine_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.host.has_fork_server", lambda: False)
    folder = folder_of(tmp_path / "in", {"a.py": SIX})
    run = vidra("grade", ASSIGNMENT.name, folder, "--out", tmp_path / "out")
    assert run.exit_code == vidra("doctor").exit_code == 1
    assert all(way in run.output for way in ("WSL 2", "Containerfile", "--no-sandbox"))
    assert "mean 6 of" in grade(folder, tmp_path / "out", "--no-sandbox")
