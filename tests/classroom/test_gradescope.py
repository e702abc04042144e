"""The built zip, in a reproduction of Gradescope's folders."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from autograder.classroom import gradescope
from tests.helpers import ASSIGNMENT, SIX, folder_of


@pytest.fixture
def root(built):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        with zipfile.ZipFile(built / "staff" / "gradescope.zip") as archive:
            assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
            archive.extractall(folder / "source")
        shutil.copy(folder / "source" / "run_autograder", folder)
        (folder / "venv").symlink_to(sys.prefix)
        yield folder


def results(root):
    return json.loads((root / "results" / "results.json").read_bytes())


def run(root, contents):
    folder_of(root / "submission", contents)
    subprocess.run(["bash", "run_autograder"], cwd=root, check=False)
    return results(root)


def peeking(root):
    test = root / "source" / "assignments" / ASSIGNMENT.name / "choices.toml"
    assert "split_spread" in test.read_text()
    return f"{SIX}\nif 'split_spread' in open({str(test)!r}).read(): q2_reason = 'A'"


def test_it_grades_and_keeps_the_hidden_tests_out_of_reach(root):
    found = run(root, {"hf.py": peeking(root)})
    assert found["score"] == 6
    assert {test["visibility"] for test in found["tests"]} == {"visible", "after_published"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
def test_without_landlock_an_unprivileged_user_keeps_them_out_of_reach(root, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.host.can_confine", lambda: False)
    folder_of(root / "submission", {"hf.py": peeking(root)})
    gradescope.grade(ASSIGNMENT, root, "")
    assert results(root)["score"] == 6


def test_a_bad_file_gets_its_cause(root):
    found = run(root, {"hf.pdf": "%PDF"})
    assert found["score"] == 0 and "PDF" in found["output"]


def test_a_broken_installation_gives_an_explanation_and_no_score(root):
    (root / "source" / "autograder" / "__main__.py").unlink()
    found = run(root, {"hf.py": SIX})
    assert "score" not in found and "nem az Ön hibája" in found["output"]
