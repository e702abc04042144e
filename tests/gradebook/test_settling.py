from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.classroom.last_run import Request
from autograder.classroom.setup import load_setup
from autograder.gradebook import deadlines, marks, scoring
from autograder.gradebook.state import Enrolment, GradedAttempt, GradingRules, Ledger
from autograder.model.errors import UserError
from autograder.model.grade import Mark, Override, Person
from autograder.model.policy import Policy
from tests.helpers import ASSIGNMENT

DEADLINE = datetime(2027, 3, 27, 12)  # the clocks go forward that night
POLICY = Policy(
    deadline=DEADLINE,
    late={"percent_per_day": 10, "max_percent": 50, "grace_minutes": 5},
    extensions={"abc123": "2027-03-30"},
)


def settled(policy, person, score, given=None, overrides=None):
    attempt = GradedAttempt(1, None, "", "graded", {"q2.function": score})
    ledger = Ledger(Enrolment(person))
    return scoring.apply_policy(ASSIGNMENT, policy, ledger, attempt, given or {}, overrides or {})


def settle(score, delay=timedelta(), code="", overrides=None):
    person = Person("1", "Minta", code, submitted_at=DEADLINE + delay)
    return settled(POLICY, person, score, overrides=overrides)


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


@given(
    score=st.integers(0, 100),
    mark=st.floats(0, 10),
    hours=st.integers(-48, 24 * 30),
    per_day=st.floats(0, 100),
    most=st.floats(0, 100),
)
def test_any_policy_gives_a_total_that_adds_up(score, mark, hours, per_day, most):
    policy = Policy(
        timezone="UTC",
        deadline=DEADLINE,
        late={"percent_per_day": per_day, "max_percent": most},
        explanations={"q1": {"points": 10}},
    )
    person = Person("1", "Minta", submitted_at=DEADLINE + timedelta(hours=hours))
    grade = settled(policy, person, score, {"q1": Mark("a", mark)})
    days = len(range(0, hours, 24))
    expected = (score + mark) * (1 - min(most, days * per_day) / 100)
    assert (grade.days_late, grade.out_of) == (days, 110)
    assert 0 <= grade.total == pytest.approx(expected, abs=0.011)
    assert grade.total + grade.penalty == pytest.approx(score + mark, abs=0.011)


@given(st.floats(0, 100), st.floats(0, 100))
def test_more_points_never_give_a_lower_grade(one, other):
    assert 1 <= settle(min(one, other)).on_scale <= settle(max(one, other)).on_scale <= 5


def test_a_new_total_outweighs_an_outdated_override_of_a_part():
    outdated = {"q2.function": Override(10, "appeal", work="#earlier")}
    assert settle(5, overrides=outdated).holds == ("work_changed",)
    assert settle(5, overrides=outdated | {"total": Override(9, "final")}).is_final


def test_a_part_is_overridden_before_the_penalty_and_the_total_after_it():
    late = timedelta(hours=1)
    assert settle(5, late, overrides={"q2.function": Override(10, "appeal")}).total == 9
    assert settle(5, late, overrides={"total": Override(10, "appeal")}).total == 10
    assert settle(5, late, overrides={"days_late": Override(0, "ill")}).total == 5


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (" First\n", Mark(" First\n", 2, "good")),
        ("second", Mark("second", None, "", "first", 2)),
        ("", Mark("", None, "", "first", 2)),
    ],
)
def test_a_mark_is_for_its_words(answer, expected):
    attempt = GradedAttempt(1, None, "", answers={"q1": answer})
    ledger = Ledger(Enrolment(Person("1", "")), (attempt,), {"q1": (Mark("first", 2, "good"),)})
    rules = GradingRules(policy={"explanations": {"q1": {"points": 2}}})
    assert marks.for_attempt(ledger, attempt, rules) == {"q1": expected}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("dedline = 2027-03-01", "dedline: unknown setting"),
        ("deadline = 5", "deadline: "),
        ("deadline = 2027.03.01", "line 1"),
        ("timezone = 'Budapest'", "timezone: "),
        ("deadline = 2027-03-01 9:59", "a time as 2027-03-05T23:59:00"),
        ("scale = [50, 40, 70, 80]", "four rising percentages"),
        ("scale = [50, 62, 75]", "four rising percentages"),
        ("scale = [0.5, 0.62, 0.75, 0.88]", "four rising percentages"),
        ("[late]\npercent_per_day = 10", "need a `deadline`"),
        ("deadline = 2027-03-01\n[late]\npercent_per_day = 110", "late.percent_per_day: "),
        ("[explanations.q9]\npoints = 1", "the exercises are q1, q2, q3, q4"),
    ],
)
def test_a_slip_in_the_policy_is_named(tmp_path, text, told):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(UserError, match=told):
        load_setup(Request(ASSIGNMENT.name, policy=tmp_path / "policy.toml"), None)


def test_no_extension_shortens_the_deadline():
    early = Policy(deadline=DEADLINE, extensions={"1": "2027-01-01"})
    assert (
        deadlines.own_deadline(Person("1", "Minta", due_at=datetime(2027, 2, 1)), early) == DEADLINE
    )


def test_a_mark_above_a_lowered_maximum_is_held():
    policy = Policy(explanations={"q1": {"points": 2}})
    grade = settled(policy, Person("1", ""), 100, {"q1": Mark("a", 20)})
    assert (grade.total, grade.holds) == (102, ("over_maximum",))
