import re
import shutil

import pytest

from tests.helpers import ASSIGNMENT, SIX, vidra


def test_wrong_verdicts_are_counted_and_fail_the_command(tmp_path):
    (tmp_path / "cases.toml").write_text(f"""
[[case]]
id = "called-wrong"
note = ""
lost."q1.reason" = {{}}
full = ["q2.reason"]
code = '{SIX}'
""")
    run = vidra("verify", ASSIGNMENT.name, tmp_path / "cases.toml")
    assert run.exit_code == 1
    assert re.search(r"q1.reason +1 +2 +1 +0", run.output)
    assert re.search(r"q2.reason +2 +1 +0 +1", run.output)
    assert "No known mistake fails q3.fix/isolation" in run.output


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("assignment.toml", "timeout", "time_out", "assignment.toml:1: time_out: unknown setting"),
        ("assignment.toml", "points = 8", "points = 9", "assignment.toml:7: q1.numbers is worth 9"),
        ("hidden/q1_reason.py", "OK_FORMAT = False", "1 / 0", "q1_reason.py:5: ZeroDivisionError"),
    ],
)
def test_a_courses_own_copy_is_found_and_checked(tmp_path, monkeypatch, file, old, new, told):
    for folder in ("assignments", "reference", "templates"):
        shutil.copytree(ASSIGNMENT.root / folder / ASSIGNMENT.name, tmp_path / folder / "own")
    path = tmp_path / "assignments" / "own" / file
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    run = vidra("verify", "own")
    assert run.exit_code == 1 and told in run.output
