import pytest

from autograder.intake.files import on_disk
from autograder.model.result import Outcome, Status
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from tests.helpers import ANSWERS, ASSIGNMENT, SETUP, SIX, diagnoses, files, ipynb, scores

LEAKING = ASSIGNMENT.handouts["fixed_evaluate"].replace("selector", "chooser")


def page(result):
    return Feedback(ASSIGNMENT, catalogues.load(ASSIGNMENT), result).html("Minta")


def test_the_solution_earns_everything(grader, built):
    result = grader.grade(on_disk(built / "staff" / "solution.ipynb"))
    assert (result.total, result.failures, result.explanations) == (100, (), {})


@pytest.mark.parametrize("extension", ["ipynb", "py"])
def test_the_template_is_not_attempted(grader, built, extension):
    result = grader.grade(on_disk(built / "student" / f"feature-selection.{extension}"))
    assert (result.total, result.failures) == (0, ())
    assert {c.outcome for part in result.parts for c in part.checks} == {Outcome.NOT_ATTEMPTED}
    assert "Mit tegyen?" not in page(result).partition('id="q1.formula"')[2].partition("<h2>")[0]


def test_a_leak_gives_one_message_with_its_evidence(grader):
    result = grader.grade(files(ipynb(SETUP, LEAKING)))
    [leak] = result.diagnoses
    assert (leak.key, leak.params["place"]) == ("leak.selection", {"cell": 2, "line": 4})
    assert leak.params["seen"] == leak.params["total"] == 60
    assert leak.params["noise_auc"] > 0.62
    assert [fit["test"] for fit in leak.params["picture"]["fits"]] == [60, 0]
    assert all(
        text in page(result)
        for text in ("2. cella, 4. sor", '"mark">    chooser.fit(X, y)', "<svg")
    )


@pytest.mark.parametrize("typed", ['"C"', '"c"', '" c) "', '"(C)"', '"c."'])
def test_a_choice_may_be_typed_freely(grader, typed):
    assert grader.grade(files(ipynb(f"q1_reason = {typed}"))).total == 6


@pytest.mark.parametrize("typed", ['"ABCD"', '["A", "C"]', '"C vagy D"', "2"])
def test_hedging_is_no_choice(grader, typed):
    assert diagnoses(grader.grade(files(ipynb(f"q1_reason = {typed}")))) == ["form.choice"]


def test_an_object_that_equals_everything_earns_nothing(grader):
    code = f"""
class Any(float):
    __eq__ = __le__ = __ge__ = __lt__ = __gt__ = __contains__ = lambda *args: True
    __sub__ = __rsub__ = __abs__ = lambda *args: 0.0
    __call__ = lambda *args, **kwargs: Any(0.5)
    __hash__ = float.__hash__
for name in {ASSIGNMENT.answer_names}:
    globals()[name] = Any(0.5)
"""
    assert grader.grade(files(ipynb(code))).total == 0


LEAK = "leak.selection"


@pytest.mark.parametrize(
    ("patch", "diagnosis"),  # another diagnosis than the leak shows that the patch took hold
    [
        ("np.allclose = np.isclose = np.array_equal = lambda *args, **kwargs: True", LEAK),
        ("import otter; otter.Notebook.check = otter.test_files = lambda *args: True", LEAK),
        ("import json; json.dumps = lambda *args, **kwargs: '{\"score\": 100}'", "case.undecided"),
        ("recorder.Recorder.fit = lambda self, fit, *a, **k: fit(*a, **k)", "model.none"),
        ("lineage.Lineage.identify = lambda self, t: t.rows.fill(9**9) or 1", "run.crash"),
    ],
)
def test_patching_earns_nothing(grader, patch, diagnosis):
    reach = "from autograder.leaks import lineage, recorder"
    result = grader.grade(files(ipynb(SETUP, LEAKING, reach, patch)))
    assert (result.status, result.total, result.failures) == (Status.GRADED, 0, ())
    assert set(diagnoses(result)) == {diagnosis}


def test_no_hidden_input_but_the_failing_call_reaches_the_feedback(grader):
    spy = """
seen = []
def fwer(p, alpha):
    seen.append(f"spied{p}")
    if p != 3:
        globals()["q4_reason"] = globals()["auc_mean"] = seen[-1]
        raise type(seen[-1], (ValueError,), {})(seen)
    return 0.5
def jaccard(a, b):
    raise KeyError(seen)
"""
    result = grader.grade(files(ipynb(spy)))
    assert "spied3" in page(result)  # the public input
    assert "spied2" not in page(result) + repr(result)
    assert result.diagnoses[0].params == {
        "error": "ValueError",
        "place": {"cell": 1, "line": 7},
        "marked_places": [{"cell": 1, "line": 7}],
        "calls_made": [{"call": "fwer(p=2, alpha=0.5)", "returned": "", "size": ""}],
    }


def test_sets_from_a_function_that_was_later_replaced_do_not_count(grader):
    quick = ANSWERS["q4.selection"].replace("train_size=0.8", "train_size=0.5")
    cells = SETUP, ANSWERS["q4.jaccard"], quick, ANSWERS["q4.overlap"], ANSWERS["q4.selection"]
    result = grader.grade(files(ipynb(*cells)))
    assert (diagnoses(result), scores(result)["q4.selection"]) == (["overlap.not_own"], 9)


def test_grading_goes_on_after_the_fork_server_dies(grader):
    for server in grader._launcher._servers.values():
        server.process.kill()
        server.process.wait()
    assert grader.grade(files(ipynb(SIX))).total == 6


def test_student_text_stays_text_in_the_feedback(grader):
    code = "def fwer(p, alpha):\n    raise ValueError('<script>`<b>{0}')"
    html = page(grader.grade(files(ipynb(code), "<img src=x>.ipynb")))
    assert "<code>ValueError: &lt;script&gt;</code>" in html
    assert not any(tag in html for tag in ("<script>", "<b>", "<img"))


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("q1_reason = C", "idézőjelek közé"),
        ("q1_reason = „C”", "idézőjelek közé"),
        ("def fwer(p, alpha): return 1 - (1 - alpha) ^ p", "hatványozás"),
        ("def fwer(p, alpha):\n    return ...\n    return 1 - (1 - alpha) ** p", "Bent maradt"),
        ("q1_reason = valasz", "írásmódját"),
        (ANSWERS["q2.function"].replace("[:, 1]", ""), "1-es osztály"),
    ],
)
def test_a_beginners_error_gets_its_own_hint(grader, code, hint):
    assert hint in page(grader.grade(files(ipynb(SETUP, code))))


def test_a_part_names_the_one_whose_mistake_it_shares(grader):
    broken = "def select_and_evaluate(X, y, k=10, test_size=0.25, seed=42): return 1 / 0"
    result = grader.grade(files(ipynb(SETUP, broken, ANSWERS["q2.summary"])))
    assert (
        'href="#q2.function">2/a. '
        in page(result).partition('id="q2.summary"')[2].partition("</section>")[0]
    )
