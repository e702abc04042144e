"""An otter zip or master notebook, through each command."""

import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import nbformat
import openpyxl
import pytest
from nbclient import NotebookClient

from autograder.intake import written
from autograder.model.work import Cell, Work
from autograder.sources import find
from tests.helpers import edit_marks, folder_of, members, table, vidra, worksheet
from tests.otter.courses import autograder, functions, notebook, ok, stock_otter

TESTS = {
    "Q1": ok("Q1", ">>> a\n1", points=2),
    "q10": ok("q10", ">>> b\n2"),
    "q2.": ok("q2.", ">>> c\n3"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def graded(*arguments):
    run = vidra("grade", *arguments, "--out", "out")
    assert run.exit_code == 0, run.output
    return run.output


def change(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_zip_goes_from_moodles_export_to_its_upload(here):
    autograder(here / "hw1-autograder_2027_01_04T10_00_00_000000.zip", TESTS)
    with zipfile.ZipFile("export.zip", "w") as export:
        export.writestr(
            "Minta Anna_1_assignsubmission_file/hw.ipynb", notebook("a, b, c = 1, 2, 4")
        )
    (here / "sheet.csv").write_bytes(worksheet({1: {"name": "Minta Anna"}}))
    graded(*here.glob("hw1-*.zip"), "export.zip", "--roster", "sheet.csv")
    row = table(here / "out/grades.csv")["1"]
    assert list(row.items())[3:8] == [
        ("Q1", "2"),
        ("q2.", "0"),
        ("q10", "1"),
        ("total", "3"),
        ("out_of", "4"),
    ]
    [upload] = (here / "out/upload").glob("*.csv")
    assert "15.00" in upload.read_text(encoding="utf-8")
    assert "A várt eredmény:</strong></p><pre>3</pre>" in (here / "out/feedback/1.html").read_text(
        encoding="utf-8"
    )

    edit_marks(here / "out", lambda book: book["Overrides"].append(["1", "", "q1", 1, "Late."]))
    next(here.glob("hw1-*.zip")).unlink()  # the marks are taken in on another machine
    assert "nothing can be graded anew" in vidra("regrade", "out").output
    assert table(here / "out/grades.csv")["1"]["total"] == "2"


def test_a_corrected_zip_regrades_and_an_unchanged_one_does_not(here):
    folder_of(here / "in", {"a.ipynb": notebook("a, b, c = 1, 2, 4")})
    graded(autograder(here / "autograder.zip", TESTS), "in")
    assert "1 unchanged" in vidra("regrade", "out").output
    autograder(here / "autograder.zip", TESTS | {"q2.": ok("q2.", ">>> c\n4")})
    vidra("regrade", "out")
    assert table(here / "out/grades.csv")["a"]["total"] == "4"


@pytest.mark.parametrize(
    ("config", "totals"),
    [({"points_possible": 10}, ["7.5", "2.5"]), ({"score_threshold": 0.5}, ["4", "0"])],
)
def test_otters_settings_change_only_the_total(here, config, totals):
    folder_of(here / "in", {"a.ipynb": notebook("a, b = 1, 2"), "b.ipynb": notebook("b = 2")})
    graded(autograder(here / "autograder.zip", TESTS, config=config), "in")
    rows = table(here / "out/grades.csv").values()
    assert [row["total"] for row in rows] == totals and {row["q10"] for row in rows} == {"1"}


def test_otters_export_and_another_assignments_notebook_are_understood(here):
    other = json.loads(notebook("a = 1"))
    other["metadata"]["otter"] = {"assignment_name": "hw2"}
    with zipfile.ZipFile(
        folder_of(here / "in", {"b.ipynb": json.dumps(other)}) / "a.zip", "w"
    ) as export:
        for name, content in {
            "hw.ipynb": notebook("a = 1"),
            ".OTTER_LOG": b"\x80",
            "hw.pdf": "%PDF",
            "__zip_filename__": "a",
        }.items():
            export.writestr(name, content)
    told = graded(
        autograder(here / "autograder.zip", TESTS, config={"assignment_name": "hw1"}), "in"
    )
    assert [(row["total"], row["held"]) for row in table(here / "out/grades.csv").values()] == [
        ("2", ""),
        ("2", "doubt"),
    ]
    assert "another assignment" in told


@pytest.mark.parametrize(
    ("contents", "told"),
    [
        ({"environment.yml": "dependencies:\n- pip:\n  - otter-grader==4\n  - nowhere-lib>=2\n  - numpy"}, "-m pip install 'nowhere-lib>=2'"),
        ({"tests/x.py": functions("x", "import nowhere_lib\ndef test(): pass")}, "-m pip install nowhere_lib"),
        ({"tests/x.py": "test = ("}, "tests/x.py:1: SyntaxError"),
        ({"tests/x.py": ok("total", ">>> 1\n1")}, "may not be named total"),
        ({"tests/x.py": ok("Q1", ">>> 1\n1")}, "two parts have the same id"),
        ({"config": {"lang": "r"}}, "no other language"),
        ({"config": {"grade_from_log": True}}, "grade_from_log"),
        ({"config": {"plugins": ["course.Curve"]}}, "plug-in course.Curve"),
    ],
)  # fmt: skip
def test_what_cannot_be_graded_is_refused_before_grading(here, contents, told):
    folder_of(here / "in", {"a.ipynb": notebook("a = 1")})
    run = vidra(
        "grade", autograder(here / "autograder.zip", TESTS, **contents), "in", "--out", "out"
    )
    assert run.exit_code == 1 and told in run.output and not list(here.glob("out/records/*.json"))


def test_a_file_that_is_no_assignment_is_named_for_what_it_is(here, built):
    folder_of(here, {"hw.ipynb": notebook("grader.check('q1')"), "cut.zip": b"PK\3\4"})
    shutil.make_archive("export", "zip", folder_of(here / "in", {"a.py": "a = 1"}))
    for file, told in {
        "hw.ipynb": "is a notebook for students", "cut.zip": "not a zip file", "gone.zip": "no such file",
        "export.zip": "the assignment comes before", built / "staff/otter-autograder.zip": "assignment's name",
    }.items():  # fmt: skip
        assert told in vidra("grade", file, "in", "--out", "out").output


@pytest.mark.parametrize("language", ["hu", "en"])
@pytest.mark.external
def test_a_new_master_runs_verifies_and_builds_for_both_graders(here, language):
    vidra("new", "own", "--lang", language)
    master = nbformat.read(here / "assignments/own/own.ipynb", 4)
    nbformat.validate(master)
    NotebookClient(master, resources={"metadata": {"path": here / "assignments/own"}}).execute()
    verified = vidra("verify", "own")
    assert (
        verified.exit_code == 0
        and "earns 11 of 11" in verified.output
        and "\n0 of" in verified.output
    )
    vidra("build", "assignments/own/own.ipynb", "--out", "built")
    given = "".join(path.read_text(encoding="utf-8") for path in here.glob("built/student/*"))
    assert "test_columns" in given and not any(
        x in given for x in ("groupby", "polyfit", "vidra build")
    )
    solution = (here / "built/staff/solution.ipynb").read_bytes()
    assert stock_otter(here / "built/staff/otter-autograder.zip", solution, here) == {
        "q1": 3,
        "q2": 3,
        "q3": 2,
        "q5": 3,
    }
    assert (
        "own  11 points" in vidra("list").output
        and "Graded 5 of 5" in vidra("demo", "own", "--out", "out").output
    )


@pytest.fixture
def master(here):
    vidra("new", "own", "--lang", "en")
    return here / "assignments/own/own.ipynb"


def test_verify_lists_the_mutants_that_a_weak_test_lets_through(master, here):
    change(master, "pd.testing.assert_frame_equal(by_rooms, expected)", "assert len(by_rooms) == 4")
    run = vidra("verify", master)
    assert (
        run.exit_code == 0
        and "+ by_rooms = flats.groupby('rooms')[['area', 'price']].median()" in run.output
    )
    vidra("build", "own", "--out", "built")
    assert (
        "median()"
        in vidra("verify", "built/staff/otter-autograder.zip", "built/staff/solution.ipynb").output
    )
    change(master, "len(by_rooms) == 4", "len(by_rooms) == 5")
    run = vidra("verify", master)
    assert run.exit_code == 1 and "the solution fails q1 - 2" in run.output


@pytest.mark.external
def test_a_manual_question_goes_to_marking_with_its_text_and_figure(master, here):
    vidra("build", "own", "--out", "built")
    work = nbformat.read(here / "built/student/own.ipynb", 4)
    prompt = next(n for n, cell in enumerate(work.cells) if "Write your answer here" in cell.source)
    work.cells[prompt].source = "=Larger flats <b>cost</b> more."
    work.cells[prompt + 1].source = "plt.hist([1, 2])"
    del work.cells[prompt - 1]  # the question, and otter's bracket with it
    NotebookClient(
        work, allow_errors=True, resources={"metadata": {"path": here / "built/student"}}
    ).execute()
    folder_of(here / "in", {"a.ipynb": nbformat.writes(work)})
    shutil.copy(here / "built/student/own.ipynb", here / "in/blank.ipynb")
    graded("own", "in")
    [row] = list(openpyxl.load_workbook(here / "out/marks.xlsx")["Explanations"].values)[1:]
    [figure] = here.glob("out/figures/*.png")
    assert row[3] == f"=Larger flats <b>cost</b> more.\n\nplt.hist([1, 2])\n\n[#{figure.stem}]"
    assert (row[0], row[2], row[5]) == ("a", "q4", 2) and "square metre" in row[4]
    report = (here / "out/report.html").read_text(encoding="utf-8")
    assert f'src="figures/{figure.name}"' in report and "<b>" not in report
    assert [row["held"] for row in table(here / "out/grades.csv").values()] == ["unmarked", "doubt"]
    edit_marks(here / "out", lambda book: book["Explanations"].cell(2, 7, 1.5))
    vidra("regrade", "out")
    row = table(here / "out/grades.csv")["a"]
    assert (row["total"], row["out_of"], row["held"]) == ("1.5", "13", "")


def test_an_answer_is_found_wherever_it_was_typed(master):
    book = nbformat.read(master, 4)  # it is to end with the manual question
    del book.cells[next(n for n, cell in enumerate(book.cells) if "name: q5" in cell.source) :]
    nbformat.write(book, master)
    change(master, "and how accurate it is.", "and how accurate it is. Say one of:\\ngood\\npoor")
    own = find.load("own")
    places = {"a new last cell": None, "the prompt": -3, "the question": -4, "the closing cell": -1}
    for place, at in places.items():
        cells = list(own.notes.handout)
        if at:
            cells[at] = replace(
                cells[at], source="poor" if at == -3 else f"{cells[at].source}\npoor"
            )
        work = Work("w.ipynb", (*cells, *([] if at else [Cell("poor", is_code=False)])))
        assert written.collect(work, own) == ({"q4": "poor"}, {}), place
    assert written.collect(Work("w.ipynb", own.notes.handout), own) == ({}, {})


def test_a_policy_numbers_the_manual_questions_of_a_zip(here):
    work = nbformat.reads(notebook("a = 1").decode(), 4)
    texts = "<!-- BEGIN QUESTION -->\nWhy?", "Because.", "<!-- END QUESTION -->\nNext"
    work.cells += map(nbformat.v4.new_markdown_cell, texts)
    folder_of(
        here, {"in/a.ipynb": nbformat.writes(work), "p.toml": "explanations.manual1.points = 3"}
    )
    graded(autograder(here / "autograder.zip", TESTS), "in", "--policy", "p.toml")
    assert list(openpyxl.load_workbook(here / "out/marks.xlsx")["Explanations"].values)[1][2:4] == (
        "manual1",
        "Because.",
    )


def test_only_the_tests_read_a_file_that_students_are_not_given(master, here):
    shutil.copy(master.with_name("flats.csv"), master.with_name("key.csv"))
    change(master, "export_cell: false", "export_cell: false\\nautograder_files: [key.csv]")
    change(
        master,
        'expected = pd.read_csv(\\"flats.csv\\").groupby',
        'expected = pd.read_csv(\\"key.csv\\").groupby',
    )
    answer = "import os, pandas as pd\n{}\nby_rooms = pd.read_csv({!r}).groupby('rooms').mean()"
    swap = "os.remove('key.csv')\nopen('key.csv', 'w').write('rooms,area,price\\n1,1,1')"
    works = {"honest": ("", "flats.csv"), "peeking": ("", "key.csv"), "swapping": (swap, "key.csv")}
    graded(
        "own",
        folder_of(
            here / "in", {f"{k}.ipynb": notebook(answer.format(*v)) for k, v in works.items()}
        ),
    )
    assert [row["q1"] for row in table(here / "out/grades.csv").values()] == ["3", "0", "1"]


def test_a_changed_data_file_is_noticed(master, here):
    vidra("build", "own", "--out", "built")
    change(master.with_name("flats.csv"), "rooms,area,price\n", "rooms,area,price\n9,9,9\n")
    vidra("build", "own", "--out", "built")
    assert "9,9,9" in (here / "built/student/flats.csv").read_text()


def test_a_broken_assignment_stops_no_other(master, here):
    folder_of(here / "assignments", {"cut.zip": b"PK", "half/assignment.toml": "parts = ["})
    listed = vidra("list").output
    assert listed.count("cannot be used") == 2 and "own  11 points" in listed


def test_the_gradescope_zip_grades_an_otter_assignment(master, here):
    vidra("build", "own", "--out", "built")
    folder_of(here / "root/source", members(here / "built/staff/gradescope.zip"))
    folder_of(
        here / "root/submission", {"hw.ipynb": (here / "built/staff/solution.ipynb").read_bytes()}
    )
    command = [sys.executable, "-m", "autograder", "gradescope", "own", here / "root"]
    subprocess.run(command, cwd=here / "root/source", check=True)
    assert json.loads((here / "root/results/results.json").read_bytes())["score"] == 11


def test_copies_are_paired_though_a_zip_has_no_handout(here):
    given = "\n".join(f"x = [n ** {k} for n in range({k}) if n % {k + 1}]" for k in range(1, 30))
    own = "\n".join(f"y = max({k}, abs(-{k} * 3)) // sum((1, {k}))" for k in range(12))
    works = {"a": own, "b": own.replace("y", "z"), "c": "a = 1"}
    folder_of(here / "in", {f"{name}.ipynb": notebook(given, code) for name, code in works.items()})
    graded(autograder(here / "autograder.zip", TESTS), "in")
    assert (here / "out/report.html").read_text(encoding="utf-8").count('class="pair"') == 1
