"""The built zip, in a reproduction of Gradescope's folders."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from autograder.classroom import gradescope
from autograder.grading.grader import Grader
from autograder.model.options import Options
from autograder.model.result import Result
from autograder.model.work import Cell, Work
from autograder.report import catalogues
from autograder.report.gradescope import results as results_of
from autograder.report.gradescope import upload
from autograder.sandbox import host
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import Deadline, TimeLimits
from autograder.sandbox.outline import Rules
from autograder.sandbox.program import Program
from autograder.sandbox.scratch import Given
from tests.helpers import ANSWERS, ASSIGNMENT, SIX, diagnoses, files, folder_of, ipynb

NOT_GRADED, PROVISIONAL = "NINCS ÉRTÉKELVE", "IDEIGLENES PONTSZÁM"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")


@pytest.fixture
def root(built):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        with zipfile.ZipFile(built / "staff" / "gradescope.zip") as archive:
            assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
            archive.extractall(folder / "source")
        shutil.copy(folder / "source" / "run_autograder", folder)
        yield folder


def results(root):
    found = json.loads((root / "results" / "results.json").read_bytes())
    assert isinstance(found["score"], int | float)  # the specification demands one
    return found


def run(root, contents):
    folder_of(root / "submission", contents)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    subprocess.run(["bash", "run_autograder"], cwd=root, env=environment, check=True)
    return results(root)


def grade(root, code):
    folder_of(root / "submission", {"hf.py": code})
    gradescope.grade(ASSIGNMENT, root, "")
    return results(root)


def test_the_zip_names_the_versions_that_built_it(root):
    assert sys.version.startswith((root / "source" / "python-version").read_text() + ".")
    lines = (root / "source" / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines)
    assert {"numpy", "py-landlock"} <= pins.keys()
    assert pins == {name: metadata.version(name) for name in pins}


def test_it_grades(root):
    found = run(root, {"hf.py": SIX})
    assert (found["score"], found["extra_data"]["doubts"]) == (6, [])
    assert {test["visibility"] for test in found["tests"]} == {"visible", "after_published"}


@pytest.mark.parametrize("has_landlock", [True, pytest.param(False, marks=as_root)])
def test_student_code_reaches_nothing_of_gradescopes(root, monkeypatch, has_landlock):
    monkeypatch.setattr(host, "can_confine", lambda: has_landlock)
    folder_of(root, {"submission_metadata.json": "{}", "results/stdout": "", "harness.py": ""})
    (root / "harness.py").chmod(0o666)
    code = f"""
import os, socket
def is_refused(action, *args):
    try:
        action(*args)
    except PermissionError:
        return True
root = {str(root)!r}
if all([
    is_refused(open, root + "/submission_metadata.json"),
    is_refused(open, root + "/source/probe-seed"),
    is_refused(open, root + "/results/stdout"),
    is_refused(open, root + "/results/results.json", "w"),
    is_refused(open, root + "/harness.py", "a"),
    is_refused(socket.socket),
]):
    exec({SIX!r})
"""
    assert grade(root, code)["score"] == 6


@as_root
def test_without_landlock_a_withheld_file_stays_withheld(tmp_path):
    given = Given(folder_of(tmp_path, {"data": "", "answers": ""}), ("answers",))
    tmp_path.chmod(0o700)
    work = Work("w.ipynb", (Cell("open('data')"), Cell("open('answers')")))
    with (
        Launcher(confined=False, user=gradescope.NOBODY) as launcher,
        Program(launcher, work, TimeLimits(10), Rules(), given) as program,
    ):
        program.run()
    assert [(f.error, f.place.cell) for f in program.failures] == [("PermissionError", 2)]


def test_a_doubt_does_not_give_away_a_wrong_choice(grader):
    def graded(choice):
        result = grader.grade(files(ipynb(choice, "q1_reason = open('missing').read()")))
        found = upload(ASSIGNMENT, catalogues.load(ASSIGNMENT), result)
        shown = [test for test in found["tests"] if test["visibility"] == "visible"]
        return (found["output"], shown), found["extra_data"]["doubts"]

    right, wrong = graded(ANSWERS["q1.reason"]), graded("q1_reason = 'A'")
    assert right[0] == wrong[0] and (right[1], wrong[1]) == ([], ["file"])


def test_a_bad_file_gets_its_cause(root):
    found = run(root, {"hf.pdf": "%PDF"})
    assert found["score"] == 0 and "PDF" in found["output"] and NOT_GRADED not in found["output"]


def is_marked_as_a_fault(found):
    is_told = found["output"].startswith(NOT_GRADED) and "nem az Ön hibája" in found["output"]
    return is_told and found["extra_data"]["status"] == "grader_error"


@pytest.mark.parametrize(
    "main",
    ["import nowhere", "import os; os.kill(os.getpid(), 9)", "import signal; signal.pause()"],
    ids=["broken", "killed", "stuck"],
)
def test_a_grader_that_does_not_finish_leaves_a_marked_result(root, main):
    folder_of(root / "source", {"autograder/__main__.py": main, "time-limit": "3\r\n"})
    assert is_marked_as_a_fault(run(root, {"hf.py": SIX}))


def test_a_fault_is_marked_and_only_staff_see_its_detail(root, monkeypatch, capsys):
    monkeypatch.setattr(Grader, "judge", lambda *_: 1 / 0)
    found = grade(root, SIX)
    assert is_marked_as_a_fault(found) and "ZeroDivisionError" not in json.dumps(found)
    assert "ZeroDivisionError" in capsys.readouterr().out


def test_outside_gradescope_a_fault_has_no_score():
    assert "score" not in results_of(ASSIGNMENT, catalogues.load(ASSIGNMENT), Result.of_fault("x"))


def test_near_the_deadline_an_endless_loop_costs_only_its_part(monkeypatch):
    monkeypatch.setattr("autograder.sandbox.limits.monotonic", lambda: 0)  # it comes no nearer
    deadline = Deadline(10)
    with Grader(ASSIGNMENT, Options(timeout=10**6), deadline=deadline) as grader:
        result = grader.grade(files(ipynb("def fwer(p, alpha):\n    while True: pass", SIX)))
    assert (result.total, diagnoses(result), deadline.has_cut_short) == (6, ["run.timeout"], True)


def test_a_score_that_the_deadline_has_cut_is_marked(root, monkeypatch, capsys):
    monkeypatch.setattr(gradescope, "GRADING_SHARE", 0)
    found = grade(root, SIX)
    assert found["score"] == 0 and found["output"].startswith(PROVISIONAL)
    assert "time" in found["extra_data"]["doubts"] and "time limit" in capsys.readouterr().out


def test_a_lack_of_memory_is_marked_and_costs_only_its_part(root, monkeypatch, capsys):
    """The function does what the kernel would: it ends the process that is first in line."""
    counts = iter([3, 4])
    monkeypatch.setattr(host, "memory_kills", lambda: next(counts))
    code = f"""{SIX}
def fwer(p, alpha):
    import os
    if int(open("/proc/self/oom_score_adj").read()) == 1000:
        os.kill(os.getpid(), 9)
    return 1 - (1 - alpha) ** p
"""
    found = grade(root, code)
    assert found["score"] == 6 and found["output"].startswith(PROVISIONAL)
    assert found["extra_data"]["doubts"] == ["memory"] and "memory" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        "max 9\noom 5\noom_kill 2\noom_group_kill 0\n",
        "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n",
    ],
    ids=["v2", "v1"],
)
def test_kills_are_read_from_either_cgroup(tmp_path, monkeypatch, text):
    (tmp_path / "events").write_text(text)
    monkeypatch.setattr(host, "MEMORY_EVENTS", (tmp_path / "missing", tmp_path / "events"))
    assert host.memory_kills() == 2
