"""A mishap costs only what depends on it, and the result names its place."""

import pytest

from autograder.grading.grader import Grader
from autograder.model.options import Options
from tests.helpers import ANSWERS, ASSIGNMENT, SETUP, SIX, diagnoses, files, ipynb, scores

MISHAPS = {
    "import no_such_library": "exception",
    "__import__('os').chdir('C:/Users/me')": "exception",
    "input()": "input",
    "exit()": "exit",
    "__import__('os')._exit(0)": "crash",
    "__import__('ctypes').string_at(0)": "crash",
    "__import__('os').closerange(0, 64)": "crash",
    "[__import__('os').write(n, b'junk' * 9) for n in range(9, 0, -1) if writable(n)]": "crash",
    "__import__('time').sleep(999)": "timeout",
    "while True: print('x' * 1000)": "timeout",
    "sum(range(10**14))": "timeout",
    "swallow()": "timeout",
    "bytearray(2**32)": "memory",
    "for _ in range(999): hoard.append(__import__('numpy').empty(2**24))": "memory",
    "for n in range(3000): open(str(n), 'w').close()": "disk",
    "raise KeyboardInterrupt": "exception",
}
# In a graded function, the student reads these as the true cause.
OBSTACLES = {
    "import no_such_library": "doubt.library",
    "__import__('os').chdir('C:/Users/me')": "doubt.file",
}
TOOLS = """
hoard = []
def writable(n):
    import fcntl, os
    return os.path.exists(f"/proc/self/fd/{n}") and fcntl.fcntl(n, fcntl.F_GETFL) & 3
def swallow():
    while True:
        try:
            while True: sum([1])
        except BaseException: pass
def spin():
    while True: sum([1])
"""


@pytest.fixture(scope="module")
def run():
    with Grader(ASSIGNMENT, Options(timeout=1)) as grader:
        yield lambda *cells: grader.grade(files(ipynb(*cells)))


@pytest.mark.parametrize("code", MISHAPS)
def test_a_mishap_in_a_scratch_statement_costs_nothing(run, code):
    result = run(TOOLS, f"{SIX}\n{code}\n{ANSWERS['q1.formula']}")
    assert (result.total, result.doubts) == (12, ())
    [failure] = result.failures
    assert (failure.key, failure.params["place"]) == (
        f"run.{MISHAPS[code]}",
        {"cell": 2, "line": 2},
    )


@pytest.mark.parametrize("code", [code for code in MISHAPS if "Keyboard" not in code])
def test_a_mishap_in_a_graded_function_costs_only_its_part(run, code):
    result = run(TOOLS, f"def fwer(p, alpha):\n    {code}", ANSWERS["q4.jaccard"], SIX)
    assert (result.total, scores(result)["q1.formula"]) == (12, 0)
    assert diagnoses(result) == [OBSTACLES.get(code, f"run.{MISHAPS[code]}")]
    assert result.diagnoses[0].params["place"]["cell"] == 2


@pytest.mark.parametrize("target", ["spin", "lambda: __import__('time').sleep(999)"])
def test_an_endless_thread_costs_nothing(run, target):
    start = f"__import__('threading').Thread(target={target}).start()"
    function = ANSWERS["q1.formula"].replace("\n", f"\n    {start if target == 'spin' else ''}\n")
    result = run(TOOLS, start, function, SETUP, ANSWERS["q3.fix"])
    assert result.total == 24


@pytest.mark.parametrize(
    "cell",
    [
        "%%time\n{}",
        "\n# timed\n%%capture\n{}",
        "%time {}",
        "%pip install x\n!ls\n%matplotlib inline\nlen?\n{}",
        "pip install numpy\n{}",
        "def broken(:\n    pass\n{}",
        "{}\nprint('unclosed'",
        "x = (1,\nif x:\n    y = 2\n{}",
        "  {}",
        "if __name__ == '__main__':\n    1 / 0\n    {}",
        "from math import nothing, pi\nassert pi\nif pi: {}",
        "get_ipython().run_cell_magic('time', '', '''{}\n''')",
        "import otter\ngrader = otter.Notebook('hf.ipynb')\ngrader.check('q1')\n{}",
    ],
)
def test_notebook_habits_do_no_harm(run, cell):
    assert run(cell.format(SIX)).total == 6


def test_the_usual_libraries_work(grader):
    code = """
import asyncio, dataclasses, pickle, joblib, pandas as pd, matplotlib.pyplot as plt, threadpoolctl
from concurrent.futures import ThreadPoolExecutor
from IPython.display import display as show, HTML
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
frame = pd.DataFrame(X[:99, :3])
display(frame); show(HTML("x")); frame.to_csv("x.csv"); pd.read_csv("x.csv")
frame.plot(title="árvíztűrő $x^2$"); plt.savefig("x.png"); plt.show()
cross_val_score(RandomForestClassifier(5, n_jobs=-1), frame, y[:99], n_jobs=-1)
mutual_info_classif(frame, y[:99], n_jobs=-1)
list(ThreadPoolExecutor(2).map(abs, [1, 2])), joblib.cpu_count(), threadpoolctl.threadpool_info()
asyncio.run(asyncio.sleep(0))
@dataclasses.dataclass
class Point:
    x: int
pickle.dumps(Point(1))
"""
    assert grader.grade(files(ipynb(SETUP, code))).failures == ()


def test_names_overwritten_at_the_end_do_not_matter(grader):
    function = "def fwer(p, alpha):\n    return 1 - np.power(1 - alpha, p)"
    cells = SETUP, function, ANSWERS["q2.function"], ANSWERS["q2.summary"], "X = np = None\ndel y"
    assert grader.grade(files(ipynb(*cells))).total == 6 + 18 + 8


def test_a_missing_answer_is_traced_to_the_first_error(run):
    result = run("rate = 1 / 0", "expected_false_positives = 118 * rate")
    assert result.diagnoses[0].params == {
        "error": "ZeroDivisionError: division by zero",
        "place": {"cell": 1, "line": 1},
        "marked_places": [{"cell": 1, "line": 1}],
    }


def test_the_total_time_is_bounded(run, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.limits.TimeLimits.phase", 2)
    result = run(SIX, *["while True: pass"] * 200, ANSWERS["q1.formula"])
    assert result.total == 6
    assert [f.key for f in result.failures].count("run.timeout") <= 2
    assert "run.budget" in diagnoses(result)
