import base64
import io
import json
import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring import sample
from autograder.authoring.build import build
from autograder.grading.grader import Grader
from autograder.model.options import Options
from autograder.report import catalogues
from autograder.report.notebook import reference_answers
from autograder.sources import find
from tests.helpers import ANSWERS, ASSIGNMENT, files, members, scores
from tests.pages import faults_of

WITHOUT_VIDRA = "import sys; sys.modules['autograder'] = None"


def everything_students_get(built):
    [file] = (built / "student").glob("*.ipynb")
    notebook, script = nbformat.read(file, 4), file.with_suffix(".py").read_text(encoding="utf-8")
    texts = [script, json.dumps(notebook, ensure_ascii=False), *(c.source for c in notebook.cells)]
    [packed] = set(re.findall(r'b64decode\("(.+?)"', "\n".join(texts)))
    for name, content in members(io.BytesIO(base64.b64decode(packed))).items():
        if name.endswith(".json"):
            bundle = json.loads(content)
            texts += [json.dumps(bundle, ensure_ascii=False), *bundle["tests"].values()]
        texts.append(content.decode())
    assert len(list((built / "student").iterdir())) == 2
    return "\n".join(texts)


def test_students_get_no_hidden_test_solution_or_right_choice(built):
    given = everything_students_get(built)
    handed_out = ASSIGNMENT.handouts["fixed_evaluate"]
    lines = (line.strip() for code in ANSWERS.values() for line in code.splitlines())
    diagnoses = catalogues.load(ASSIGNMENT, "hidden").entries.values()
    secrets = [
        *(x for x in lines if len(x) > 12 and not x.startswith("def ") and x not in handed_out),
        *(option for options in ASSIGNMENT.choices.values() for option in options),
        *(entry["text"] for entry in diagnoses if entry.get("hint")),
        "hidden=True", "EvaluationProbe", "require_no_leak", "SelectionProbe", "0.9976", "0,9976",
    ]  # fmt: skip
    fragments = {
        "X_train, X_test, y_train, y_test = train_test_split(",
        "X, y, test_size=test_size",
    }
    assert [secret for secret in secrets if secret in given and secret not in fragments] == []
    assert "hidden=False" in given  # so the packed tests were really searched


@pytest.mark.parametrize("name", find.available())
@pytest.mark.parametrize(("language", "is_personal"), [("hu", True), ("en", False)])
def test_no_edition_gives_an_answer_away(tmp_path, name, language, is_personal):
    edition = find.load(name, language, is_personal=is_personal)
    build(edition, tmp_path, Options())
    lessons = [
        cell.source for file in tmp_path.glob("lesson/*") for cell in nbformat.read(file, 4).cells
    ]
    given = "\n".join([everything_students_get(tmp_path), *lessons])
    answers = reference_answers(edition).values()
    hidden = [edition.test_code(part, "hidden").strip()[-60:] for part in edition.parts]
    assert [secret for secret in ("hidden=True", *answers, *hidden) if secret in given] == []


def test_the_lesson_runs_with_its_plots_and_needs_no_network(tmp_path, browser):
    page = build(ASSIGNMENT, tmp_path, Options(), runs_lesson=True)[-1].read_text(encoding="utf-8")
    assert page.count('src="data:image/png') >= 9 and "://" not in page
    assert "sor: X = (X - X.mean(axis=0))" in page  # what the leak finder says of the example
    shown = browser.new_context(bypass_csp=True).new_page()
    shown.set_content(page)
    assert faults_of(shown) == []


def test_the_right_choices_differ_in_letter():
    assert len({code[-2] for part, code in ANSWERS.items() if part.endswith("reason")}) == 4


def test_two_builds_give_the_same_bytes(built, tmp_path):
    command = [sys.executable, "-m", "autograder", "build", ASSIGNMENT.name, "--out", tmp_path]
    command.append("--no-lesson-html")
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "1", "TZ": "UTC-9"})
    written = [path.relative_to(built) for path in built.rglob("*.*")]
    assert len(written) >= 5
    assert all((built / path).read_bytes() == (tmp_path / path).read_bytes() for path in written)


def test_a_secret_probe_seed_changes_only_the_staff_files(built, tmp_path):
    paths = build(ASSIGNMENT, tmp_path, Options(probe_secret="secret"))
    changed = {
        p.name for p in paths if p.read_bytes() != (built / p.relative_to(tmp_path)).read_bytes()
    }
    assert changed == {"otter-autograder.zip", "gradescope.zip"}


@pytest.mark.parametrize(
    ("file", "verdict"),
    [("student/feature-selection.ipynb", "[hiányzik]"), ("staff/solution.ipynb", "[rendben]")],
)
@pytest.mark.external
def test_the_notebook_runs_in_a_kernel_without_vidra(built, tmp_path, file, verdict):
    notebook = nbformat.read(built / file, 4)
    nbformat.validate(notebook)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(WITHOUT_VIDRA))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output["text"] for output in notebook.cells[-1].outputs)
    assert printed.count(verdict) == len(ASSIGNMENT.parts)
    assert "rejtett tesztek" in printed.replace("\n", " ")


def test_the_script_runs_on_a_western_code_page(built, tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, built / "student" / "feature-selection.py"]
    run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, check=True)
    assert "[hiányzik]" in run.stdout.decode("cp1252")


MIXED = {
    "feature-selection": ["q2-leak-numpy-minmax", "q3-seed-ignored", "q4-mean-includes-diagonal"],
    "feature-selection-2": [
        "q1-default-l2",
        "q2-accuracy",
        "q3-toarray",
        "q4-selects-before-inner",
    ],
}


@pytest.fixture(scope="module", params=MIXED)
def bundled(request, tmp_path_factory):
    own, out = find.load(request.param), tmp_path_factory.mktemp("built")
    build(own, out, Options())
    with Grader(own, Options()) as grader:
        yield grader, out


@pytest.mark.parametrize("work", ["solution", "template", "mixed"])
@pytest.mark.external
def test_stock_otter_gives_the_same_scores(bundled, tmp_path, work):
    grader, built = bundled
    own = grader.assignment
    student = {
        "template": {"blank": [p.id for p in own.parts]},
        "mixed": {"cases": MIXED[own.name]},
    }
    content = sample.Writer(own).content(sample.MadeUp(file="hf.ipynb", **student.get(work, {})))
    (tmp_path / "hf.ipynb").write_bytes(content)
    zip_file = built / "staff" / "otter-autograder.zip"
    assert not any(b"from autograder" in content for content in members(zip_file).values())
    command = [sys.executable, "-m", "otter", "run", "hf.ipynb", "-a", zip_file]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tests = json.loads((tmp_path / "results.json").read_text())["tests"]
    assert {t["name"]: t["score"] for t in tests if "score" in t} == scores(
        grader.grade(files(content))
    )


def test_the_wheel_builds_and_grades_outside_the_checkout(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=ASSIGNMENT.root, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {
            "autograder",
            "vidra_grader",
        }
        wheel.extractall(tmp_path / "site")
    for arguments in (["build", "--no-lesson-html"], ["grade", "out/staff/solution.ipynb"]):
        command = [
            sys.executable,
            "-m",
            "autograder",
            arguments[0],
            ASSIGNMENT.name,
            *arguments[1:],
        ]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        subprocess.run([*command, "--out", "out"], cwd=tmp_path, env=environment, check=True)
    assert json.loads((tmp_path / "out/results/solution.json").read_bytes())["score"] == 100
