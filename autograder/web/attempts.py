"""From a student's attempts to their grade, by the same policy code as the command line."""

from dataclasses import dataclass, replace

from autograder.classroom import grades
from autograder.model.grade import MISSING, Grade, Mark, Override
from autograder.model.result import PartResult, Result
from autograder.web.models import GIVEN, MARKS, OVERRIDES, RESULT, Attempt, Standing


@dataclass(frozen=True)
class Graded:
    attempt: Attempt
    result: Result


def _is_answered(part: PartResult) -> bool:
    keys = [check.message.key for check in part.checks if check.message]
    return not any(key.startswith(("form.", "run.", "doubt.")) for key in keys)


def graded(standing: Standing, *, proposed: bool = False) -> list[Graded]:
    """The attempts up to the first ungraded one.

    By default a choice question keeps its first answer, or feedback would give the right one away.
    """
    assignment, frozen = standing.activity.assignment(), standing.activity.choices == "first"
    questions = {p.id for p in assignment.parts if frozen and assignment.choices.keys() & p.defines}
    first: dict[str, PartResult] = {}
    found = []
    for attempt in standing.attempts.all():
        if not attempt.is_used:  # our fault must not hold up the later ones
            continue
        if not attempt.result:
            break
        result = RESULT.validate_json((proposed and attempt.proposed) or attempt.result)
        first = {p.id: p for p in result.parts if p.id in questions and _is_answered(p)} | first
        parts = tuple(first.get(part.id, part) for part in result.parts)
        found.append(Graded(attempt, replace(result, parts=parts)))
    return found


def _given(standing: Standing, one: Graded) -> dict[str, Mark]:
    """The marks that this attempt's written answers have been given."""
    answers = one.result.explanations
    return {
        exercise: mark
        for exercise, marks in GIVEN.validate_python(standing.given).items()
        for mark in marks
        if grades.is_same_answer(mark.answer, answers.get(exercise, ""))
    }


def worth(
    standing: Standing,
    one: Graded,
    unmarked: dict[str, Mark],
    supposed: dict[str, Override] | None = None,
) -> Grade:
    """Of this attempt by itself, with its marks and its late penalty."""
    activity, person = standing.activity, standing.member.person(one.attempt)
    marks = unmarked | _given(standing, one)
    rules = activity.assignment(), activity.policy
    return grades.settle(*rules, person, one.result, marks, supposed or {})


def _counted(standing: Standing, attempts: list[Graded]) -> Graded | None:
    def merit(one: Graded) -> tuple[bool, float, int]:
        """The student's own variant first, then the most that it can earn once a person looks."""
        items, result = standing.activity.policy.explanations.items(), one.result
        full = {key: Mark("", item.points) for key, item in items if key in result.explanations}
        is_own = result.typed_code in (None, standing.member.variant_code)
        unmarked = len(full.keys() - _given(standing, one).keys())
        doubted = {part for doubt in result.doubts for part in doubt.parts}
        restored = {p.id: Override(p.points, "") for p in result.parts if p.id in doubted}
        most = worth(standing, one, full, restored).total or 0
        return is_own, most, -unmarked - len(result.doubts)

    if standing.activity.counts == "best" and len(attempts) > 1:
        return max(reversed(attempts), key=merit)
    return attempts[-1] if attempts else None


def work_id(counted: Graded | None) -> str:
    return counted.result.work_id if counted else MISSING


def derive(
    standing: Standing, *, proposed: bool = False
) -> tuple[Grade, Graded | None, dict[str, Mark]]:
    """The grade, the attempt that counts, and the marks as they now stand."""
    activity, member = standing.activity, standing.member
    counted = _counted(standing, graded(standing, proposed=proposed))
    marks = MARKS.validate_python(standing.marks)
    if counted:
        marks = grades.following(
            marks | _given(standing, counted), counted.result.explanations, activity.policy
        )
    grade = grades.settle(
        activity.assignment(),
        activity.policy,
        member.person(counted.attempt if counted else None),
        counted.result if counted else None,
        marks,
        OVERRIDES.validate_python(standing.overrides),
        work=work_id(counted),
        own_codes=(member.variant_code,),
    )
    return grade, counted, marks
