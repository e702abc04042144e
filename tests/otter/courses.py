"""Small otter assignments and notebooks, and stock otter to compare with."""

import json
import subprocess
import sys
import textwrap

import nbformat

from autograder.grading.grader import Grader
from autograder.model.options import Options
from autograder.model.storage import zipped
from autograder.sources import find

BEGIN = "import otter\ngrader = otter.Notebook()"


def ok(name, *cases, **settings):
    """A case is a doctest, or its settings too."""
    listed = [{"hidden": False} | (c if isinstance(c, dict) else {"code": c}) for c in cases]
    return f"OK_FORMAT = True\ntest = {dict(name=name, suites=[{'cases': listed}], **settings)!r}"


def functions(name, source):
    """Each `def test…` becomes a case, unless it is decorated already."""
    source = textwrap.dedent(source)
    if "@test_case" not in source:
        source = source.replace("def test", "@test_case()\ndef test")
    return f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n{source}"


def autograder(path, tests, files=(), config=(), **others):
    members = [(f"tests/{name}.py", source) for name, source in tests.items()]
    members += [(f"files/{name}", content) for name, content in dict(files).items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        zipped([*members, ("otter_config.json", json.dumps(dict(config))), *others.items()])
    )
    return path


def notebook(*cells):
    """A cell is its source, or its source and its metadata."""
    pairs = (cell if isinstance(cell, tuple) else (cell, {}) for cell in (BEGIN, *cells))
    made = [nbformat.v4.new_code_cell(textwrap.dedent(c).strip(), metadata=m) for c, m in pairs]
    return nbformat.writes(nbformat.v4.new_notebook(cells=made)).encode()


def grader_of(path, **options):
    return Grader(find.load(str(path), "en"), Options(**options))


def stock_otter(zip_file, content, folder):
    (folder / "work.ipynb").write_bytes(content)
    command = [sys.executable, "-m", "otter", "run", "work.ipynb", "-a", zip_file]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    results = json.loads((folder / "results.json").read_text())
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}
