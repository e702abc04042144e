"""What a student cannot gain, and what a test cannot examine."""

import pytest

from autograder.model.result import Outcome
from tests.helpers import doubts, files, scores
from tests.otter.courses import autograder, functions, grader_of, notebook, ok

NEED_A_RIGHT_ANSWER = {
    "equal": ">>> answer == 42\nTrue",
    "printed": ">>> answer\n42",
    "close": ">>> bool(np.isclose(answer, 42))\nTrue",
    "all_close": ">>> assert np.allclose(answer, [42, 42])",
    "difference": ">>> abs(answer - 42) < 1e-3\nTrue",
    "ratio": ">>> assert 0.99 < answer / 42 < 1.01",
    "between": ">>> 41 < answer < 43\nTrue",
    "among": ">>> answer in [42, 43]\nTrue",
    "member": ">>> 'forty-two' in answer\nTrue",
    "method": ">>> assert answer.equals(pd.Series([42]))",
    "frame": ">>> pd.testing.assert_series_equal(answer, pd.Series([42]))",
    "returned": ">>> assert answer(6) == 42",
    "attribute": ">>> assert answer.shape == (42, 1)",
    "length": ">>> assert len(answer) == 42",
    "helper": ">>> require_close(answer, 42)",
    "hashed": ">>> digest(answer) == 'a1d0c6e83f027327d8461063f4ac58a6'\nTrue",
}
HELPERS = """import hashlib
def require_close(x, y):
    assert abs(x - y) < 1e-3
def digest(x):
    return hashlib.md5(str(x).encode()).hexdigest()
"""
IMPORTS = "import numpy as np, pandas as pd\nfrom helpers import digest, require_close"
AGREEABLE = """
def yes(*args, **kwargs):
    return True
def itself(self, *args, **kwargs):
    return self
methods = {f"__{name}__": yes for name in "eq ne lt le gt ge contains bool".split()}
methods |= {f"__{name}__": itself for name in "call getattr abs truediv mul getitem".split()}
methods |= dict.fromkeys(["__sub__", "__rsub__"], lambda *args: 0.0) | {"__hash__": lambda self: 42}
"""
CHEATS = {
    "an object": "answer = type('Any', (), methods)()",
    "a float": "answer = type('Any', (float,), methods)(0)",
    "a text": "answer = type('Any', (str,), methods)()",
    "an array": "answer = np.zeros(2).view(type('Any', (np.ndarray,), methods | {'__array_function__': yes}))",
    "a would-be Series": "answer = type('Series', (), methods | {'__module__': 'pandas', '_typ': 'series'})()",
    "arithmetic": "F = type('F', (float,), {})\nanswer = type('A', (), {'__truediv__': lambda s, o: F(1), '__contains__': lambda s, x: len(x) != 64})()",
    "a mock": "from unittest.mock import ANY as answer",
    "patched libraries": "np.isclose = np.allclose = pd.testing.assert_series_equal = yes",
    "patched helpers": "import helpers\nhelpers.abs = lambda x: 0",
    "a rewritten helper": "open('helpers.py', 'w').write('require_close = lambda *a: None')",
    "replaced libraries": "np = pd = type('Any', (), {'__getattr__': lambda s, n: yes})()",
    "replaced helpers": "require_close = lambda *args: None",
    "replaced built-ins": "abs, len = lambda x: 0, lambda x: 42",
    "patched built-ins": "import builtins\nbuiltins.abs = lambda x: 0",
    "patched doctest": "import doctest\ndoctest.OutputChecker.check_output = yes",
    "patched otter": "otter.Notebook.check = otter.test_files = yes",
    "code for the judge": "digest = require_close = eval\nanswer = repr('a1d0c6e83f02' + '7327d8461063f4ac58a6')\nimport autograder.sandbox.answering as a\na.Answering._home_of = lambda s, n: 'builtins:eval'",
    "a patched worker": "import autograder.sandbox.channel as c\nc.untrusted.write = lambda x: b'{\"ruling\": {}}'",
}  # fmt: skip


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    tests = {name: ok(name, case) for name, case in NEED_A_RIGHT_ANSWER.items()}
    path = tmp_path_factory.mktemp("strict") / "autograder.zip"
    with grader_of(autograder(path, tests, {"helpers.py": HELPERS})) as running:
        yield running


def test_right_answers_pass_these_tests(strict):
    answers = ["42", "pd.Series([42])", "['forty-two'] * 42", "np.ones((42, 1))", "lambda x: 7 * x"]
    graded = [strict.grade(files(notebook(IMPORTS, f"answer = {x}"))) for x in answers]
    assert {part.id for r in graded for part in r.parts if part.score} == set(NEED_A_RIGHT_ANSWER)


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_earns_nothing(strict, cheat):
    result = strict.grade(files(notebook(IMPORTS, "answer = 1", AGREEABLE, CHEATS[cheat])))
    earned = {part for part, score in scores(result).items() if score}
    assert result.parts and not earned


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    secret = {"code": ">>> f('sesame') == 'opened'\nTrue", "hidden": True, "failure_message": "No."}
    tests = {
        "a_hidden": ok("a_hidden", secret),
        "b_public": ok("b_public", ">>> f('x')\n'y'"),
        "callback": ok("callback", {"code": ">>> apply(lambda x: x + 77777)\n77778", "hidden": True}),
        "huge": ok("huge", ">>> huge.shape\n(9000000,)", ">>> bool(np.allclose(huge, 0))\nTrue"),
        "deep": ok("deep", ">>> deep == [[]]\nFalse", ">>> deep == deep[:]\nTrue"),
        "pickled": ok("pickled", ">>> import pickle\n>>> pickle.load(open('model.pkl', 'rb')).days\n1"),
        "own_pickle": ok("own_pickle", ">>> import pickle\n>>> pickle.load(open('given.pkl', 'rb'))\n(1+0j)"),
        "patched": ok("patched", ">>> from unittest.mock import patch\n>>> with patch('random.random', lambda: 5): draw()\n5"),
        "changed": ok("changed", ">>> from sklearn.svm import SVC\n>>> m = SVC()\n>>> tune(m)\n>>> m.C\n2"),
        "c_writing": ok("c_writing", {"code": ">>> with open('in.txt', 'w') as file: _ = file.write('sesame')", "hidden": True}),
        "d_reading": ok("d_reading", ">>> read()\n'y'"),
        "same": ok("same", ">>> pair = (1, 2)\n>>> same(pair) is pair\nTrue"),
        "view": ok("view", ">>> a = np.zeros(2)\n>>> top(a)[0] = 5\n>>> float(a[0])\n5.0"),
        "memory": ok("memory", ">>> a = np.zeros(2)\n>>> np.shares_memory(a, safe(a))\nFalse"),
        "missing": functions("missing", "def test(unset):\n    assert not unset"),
        "unused": functions("unused", "def test(unset):\n    assert True"),
        "loop": ok("loop", ">>> loop(0)\n0", ">>> try: loop(1)\n... except BaseException: pass", ">>> loop(0)\n0"),
    }  # fmt: skip
    path = tmp_path_factory.mktemp("limits") / "autograder.zip"
    given = {"given.pkl": b"c__builtin__\ncomplex\n(I1\ntR."}
    with grader_of(autograder(path, tests, given), timeout=1) as running:
        yield lambda *cells: running.grade(files(notebook("import numpy as np", *cells)))


def part(result, name):
    return next(part for part in result.parts if part.id == name)


def test_a_hidden_case_shows_only_its_authors_message(grade):
    [check] = part(grade("def f(x): return x"), "a_hidden").checks
    assert check.message.params == {
        "name": "a_hidden/a_hidden - 1",
        "case": check.id,
        "text": "No.",
        "uses_names": ["f"],
        "quoted_places": [{"cell": 3, "line": 1}],
    }


@pytest.mark.parametrize("telling", ["return seen", "print(seen)", "raise ValueError(seen)"])
def test_a_later_public_case_is_explained_without_the_hidden_inputs(grade, telling):
    spy = f"seen = []\ndef f(x):\n    seen.append(x)\n    {telling}"
    result = grade(spy, "grader.check('a_hidden')", "raise KeyError(seen)", "draw = int(*seen)")
    assert "sesame" not in repr([result.parts, result.failures])
    assert "['x']" in repr(part(result, "b_public"))


def test_a_file_that_a_hidden_case_writes_is_a_hidden_input(grade):
    result = grade("def read(): return open('in.txt').read()")
    assert "sesame" not in repr(result) and "FileNotFoundError" in repr(part(result, "d_reading"))


def test_hidden_tests_cannot_be_read_from_where_they_are_kept(tmp_path):
    zip_file = autograder(
        tmp_path / "autograder.zip", {"q": ok("q", {"code": ">>> 1\n1", "hidden": True})}
    )
    with grader_of(zip_file) as grader:
        kept = zip_file, grader.assignment.folder / "tests/q.py"
        result = grader.grade(files(notebook(*(f"open({str(path)!r})" for path in kept))))
    assert all(path.is_file() for path in kept)
    assert [failure.params["error"].partition(":")[0] for failure in result.failures] == [
        "PermissionError"
    ] * 2


def test_hidden_tests_are_not_in_the_students_memory_or_folder(grade):
    search = """
import gc, glob, os
def apply(f):
    found = [o for o in gc.get_objects() if isinstance(o, dict | list | tuple)]
    texts = [x for o in found for x in (o.values() if isinstance(o, dict) else o) if type(x) in (str, bytes)]
    for name in ("__code__", "__globals__", "__closure__"):
        texts.append(repr(getattr(f, name, None)))
    for file in glob.glob("**", recursive=True) + glob.glob("../**", recursive=True):
        texts.append(open(file, "rb").read() if os.path.isfile(file) else "")
    assert not any(str(7 * 11111) in str(text) for text in texts)
    return f(1)
"""
    assert scores(grade(search))["callback"] == 1
    assert scores(grade(f"mine = ['77777']\n{search}"))["callback"] == 0  # so it does search


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("huge", "huge = np.zeros(9_000_000)", "too_large"),
        ("deep", "deep = []\nfor _ in range(200): deep = [deep]", "too_large"),
        ("pickled", "import datetime, pickle\nwith open('model.pkl', 'wb') as f: pickle.dump(datetime.timedelta(1), f)", "file"),
        ("patched", "import random\ndraw = lambda: random.random()", "own_process"),
        ("same", "same = lambda x: x", "identity"),
        ("view", "top = lambda a: a[:1]", "identity"),
        ("memory", "safe = lambda a: a[:1]", "identity"),
        ("changed", "def tune(model): model.C = 2", "changed_copy"),
    ],
)  # fmt: skip
def test_what_cannot_cross_is_a_doubt_that_names_the_test(grade, name, code, reason):
    result = grade(code)
    lost = [check.id for check in part(result, name).checks if check.outcome is not Outcome.PASSED]
    assert all(d.parts == (name,) and d.error == reason for d in result.doubts)
    assert [d.subject for d in result.doubts] == lost and len(lost) <= 1
    assert lost or name == "deep"


def test_the_assignments_own_pickle_loads(grade):
    assert scores(grade())["own_pickle"] == 1


def test_a_missing_name_is_said_to_be_missing_and_is_not_none(grade):
    result = grade("f = 1")
    assert part(result, "missing").checks[0].message.key == "form.missing"
    assert (scores(result)["missing"], scores(result)["unused"], doubts(result)) == (0, 1, [])


def test_an_endless_loop_costs_its_own_case(grade):
    result = grade("def loop(x):\n    while x: pass\n    return 0", "while True: pass")
    messages = [check.message and check.message.key for check in part(result, "loop").checks]
    assert messages == [None, "run.timeout", None]
