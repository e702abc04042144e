"""An author's own assignment, from `vidra new` on."""

import pytest

from tests.helpers import table, vidra


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert vidra("new", "own").exit_code == 0
    return tmp_path


def test_it_verifies_builds_and_grades(course):
    verified = vidra("verify", "own")
    assert verified.exit_code == 0 and "No known mistake" not in verified.output
    assert vidra("build", "own", "--out", "built").exit_code == 0
    vidra("grade", "own", "built/staff/solution.ipynb", "built/student/own.py", "--out", "out")
    assert [row["total"] for row in table(course / "out" / "grades.csv").values()] == ["0", "10"]
    assert "own  10 points" in vidra("list").output
    assert "exists already" in vidra("new", "own").output
    assert "no text in this language" in vidra("build", "own", "--out", "x", "--lang", "en").output


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("assignment.toml", "[params]", "[params", "line 8"),
        ("assignment.toml", "points = 2", "point = 2", "assignment.toml:4: parts.1.point: unknown"),
        (
            "assignment.toml",
            "points = 8",
            "points = 9",
            "assignment.toml:3: q1.function is worth 9",
        ),
        ("notebook.j2", "{{ title }}", "{{ titel }}", "notebook.j2:5: UndefinedError: 'titel'"),
        ("notebook.j2", "{{ title }}", "{{ title }", "notebook.j2:5: TemplateSyntaxError"),
        ("hidden/q1_reason.py", "OK_FORMAT = False", "(", "q1_reason.py:5: SyntaxError"),
        ("hidden/q1_reason.py", "require_choice", "nothing", "q1_reason.py:11: AttributeError"),
        ("hidden.toml", "each_part", "other", '"q1_reason.each_part" is missing'),
        ("solution.py", "%% q1.reason", "", "no cell `# %% q1.reason`"),
    ],
)
def test_an_authors_mistake_is_placed(course, file, old, new, told):
    [path] = course.rglob(file)
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    run = vidra("verify", "own")
    assert run.exit_code == 1 and told in run.output
