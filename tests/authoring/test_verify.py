import re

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
