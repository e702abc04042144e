"""What works in the student's own Jupyter earns its points."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.model.storage import zipped
from autograder.sandbox.statements import Unparsable, split
from tests.helpers import FWER, SIX, files, ipynb, saved

RETURN = "return 1 - (1 - alpha) ** p"
# Each list of cells defines a right `fwer`, worth 6 points.
HABITS = {
    "%time in a function": [f"def fwer(p, alpha):\n    %time q = alpha + p\n    {RETURN}"],
    "%time for a value": ["def fwer(p, alpha):\n    q = %time (1 - alpha) ** p\n    return 1 - q"],
    "%timeit runs once": [
        "runs = []\nt = %timeit -n 500 -o runs.append(1)\nassert t.best and runs == [1]",
        FWER,
    ],
    "%pylab": ["%pylab inline", "def fwer(p, alpha):\n    return 1 - power(1 - alpha, p)"],
    "any backend": [f"%matplotlib qt\n%config InlineBackend.figure_format = 'svg'\n{FWER}"],
    "!pip in a try": [
        f"try:\n    import nowhere\nexcept ImportError:\n    !pip install nowhere\n{FWER}"
    ],
    "%%capture": [f"%%capture told\n{FWER}", "told.show()"],
    "%store": [f"{FWER}\n%store fwer\nkept = 3\n%store kept\ndel kept\n%store -r\nkept"],
    "%cd and automagic": [
        "import os\nos.mkdir('d')",
        "cd d",
        "pwd",
        "assert _.endswith('d')",
        FWER,
    ],
    "%autoreload": [
        "%load_ext autoreload\n%autoreload 2",
        "%%writefile own.py\nx = 1",
        "import own",
        f"%%writefile -a own.py\n\n{FWER}",
        "from own import fwer",
    ],
    "await": [
        "import asyncio\nasync def one():\n    return 1",
        "task = asyncio.create_task(one())\nONE = await task",
        "def fwer(p, alpha):\n    return ONE - (1 - alpha) ** p",
    ],
    "a task from an earlier cell": [
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 1))",
        "ONE = await task",
        "def fwer(p, alpha):\n    return ONE - (1 - alpha) ** p",
    ],
    "pasted prompts": ["In [3]: ONE = 1", ">>> fwer = lambda p, alpha: ONE - (1 - alpha) ** p"],
    "_": ["1", "2;", "ONE = _", "def fwer(p, alpha):\n    return ONE - (1 - alpha) ** p"],
    "display": [f"def fwer(p, alpha):\n    display(p)\n    get_ipython()\n    {RETURN}", "fwer?"],
    "a thread pool": [
        "from multiprocessing.pool import ThreadPool",
        "def fwer(p, alpha):\n    with ThreadPool(2) as pool:\n"
        "        return 1 - pool.apply(pow, [1 - alpha, p])",
    ],
    "seaborn": [
        "import seaborn as sns",
        f"def fwer(p, alpha):\n    sns.histplot([p])\n    {RETURN}",
    ],
    "figures close": [
        "import matplotlib.pyplot as plt\nplt.plot([1])",
        "assert not plt.get_fignums()",
        FWER,
    ],
    "a progress bar": ["from tqdm.notebook import tqdm\nlist(tqdm(range(3)))", FWER],
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_costs_nothing(grader, habit):
    result = grader.grade(files(ipynb(*HABITS[habit])))
    assert (result.total, result.failures, result.doubts) == (6, (), ())


def test_an_output_keeps_the_number_that_the_student_saw(grader):
    result = grader.grade(files(saved(("'C'", 41), ("q1_reason = Out[41]", 42))))
    assert result.total == 6


def test_another_notebook_can_be_run(grader):
    cell = {
        "cell_type": "code",
        "source": FWER,
        "metadata": {},
        "outputs": [],
        "execution_count": 1,
    }
    other = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    members = {"hf.ipynb": ipynb("%run other.ipynb", SIX), "other.ipynb": other}
    result = grader.grade(files(zipped(members.items()), "hf.zip"))
    assert (result.file, result.total, result.passed_over) == ("hf.zip/hf.ipynb", 12, ())


def test_an_error_that_a_magic_only_prints_is_a_failure(grader):
    result = grader.grade(files(ipynb("%%writefile own.py\n1 / 0", "x = 1\n%run own.py")))
    assert [failure.params["place"] for failure in result.failures] == [{"cell": 2, "line": 2}]


@pytest.mark.parametrize("name", ["hf.ipynb", "hf.py"])
def test_only_the_broken_statements_are_lost(grader, name):
    code = f"ez az én megoldásom\n{FWER}\nprint(fwer(1, 0.5)))\nx = [1,\n{SIX}\n  y = 2\nf('"
    result = grader.grade(files(ipynb(code) if name == "hf.ipynb" else code.encode(), name))
    assert result.total == 12
    assert [failure.params["place"]["line"] for failure in result.failures] == [1, 4, 5, 7, 8]


RIGHT = ["a = 1", "def f():\n    return (\n1)", "@g\nclass A:\n    pass", "s = '''\nb = 2\n'''"]
RIGHT += ["try:\n    a\nexcept E:\n    b", "c = [\n1,\n2,\n]", "if a:\n    b\n\nelse:\n    c"]
BROKEN = ["two words", "f(1))", "x = 'a", "def g(:\n    pass", "for x in y\n    z", "x = „a”"]


@given(st.lists(st.sampled_from(RIGHT + BROKEN), min_size=1))
def test_every_right_statement_survives_any_broken_ones(statements):
    pieces = split("\n".join(statements), transform=str)
    assert [isinstance(piece, Unparsable) for piece in pieces] == [s in BROKEN for s in statements]
