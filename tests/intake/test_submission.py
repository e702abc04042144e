import json
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.intake import explanations, handins, refusal, submission
from autograder.intake.files import on_disk
from autograder.intake.refusal import Refusal
from autograder.model.storage import zipped
from autograder.model.work import Cell, Work
from autograder.report import notebook
from autograder.sources import find
from tests.helpers import ASSIGNMENT, SIX, TEN, files, folder_of, ipynb

CODE = f"# árvíztűrő tükörfúrógép\n{SIX}\n"
CELL = {"cell_type": "code", "id": "same", "source": [CODE]}
FLOOD = {"output_type": "stream", "text": "x" * 30_000_000}


def read(content, name="work"):
    return submission.read(files(content, name), ASSIGNMENT)


def refused(content, name="work.ipynb"):
    with pytest.raises(Refusal) as error:
        read(content, name)
    return error.value.status, error.value.message.key.removeprefix("intake.")


FORMS = {
    "hf.ipynb.json": ipynb(CODE),
    "hf.txt": ipynb(CODE).decode().encode("utf-8-sig"),
    "repeated ids": json.dumps({"cells": [CELL, CELL]}, ensure_ascii=False).encode(),
    "large outputs": json.dumps({"cells": [CELL | {"outputs": [FLOOD]}]}).encode(),
    "format 3": json.dumps({"worksheets": [{"cells": [{"input": [CODE]}]}]}).encode(),
    "windows.py": CODE.replace("\n", "\r\n").encode("cp1250"),
    "powershell.py": CODE.encode("utf-16"),
    "script.ipynb": CODE.encode(),
    "nested.zip": zipped([("inner.zip", zipped([("hf.ipynb", ipynb(CODE))]))]),
    "otter.zip": zipped([("hf.ipynb", ipynb(CODE)), (".OTTER_LOG", b"\x80")]),
}  # fmt: skip


@pytest.mark.parametrize("name", FORMS)
def test_work_is_known_by_its_content(name):
    assert read(FORMS[name], name).cells[0].source == CODE


def test_a_colab_export_runs_the_cells_that_it_commented_out(grader):
    head = "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
    assert grader.grade(files(f"{head}# {SIX}\n\nx = 1\n".encode(), "hf.py")).total == 6


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", ("empty", "empty")),
        (b"%PDF-1.7 x = 1", ("unsupported", "other_format")),
        (b"<!DOCTYPE html>\nx = 1", ("unsupported", "other_format")),
        (zipped([("[Content_Types].xml", "")]), ("unsupported", "other_format")),
        (b"Kedves Tanar Ur!", ("unsupported", "not_code")),
        (b'{"cells": 3}', ("unsupported", "not_code")),
        (ipynb(CODE)[:-9], ("unreadable", "broken_notebook")),
        (b'{"a":' * 100_000, ("unreadable", "broken_notebook")),
        (zipped([("hf.ipynb", ipynb(CODE))])[:60], ("unreadable", "broken_zip")),
        (zipped([("a.ipynb", '{"cel'), ("b.py", "x = 1")]), ("unreadable", "broken_notebook")),
    ],
    ids=range(10),
)  # fmt: skip
def test_a_bad_file_is_refused_with_its_cause(content, expected):
    assert refused(content) == expected


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_FILE", "file_too_large"),
        ("MAX_UNPACKED", "unpacks_too_large"),
        ("MAX_MEMBERS", "too_many_files"),
        ("MAX_NESTING", "nested_too_deep"),
        ("MAX_CODE", "too_much_code"),
    ],
)
def test_each_limit_has_its_own_refusal(monkeypatch, limit, cause):
    monkeypatch.setattr(refusal, limit, 1)
    assert refused(FORMS["nested.zip"]) == ("too_large", cause)


def test_the_notebook_with_the_answers_is_taken(built):
    members = {
        "template.ipynb": (built / "student" / "feature-selection.ipynb").read_bytes(),
        "old.ipynb": ipynb(SIX),
        "new.ipynb": ipynb(TEN),
        ".ipynb_checkpoints/new-checkpoint.ipynb": ipynb(TEN, "fwer = max"),
        "__MACOSX/._new.ipynb": b"\0\5",
    }
    work = read(zipped(members.items()), "hf.zip")
    assert (work.file, work.passed_over) == ("hf.zip/new.ipynb", ("hf.zip/old.ipynb",))


def test_a_students_own_module_can_be_imported(grader):
    members = {"hf/main.ipynb": ipynb("from own import *"), "hf/own.py": TEN}
    result = grader.grade(files(zipped(members.items()), "hf.zip"))
    assert (result.file, result.total) == ("hf.zip/hf/main.ipynb", 10)


def test_no_member_is_written_outside_its_folder(grader, tmp_path):
    names = [f"{tmp_path}/absolute", "../" * 9 + f"{tmp_path}/relative", "a", "a/b"]
    content = zipped([("hf.ipynb", ipynb(SIX)), *((name, "x") for name in names)])
    assert grader.grade(files(content, "hf.zip")).total == 6
    assert not list(tmp_path.iterdir())


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    (tmp_path / "hf.py").symlink_to(ASSIGNMENT.reference / "solution.py")
    assert list(on_disk(tmp_path)) == []


@given(st.sampled_from([ipynb(CODE), FORMS["nested.zip"], CODE.encode()]), st.data())
def test_damage_gives_work_or_a_refusal(content, data):
    at = data.draw(st.integers(0, len(content)))
    with suppress(Refusal):
        assert read(content[:at] + data.draw(st.binary(max_size=4)) + content[at + 2 :]).file


@pytest.mark.parametrize("extension", ["ipynb", "py"])
@pytest.mark.parametrize("beside", [explanations.PLACEHOLDERS, explanations.INSTRUCTIONS])
def test_explanations_are_collected_from_either_cell(built, extension, beside):
    text = (built / "student" / f"feature-selection.{extension}").read_text(encoding="utf-8")
    given = json.dumps(beside["hu"], ensure_ascii=extension == "ipynb").strip('"')
    work = read(text.replace(given, f"{given} Mert sok a zaj.", 1).encode(), f"hf.{extension}")
    assert explanations.collect(work, ASSIGNMENT) == {"q1": "Mert sok a zaj."}


@given(
    cells=st.lists(st.text(st.characters(codec="cp1250", exclude_categories=["Cc"])), max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    name=st.sampled_from(["hf.ipynb", "hf.txt", "hf"]),
    depth=st.integers(0, 3),
)
def test_any_cells_come_through_any_wrapping(cells, encoding, name, depth):
    content = json.dumps(json.loads(ipynb(*cells)), ensure_ascii=False).encode(encoding)
    for _ in range(depth):
        content, name = zipped([(f"mappa/{name}", content)]), "hf.zip"
    assert [cell.source for cell in read(content, name).cells] == cells


def test_students_with_one_stem_keep_a_row_each(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Győző.py")
    names = [
        "anna.ipynb",
        "anna.py",
        "Anna/hf.py",
        "b.c/hf.py",
        decomposed,
        "Győző.py",
        ".DS_Store",
    ]
    found = handins.distinct(handins.plain(folder_of(tmp_path, dict.fromkeys(names, "")), ()))
    students = [hand_in.student for hand_in in found]
    assert len({student.casefold() for student in students}) == 6
    assert {"Anna", "anna.ipynb", "anna.py", "b.c"} < set(students)


@given(st.text(min_size=1, max_size=400), st.text(min_size=1))
def test_file_names_are_safe_and_distinct(one, other):
    name = handins.file_name(one)
    assert "/" not in name and not name.startswith(".") and len(name.encode()) < 220
    assert (name == handins.file_name(other)) == (one == other)


@pytest.mark.parametrize(
    "other", ["import hf", "from hf import q1_reason", "from sklearn.hf import *"]
)
def test_a_file_that_only_mentions_the_answers_is_not_taken(other):
    assert read(zipped([("hf.py", TEN), ("try.ipynb", ipynb(other))]), "z").file == "z/hf.py"


def test_a_pdf_beside_the_template_is_no_zero(built):
    template = (built / "student" / "feature-selection.ipynb").read_bytes()
    assert refused(zipped([("hf.pdf", "%PDF"), ("t.ipynb", template)]))[1] == "other_format"


def test_an_explanation_in_a_script_may_have_paragraphs_and_strings():
    cells = ["# <!-- explanation q1 -->", '# Egy.\n\n"""Kettő."""', "# <!-- /explanation -->"]
    script = "".join(f"# %% [markdown]\n{cell}\n\n" for cell in cells)
    assert explanations.collect(read(script.encode(), "a.py"), ASSIGNMENT) == {
        "q1": "Egy.\n\nKettő."
    }


@pytest.mark.parametrize("fence", ["python", "{python}", "{code-cell} ipython3\n:tags: [x]"])
def test_a_notebook_in_markdown_is_read_by_its_cells(fence):
    text = f"---\ntitle: hf\n---\n\nx = a szöveg\n\n```{fence}\n{TEN}\n```\n\n```text\ny = 1\n```\n"
    assert [cell.source for cell in read(text.encode(), "hf.md").cells if cell.is_code] == [TEN]


def test_a_colab_export_runs_the_magics_that_it_commented_out(grader):
    note = "# Commented out IPython magic to ensure Python compatibility.\n"
    module = f"{note}# %%writefile own.py\n# LETTER = 'C'\n\nimport own\n"
    script = f"{module}{note}if own:\n#     %time q1_reason = own.LETTER\n"
    assert grader.grade(files(script.encode(), "hf.py")).total == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n    x = 1", "other_format"),
        (b"<!-- saved from url=(0014)about:internet -->\n<html>\nx = 1", "other_format"),
        (b"From: <Saved by Blink>\nx = 1", "other_format"),
        (b'{"cells": [\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> main\n]}', "merge_conflict"),
    ],
)
def test_what_cannot_be_run_is_named(content, cause):
    assert refused(content)[1] == cause


@pytest.mark.parametrize("language", ["hu", "en"])
@pytest.mark.parametrize(
    ("lower", "cell"),
    [
        (0, Cell("# Mert sok a zaj.")),
        (0, Cell('"""Mert sok a zaj."""')),
        (0, Cell("Mert sok a zaj.")),
        (1, Cell("Mert sok a zaj.", is_code=False)),
        (3, Cell("Mert sok a zaj.", is_code=False)),
        (3, Cell("x = fwer(1, 0.5)\n# Mert sok a zaj.\nprint(fwer(1, 0.5))\nfor n in ns: X.shape")),
        (0, Cell('valasz = "Mert sok a zaj."')),
    ],
)
@pytest.mark.parametrize("exercise", ["q1", "q4"])
def test_an_explanation_is_found_in_code_or_lower_down(language, lower, cell, exercise):
    cells = list(notebook.render(find.load(ASSIGNMENT.name, language), {}).cells)
    cells.insert([c.id for c in cells].index(explanations.cell_id(exercise)) + lower, cell)
    found = explanations.collect(Work("hf.ipynb", tuple(cells)), ASSIGNMENT)
    assert found == {exercise: "Mert sok a zaj."}


@pytest.mark.parametrize("name", find.available())
@pytest.mark.parametrize(("language", "is_personal"), [("hu", True), ("en", False)])
def test_no_text_of_the_notebooks_own_is_taken_for_an_explanation(name, language, is_personal):
    edition = find.load(name, language, is_personal=is_personal)
    solved = notebook.solved(edition)
    for file, text in {"hf.ipynb": solved.as_ipynb(), "hf.py": solved.as_script()}.items():
        assert explanations.collect(read(text.encode(), file), edition) == {}


def test_the_text_of_a_notebook_of_ones_own_is_offered_for_every_exercise():
    found = explanations.collect(read(ipynb(SIX, texts=["Mert sok a zaj."])), ASSIGNMENT)
    assert found == dict.fromkeys(ASSIGNMENT.exercises, "Mert sok a zaj.")
