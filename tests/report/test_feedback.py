import html
import json
import re
from dataclasses import replace

import pytest

from autograder.model.grade import Grade, Override, Person
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from tests.helpers import ANSWERS, ASSIGNMENT, SETUP, WRONG_FWER, files
from tests.pages import faults_of

LEAKING = ASSIGNMENT.handouts["fixed_evaluate"].replace("selector", "chooser")
HONEST = """from sklearn.pipeline import make_pipeline
def select_and_evaluate(X, y, k=10, test_size=0.25, seed=42):
    A, B, a, b = train_test_split(X, y, test_size=test_size, random_state=seed)
    model = make_pipeline(SelectKBest(f_classif, k=k), LogisticRegression(max_iter=1000))
    return roc_auc_score(b, model.fit(A, a).predict_proba(B)[:, 1])"""
WRITTEN = "<!-- explanation q1 -->", "**Mert** $p^2$ <script>x</script>", "<!-- /explanation -->"


def graded(grader, *cells):
    """Cells that begin with a mark of Markdown are text."""
    listed = [
        {"cell_type": "markdown" if source[0] in "#<*" else "code", "source": source}
        for source in cells
    ]
    listed.insert(0, {"cell_type": "code", "source": SETUP})
    return grader.grade(files(json.dumps({"cells": listed}).encode()))


def feedback(result, language="en"):
    return Feedback(ASSIGNMENT, catalogues.load(ASSIGNMENT, language=language), result)


def card(result, part):
    return feedback(result).html("Minta").partition(f'id="{part}"')[2].partition("</section>")[0]


def text(page):
    return html.unescape(re.sub("<[^>]+>", "", page))


def marked(page):
    return [
        text(line).strip() for line in re.findall(r'role="mark">(.*?)(?=<span data|</pre)', page)
    ]


@pytest.fixture(scope="module")
def mixed(grader):
    fixed_share = HONEST.replace("test_size=test_size", "test_size=0.25")
    cells = [
        WRONG_FWER,
        'q1_reason = "A"',
        *WRITTEN,
        "## Split",
        fixed_share,
        "### Fix it",
        LEAKING,
    ]
    return graded(grader, *cells)


def test_a_note_shows_the_call_and_marks_the_line_under_its_heading(mixed):
    shown = card(mixed, "q2.function")
    assert re.search(r"select_and_evaluate\(X, y, .*test_size=0\.4.*\) → 0\.\d", text(shown))
    assert "under “Split”, line 3" in shown
    assert marked(shown) == [
        "A, B, a, b = train_test_split(X, y, test_size=0.25, random_state=seed)"
    ]
    assert "<svg" not in shown


def test_a_picture_paints_only_the_guilty_step(mixed):
    shown = card(mixed, "q3.fix")
    assert marked(shown) == ["chooser.fit(X, y)"]
    assert re.findall(r'class="test" x="[\d.]+" width="(\d+)"', shown) == ["60", "0"]


def test_a_choice_shows_the_question_and_the_chosen_statement(mixed):
    shown = text(card(mixed, "q1.reason"))
    assert "Why is the test AUC optimistic" in shown
    assert "A) The model partly fits itself" in shown


def test_the_costliest_mistakes_come_first_unless_a_person_has_set_the_points(mixed):
    first, *rest = feedback(mixed).priorities(None)
    assert (first.part, len(rest)) == ("q3.fix", 2)
    assert first.points >= rest[0].points >= rest[1].points
    overrides = {"q3.fix": Override(18, "Seen.")}
    grade = Grade(Person("a", "A"), "graded", 100, overrides=overrides)
    assert "q3.fix" not in [priority.part for priority in feedback(mixed).priorities(grade)]


def test_what_may_not_be_their_fault_is_not_theirs_to_fix(grader):
    result = graded(grader, "def fwer(p, alpha):\n    import nowhere_lib", HONEST, LEAKING)
    listed = {one.part: one.points for one in feedback(result).priorities(None)}
    assert listed == {"q3.fix": 18, "q4.selection": 9, "q1.numbers": 8}
    only_fwer = replace(result, parts=result.parts[1:2])
    assert (only_fwer.total, feedback(only_fwer).priorities(None)) == (0, [])


def test_a_written_answer_is_rendered_and_runs_nothing(mixed):
    page = feedback(mixed).html("Minta")
    assert "<strong>Mert</strong>" in page
    assert "<msup>" in page
    assert "<script" not in page


def test_the_part_to_fix_first_is_the_one_that_is_used(grader):
    fails = "def {}(X, y, k=10, test_size=0.25, seed=42):\n    raise ValueError(seed)"
    broken = map(fails.format, ("select_and_evaluate", "fixed_evaluate"))
    result = graded(grader, *broken, ANSWERS["q2.summary"])
    blockers = {part.id: feedback(result).blockers(part) for part in result.parts}
    assert {part: own for part, own in blockers.items() if own} == {"q2.summary": ["q2.function"]}
    assert 'href="#q2.function"' in card(result, "q2.summary")


def test_errors_that_follow_from_the_first_are_not_listed(grader):
    result = graded(grader, "a = 1 / 0", "b = a + 1", "print(b)", "int('x')")
    assert [note.params["place"]["cell"] for note in feedback(result).other_failures()] == [2, 5]


def test_overwritten_data_is_named_as_the_cause(grader):
    shown = card(graded(grader, HONEST, "X = X[:, 50:]", ANSWERS["q2.summary"]), "q2.summary")
    assert marked(shown) == ["X = X[:, 50:]"]
    assert "overwrites the given X" in text(shown)


@pytest.mark.parametrize("language", ["hu", "en"])
def test_the_page_is_accessible_and_prints_its_checks(mixed, browser, language):
    page = browser.new_context(bypass_csp=True).new_page()
    page.set_content(feedback(mixed, language).html("Minta"))
    checks = page.locator("details td").first
    assert not checks.is_visible()
    page.emulate_media(media="print")
    assert checks.evaluate("cell => cell.checkVisibility()")
    page.emulate_media(media="screen")
    assert faults_of(page) == []
