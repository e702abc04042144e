"""Marks of written answers. A mark belongs to the answer's text, not to an attempt."""

from collections.abc import Iterable

from autograder.gradebook.state import GradedAttempt, GradingRules, Ledger
from autograder.model.grade import Mark

BLANK = Mark("", 0)  # a blank answer scores 0 without marking


def normalised(answer: str) -> str:
    """Makes answers equal if they differ only in whitespace and letter case."""
    return "".join(answer.casefold().split())


def given_for(answer: str, marks: Iterable[Mark]) -> Mark | None:
    return next((mark for mark in marks if normalised(mark.answer) == normalised(answer)), None)


def points_of(mark: Mark, exercise: str, rules: GradingRules) -> float | None:
    """The typed points plus those of the chosen rubric items, clamped to the question's range."""
    rubric, question = rules.rubrics.get(exercise, {}), rules.policy.explanations.get(exercise)
    if not mark.items or not question:
        return mark.points
    points = (mark.points or 0) + sum(rubric[item].points for item in mark.items)
    return max(0.0, min(round(points, 9), question.points))


def for_attempt(ledger: Ledger, attempt: GradedAttempt, rules: GradingRules) -> dict[str, Mark]:
    """Each question's mark in this attempt, with rubric items turned into points and text."""
    return {key: _for_question(ledger, attempt, key, rules) for key in rules.policy.explanations}


def _for_question(
    ledger: Ledger, attempt: GradedAttempt, exercise: str, rules: GradingRules
) -> Mark:
    answer, given = attempt.answers.get(exercise, ""), ledger.marks.get(exercise, ())
    own = given_for(answer, given) or Mark(answer)
    if (points := points_of(own, exercise, rules)) is not None:
        texts = [rules.rubrics[exercise][item].text for item in own.items]
        comment = "; ".join(filter(None, (*texts, own.comment)))
        return Mark(answer, points, comment, conflict=own.conflict)
    scored = [(mark, points_of(mark, exercise, rules)) for mark in given]
    earlier = [(mark.answer, points) for mark, points in scored if points is not None]
    if not answer:  # a blank needs a marker only if a marked answer has vanished
        on_file = {normalised(other.answers.get(exercise, "")) for other in ledger.attempts}
        if not (earlier := [pair for pair in earlier if normalised(pair[0]) not in on_file]):
            return BLANK
    earlier_answer, earlier_points = earlier[-1] if earlier else ("", None)
    return Mark(answer, None, own.comment, earlier_answer, earlier_points, conflict=own.conflict)
