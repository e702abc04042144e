"""The notebook gets its libraries right or stops with advice, and explains slips before hand-in."""

import ast
import io

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring import kit
from autograder.model.policy import Policy
from autograder.report import notebook
from autograder.sources import find
from tests.helpers import members

SECOND = find.load("feature-selection-2")
# A stand-in for pip, which changes the version that the kernel is told is installed.
PRETEND = """
import importlib.metadata, subprocess, types
versions, real = {{"scikit-learn": "{version}"}}, importlib.metadata.version
importlib.metadata.version = lambda name: versions.get(name) or real(name)
def pip(command, **options):
    print("asked for", command[-1])
    if {works}:
        versions.clear()
    return types.SimpleNamespace(stderr="No module named pip")
subprocess.run = pip
"""


def told(tmp_path, *sources):
    """The text of all the outputs, errors included."""
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(book, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    pieces = (
        o.get("text") or "\n".join(o.get("traceback", ())) for c in book.cells for o in c.outputs
    )
    return " ".join(" ".join(pieces).split())


def cell(edition, id, **options):
    cells = notebook.render(edition, {}, kit.for_students(edition), **options).cells
    return next(cell.source for cell in cells if cell.id == id)


@pytest.mark.parametrize("version", ["1.6.1", "1.10.0"])
@pytest.mark.external
def test_another_scikit_learn_is_replaced(tmp_path, version):
    text = told(
        tmp_path,
        PRETEND.format(version=version, works=True),
        cell(SECOND, "checker"),
        "checker.check('q1')",
    )
    assert "asked for scikit-learn>=1.8,<1.10" in text and "[hiányzik]" in text


@pytest.mark.external
def test_a_newer_one_that_cannot_be_replaced_is_used_with_a_warning(tmp_path):
    pretend = PRETEND.format(version="1.10.0", works=False)
    text = told(tmp_path, pretend, cell(SECOND, "checker"), "checker.check('q1')")
    assert "újabb verzió fut" in text and "[hiányzik]" in text


@pytest.mark.external
def test_one_that_is_already_loaded_needs_a_restart(tmp_path):
    loaded = "import sklearn\nsklearn.__version__ = '1.6.1'"
    first = cell(SECOND, "checker")
    text = told(
        tmp_path,
        PRETEND.format(version="1.6.1", works=True),
        loaded,
        first,
        first,
        "print(checker)",
    )
    assert text.count("Indítsa újra a kernelt") == 2 and "Checker object" not in text


@pytest.mark.parametrize(
    "first",
    [
        cell(SECOND, "checker"),
        cell(find.load("feature-selection"), "libraries", template="lesson.j2"),
    ],
    ids=["notebook", "lesson"],
)
@pytest.mark.external
def test_without_pip_it_stops_with_advice_and_no_traceback(tmp_path, first):
    text = told(tmp_path, PRETEND.format(version="1.6.1", works=False), first)
    assert "nem sikerült telepíteni" in text and 'pip install "scikit-learn>=1.8,<1.10"' in text
    assert "Traceback" not in text


@pytest.mark.parametrize("typed", ["C", "„C”"])
@pytest.mark.external
def test_a_letter_without_quotes_gets_advice_until_it_is_corrected(tmp_path, typed):
    first, check = cell(find.load("feature-selection"), "checker"), "checker.check('q1')"
    cells = first, first, f"q1_reason = {typed}", check, "print('=')", "q1_reason = 'C'", check
    before, _, after = told(tmp_path, *cells).rpartition(" = ")
    assert before.count("egyenes idézőjelek közé") == 2 and "[javítandó] 1/c" in before
    assert "[rendben] 1/c" in after


@pytest.mark.external
def test_a_short_neptun_code_is_not_ready_for_hand_in(tmp_path):
    personal = find.load("feature-selection", is_personal=True)
    solved = notebook.solved(personal, kit.for_students(personal), own_code="ABC12")
    text = told(tmp_path, *(c.source for c in solved.cells if c.is_code and ".check" not in c.id))
    assert "hat karakterből" in text and "Beadás előtt még 1" in text


@pytest.mark.parametrize("name", find.available())
def test_packed_code_needs_no_newer_python_than_the_notebook_asks_for(name):
    practised = find.load(name).handed_out_under(Policy(practice=True))
    for archive in (kit.for_students(practised), kit.for_otter(practised, 0)):
        sources = {n: x for n, x in members(io.BytesIO(archive)).items() if n.endswith(".py")}
        assert len(sources) > 30
        for file, source in sources.items():
            ast.parse(source, file, feature_version=(3, 11))
