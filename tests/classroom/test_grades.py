from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.classroom import course, grades
from autograder.model.errors import UserError
from autograder.model.grade import Mark, Override, Person
from autograder.model.policy import Policy
from autograder.model.result import CheckResult, Outcome, PartResult, Result, Status
from tests.helpers import ASSIGNMENT

DEADLINE = datetime(2027, 3, 27, 12)  # the clocks go forward that night
POLICY = Policy(
    deadline=DEADLINE,
    late={"percent_per_day": 10, "max_percent": 50, "grace_minutes": 5},
    extensions={"abc123": "2027-03-30"},
)


def settle(score, delay=timedelta(), code="", overrides=None):
    result = Result(
        Status.GRADED, (PartResult("q2.function", (CheckResult("", score, Outcome.PASSED),)),)
    )
    person = Person("1", "Minta", code, submitted_at=DEADLINE + delay)
    return grades.settle(ASSIGNMENT, POLICY, person, result, {}, overrides or {})


@pytest.mark.parametrize(
    ("minutes", "total"),
    [(-1, 80), (5, 80), (6, 72), (25 * 60, 72), (25 * 60 + 1, 64), (99_999, 40)],
)
def test_each_day_begun_costs_its_share(minutes, total):
    assert settle(80, timedelta(minutes=minutes)).total == total


def test_an_extension_runs_to_the_end_of_its_day():
    assert settle(80, timedelta(days=3, hours=11), code="ABC123").total == 80
    assert settle(80, timedelta(days=3, hours=13), code="ABC123").total == 72


@pytest.mark.parametrize(("score", "expected"), [(49.99, 1), (50, 2), (62, 3), (87, 4), (88, 5)])
def test_the_scale_gives_the_least_for_each_grade(score, expected):
    assert settle(score).on_scale == expected


@given(st.integers(0, 100), st.integers(-9999, 99_999), st.integers(0, 9999))
def test_later_never_earns_more(score, minutes, more):
    early, late = (settle(score, timedelta(minutes=m)).total for m in (minutes, minutes + more))
    assert score / 2 <= late <= early <= score


def test_a_part_is_overridden_before_the_penalty_and_the_total_after_it():
    late = timedelta(hours=1)
    assert settle(5, late, overrides={"q2.function": Override(10, "appeal")}).total == 9
    assert settle(5, late, overrides={"total": Override(10, "appeal")}).total == 10
    assert settle(5, late, overrides={"days_late": Override(0, "ill")}).total == 5


@given(st.lists(st.sampled_from(["first", "second", "third", ""])))
def test_a_mark_survives_any_edits_of_its_answer(answers):
    mark = Mark("first", 2, "good")
    for answer in answers:
        mark = grades.for_answer(mark, answer)
        assert (mark.points == 2) == (answer == "first")
    assert grades.for_answer(mark, "first") == Mark("first", 2, "good")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("dedline = 2027-03-01", "dedline: unknown setting"),
        ("deadline = 5", "deadline: "),
        ("deadline = 2027.03.01", "line 1"),
        ("timezone = 'Budapest'", "timezone: "),
        ("scale = [50, 40, 70, 80]", "must rise"),
        ("[late]\npercent_per_day = 10", "need a `deadline`"),
        ("deadline = 2027-03-01\n[late]\npercent_per_day = 110", "late.percent_per_day: "),
        ("[explanations.q9]\npoints = 1", "the exercises are q1, q2, q3, q4"),
    ],
)
def test_a_slip_in_the_policy_is_named(tmp_path, text, told):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(UserError, match=told):
        course.load(ASSIGNMENT.name, tmp_path / "policy.toml")


def test_no_extension_shortens_the_deadline():
    early = Policy(deadline=DEADLINE, extensions={"1": "2027-01-01"})
    assert grades.own_deadline(Person("1", "Minta", due_at=datetime(2027, 2, 1)), early) == DEADLINE


def test_a_mark_above_a_lowered_maximum_is_held():
    policy, result = Policy(explanations={"q1": {"points": 2}}), Result(Status.GRADED)
    grade = grades.settle(ASSIGNMENT, policy, Person("1", ""), result, {"q1": Mark("", 20)}, {})
    assert (grade.total, grade.holds) == (0, ("unmarked",))
