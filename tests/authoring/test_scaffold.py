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
    assert "Graded 3 of 3" in vidra("demo", "own", "--out", "demo").output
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
        ("solution.py", "seed=42)", "seed=42", "solution.py:4: SyntaxError"),
        ("assignment.toml", '["evaluate"]', '["evalaute"]', "q1.function lacks evalaute"),
        ("assignment.toml", "q1_reason = [", "q1_raeson = [", "no part `defines` q1_raeson"),
        ("hidden.toml", "hint =", "hnit =", "hidden.toml:1: a message is"),
        ("hidden/q1_function.py", 'name="auc"', 'name="seed"', "a name of its own"),
        ("public/q1_function.py", "probes.forms", "probes.selection", "is not in the notebook"),
        ("notebook.j2", "import make_classification", "import make_", "notebook fails at `from"),
    ],
)
def test_an_authors_mistake_is_placed(course, file, old, new, told):
    [path] = course.rglob(file)
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    run = vidra("verify", "own")
    assert run.exit_code == 1 and told in run.output


def test_files_saved_on_windows_build_the_same_notebook(course):
    vidra("build", "own", "--out", "before")
    for path in [path for path in course.glob("*/own/**/*.*") if path.suffix != ".pyc"]:
        path.write_bytes(path.read_bytes().decode().replace("\n", "\r\n").encode("cp1250"))
    assert vidra("build", "own", "--out", "after").exit_code == 0
    before, after = (course / out / "staff" / "solution.ipynb" for out in ("before", "after"))
    assert before.read_bytes() == after.read_bytes()


def test_no_handout_is_built_whose_tests_are_broken(course):
    (course / "assignments/own/hidden/q1_reason.py").write_text("(")
    assert "SyntaxError" in vidra("build", "own", "--out", "built").output
    assert not (course / "built").exists()
