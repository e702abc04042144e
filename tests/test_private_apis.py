"""Each test fails if a library moves an internal that Vidra relies on, and names the user of it.

`sandbox/test_ipython.py` covers the internals that `sandbox/shell.py` and `sandbox/threads.py` use.
"""

import dataclasses
import doctest
import inspect
import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from unittest.mock import Mock

import nbformat
import pandas as pd
import pytest
from otter.test_files import OKTestFile
from sklearn import feature_selection, model_selection
from sklearn.pipeline import Pipeline

from autograder.boundary import packets
from autograder.checker import otter_tests
from autograder.grading.recogniser import PASSED
from autograder.model.cell_source import remember_source
from autograder.model.places import MAGIC_FILE, cell_file
from autograder.sources.masters import Master

EXCEPTION_FORMAT = """
from otter.test_files import test_case
OK_FORMAT, name = False, "q1"
@test_case(points=2)
def check(answer):
    assert answer == 1
"""
SPEC = {"name": "q1", "points": 2, "suites": [{"cases": [{"code": ">>> answer\n1"}]}]}


def test_otter_loads_and_calls_a_function_case():
    """checker/otter_tests.py"""
    (case,) = otter_tests.load(EXCEPTION_FORMAT, "q1.py").test_cases
    assert (case.points, otter_tests.function_of(case).__name__) == (2, "check")
    otter_tests.call(case, {"answer": 1})
    with pytest.raises(AssertionError):
        otter_tests.call(case, {"answer": 2})


def test_otter_loads_and_runs_a_doctest_case():
    """checker/otter_tests.py"""
    (case,) = otter_tests.load(f"test = {SPEC}", "q1.py").test_cases
    passed = [otter_tests.run_doctest("q1", case.body, {"answer": n})[0] for n in (1, 2)]
    assert (case.points, passed) == (2, [True, False])


def test_otters_doctest_runner_and_its_compiler_can_be_replaced(monkeypatch):
    """judge/running.py"""
    runner, compiler = Mock(wraps=doctest.DocTestRunner), Mock(wraps=compile)
    monkeypatch.setattr(doctest, "DocTestRunner", runner)
    monkeypatch.setattr(doctest, "compile", compiler, raising=False)
    assert otter_tests.run_doctest("q1", ">>> 1\n1", {})[0]
    assert runner.called
    assert (compiler.call_args.args[0], compiler.call_args.kwargs) == ("1\n", {})


def test_otter_words_a_passed_check_as_it_is_recognised():
    """grading/recogniser.py"""
    tests = OKTestFile.from_spec(SPEC)
    tests.run({"answer": 1})
    assert PASSED.format("q1") in repr(tests).splitlines()


def test_otters_assign_steps_read_a_master_in_any_encoding(tmp_path):
    """sources/masters.py, which also replaces the `nbformat.read` that otter calls."""
    raw, code = nbformat.v4.new_raw_cell, nbformat.v4.new_code_cell
    cells = [
        nbformat.v4.new_markdown_cell("# Első"),
        raw("# BEGIN QUESTION\nname: q1"),
        *(raw("# BEGIN SOLUTION"), code("answer = 1 # SOLUTION"), raw("# END SOLUTION")),
        *(raw("# BEGIN TESTS"), code("assert answer == 1"), raw("# END TESTS")),
        raw("# END QUESTION"),
    ]
    notebook = nbformat.v4.new_notebook(cells=cells)
    (file := tmp_path / "hw.ipynb").write_text(json.dumps(notebook, ensure_ascii=False), "cp1250")
    with redirect_stdout(io.StringIO()):
        master = Master(file, tmp_path / "out")
    notes = master.notes(tmp_path / "files")
    assert master.zip.is_file()
    assert (notes.title, notes.order) == ("Első", ("q1",))


def test_scikit_learn_keeps_a_conditional_method_in_fn():
    """leaks/taps.py"""
    assert vars(Pipeline)["predict"].fn.__name__ == "predict"


@pytest.mark.parametrize(
    "function", [model_selection.train_test_split, feature_selection.mutual_info_classif]
)
def test_scikit_learns_decorator_holds_the_function_in_its_closure(function):
    """leaks/taps.py. An earlier test may have put a tap around the function."""
    held = [cell.cell_contents for cell in function.__closure__]
    assert inspect.unwrap(function) in map(inspect.unwrap, filter(inspect.isfunction, held))


def test_pandas_recognises_its_types_by_typ():
    """boundary/handles.py hides this attribute, so that no handle passes for a Series."""
    from pandas.core.dtypes.generic import ABCSeries

    assert isinstance(type("Fake", (), {"_typ": "series"})(), ABCSeries)


@pytest.mark.parametrize("kind", [pd.Series, pd.DataFrame])
def test_a_pandas_table_can_be_initialised_again(kind):
    """boundary/frames.py"""
    old, new = kind([1, 2]), kind(["a"], index=[7])
    packets.DATA_TYPES[kind].assign(old, new)
    assert old.equals(new)


def test_the_marker_of_a_dataclass_field_crosses_as_itself():
    """boundary/kinds.py"""
    (field,) = dataclasses.fields(dataclasses.make_dataclass("Point", ["x"]))
    kind = packets.KINDS["field"]
    assert kind.build(*kind.parts(field._field_type)) is field._field_type


def test_linecache_serves_a_cells_source():
    """model/cell_source.py"""
    remember_source(9999, source := "def f():\n    return 1\n")
    exec(compile(source, cell_file(9999), "exec"), defined := {"__name__": __name__})
    assert inspect.getsource(defined["f"]) == source


def test_ipython_names_timed_code_and_hides_its_own_open(tmp_path, monkeypatch):
    """model/places.py and sandbox/answering.py"""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    script = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
assert shell.user_ns["open"] is shell.user_ns_hidden["open"]
shell.run_cell("%time file = (lambda: 0).__code__.co_filename")
print(shell.user_ns["file"])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert MAGIC_FILE.match(run.stdout.splitlines()[-1])
