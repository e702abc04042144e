import re

import pytest

from autograder.authoring import corpus
from autograder.sources import find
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


def test_feedback_that_points_past_the_named_line_fails_the_command(tmp_path):
    leaking = ASSIGNMENT.handouts["fixed_evaluate"].replace("selector", "chooser")
    case = """[[case]]\nid = "{0}"\nnote = ""\nlost."q3.fix".line = "{0}"\ncode = '''{1}'''\n"""
    cases = [case.format(line, leaking) for line in ("chooser.fit(", "return roc")]
    (tmp_path / "cases.toml").write_text("".join(cases))
    run = vidra("verify", ASSIGNMENT.name, tmp_path / "cases.toml")
    assert run.exit_code == 1
    assert re.findall("does not point at `(.*)`", run.output) == ["return roc"]
    assert "Of 2 guilty lines, the feedback marks 1" in run.output


@pytest.mark.parametrize("name", ["feature-selection", "feature-selection-2"])
def test_each_bundled_mistake_names_its_line(name):
    assignment = find.load(name)
    cases = corpus.read(assignment, corpus.bundled(assignment))
    assert [case.id for case in cases if not all(loss.pieces for loss in case.lost.values())] == []
