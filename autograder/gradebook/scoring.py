"""The course policy applied to one attempt. Everything is derived afresh from the raw score."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from autograder.gradebook import deadlines
from autograder.gradebook.state import Enrolment, GradedAttempt, Ledger
from autograder.model.assignment import Assignment
from autograder.model.doubt import Acceptance, Doubt
from autograder.model.grade import DAYS_LATE, MISSING, TOTAL, Grade, Hold, Mark, Override, Person
from autograder.model.policy import Policy
from autograder.model.result import Status

NO_ATTEMPT = GradedAttempt(0, None, MISSING)


def out_of(assignment: Assignment, policy: Policy) -> float:
    return assignment.points + sum(item.points for item in policy.explanations.values())


def overridable(assignment: Assignment, policy: Policy) -> dict[str, float]:
    """The items that an override can set, each with its maximum."""
    parts = {part.id: part.points for part in assignment.parts}
    return {TOTAL: out_of(assignment, policy), DAYS_LATE: 999} | parts


def has_foreign_code(attempt: GradedAttempt, enrolment: Enrolment) -> bool:
    return bool(enrolment.own_codes) and attempt.typed_code not in (None, *enrolment.own_codes)


def person_at(attempt: GradedAttempt, enrolment: Enrolment) -> Person:
    person = enrolment.person
    return replace(person, submitted_at=attempt.submitted_at) if attempt.submitted_at else person


def open_doubts(
    attempt: GradedAttempt, overridden: Iterable[str], accepted: Iterable[Acceptance]
) -> tuple[tuple[Doubt, ...], tuple[Acceptance, ...]]:
    """The open doubts, and the acceptances in force.

    A doubt is closed by accepting it, or by overriding every part that it is about.
    """
    left = [d for d in attempt.doubts if not (d.parts and set(overridden) >= set(d.parts))]
    in_force = {a.doubt: a for a in accepted if a.work == attempt.work and a.doubt in left}
    return tuple(doubt for doubt in left if doubt not in in_force), tuple(in_force.values())


def apply_policy(
    assignment: Assignment,
    policy: Policy,
    ledger: Ledger,
    attempt: GradedAttempt,
    marks: Mapping[str, Mark],
    overrides: Mapping[str, Override],
) -> Grade:
    person, mismatch = person_at(attempt, ledger.enrolment), ledger.enrolment.mismatch
    grade = Grade(
        person,
        attempt.status,
        out_of(assignment, policy),
        overrides=dict(overrides),
        attempt=attempt.number or None,
    )
    holds: list[Hold] = []
    if attempt.status == Status.GRADED:
        grade, holds = _scored(grade, assignment, policy, attempt, marks)
        holds += [Hold.FOREIGN_CODE] if has_foreign_code(attempt, ledger.enrolment) else []
        holds += [Hold.UNSURE_CODE] if ledger.enrolment.is_code_unsure else []
        if attempt.doubts and TOTAL not in overrides:
            doubts, accepted = open_doubts(attempt, overrides, ledger.accepted)
            grade = replace(grade, doubts=doubts, accepted=accepted)
            holds += [Hold.DOUBT] if doubts else []
    deciding = overrides if grade.parts else {}
    if total := overrides.get(TOTAL):  # it replaces the score, the penalty and the holds so far
        grade, holds, deciding = replace(grade, total=total.value, penalty=0), [], {TOTAL: total}
    if deciding:
        holds += _holds_of_overrides(deciding, attempt, overridable(assignment, policy))
    if mismatch and (attempt.status != MISSING or not total):
        holds.append(mismatch)
    on_scale = None
    if grade.total is not None and not holds:
        percent = round(grade.scaled(100), 6)
        on_scale = 1 + sum(percent >= least for least in policy.scale)
    if person.is_locked and grade.total is not None:
        holds.append(Hold.LOCKED)
    return replace(grade, holds=tuple(dict.fromkeys(holds)), on_scale=on_scale)


def _holds_of_overrides(
    overrides: Mapping[str, Override], attempt: GradedAttempt, most: Mapping[str, float]
) -> list[Hold]:
    reasons = {
        Hold.WORK_CHANGED: any(o.work != attempt.work for o in overrides.values()),
        Hold.OVER_MAXIMUM: any(o.value > most.get(item, 0) for item, o in overrides.items()),
        Hold.CONFLICT: any(o.conflict for o in overrides.values()),
    }
    return [reason for reason, applies in reasons.items() if applies]


def _scored(
    grade: Grade,
    assignment: Assignment,
    policy: Policy,
    attempt: GradedAttempt,
    marks: Mapping[str, Mark],
) -> tuple[Grade, list[Hold]]:
    overridden = {item: override.value for item, override in grade.overrides.items()}
    parts = {part: overridden.get(part, score) for part, score in attempt.scores.items()}
    raw = assignment.total(sum(parts.values())) + sum(mark.points or 0 for mark in marks.values())
    days = overridden.get(DAYS_LATE, deadlines.days_late(grade.person, policy))
    late = policy.late
    percent = min(late.max_percent, late.percent_per_day * days) if late and days else 0
    penalty = round(raw * percent / 100, 2)
    unmarked = [mark for mark in marks.values() if mark.points is None]
    is_unrecorded = grade.person.has_handed_in is False and not grade.person.submitted_at
    is_untimed = (is_unrecorded or attempt.is_time_old) and DAYS_LATE not in overridden
    most = {exercise: question.points for exercise, question in policy.explanations.items()}
    reasons = {
        Hold.DRAFT: grade.person.is_draft and policy.drafts == "hold",
        Hold.UNMARKED: any(mark.earlier_points is None for mark in unmarked),
        Hold.ANSWER_CHANGED: any(mark.earlier_points is not None for mark in unmarked),
        Hold.OVER_MAXIMUM: any((mark.points or 0) > most[key] for key, mark in marks.items()),
        Hold.CONFLICT: any(mark.conflict for mark in marks.values()),
        Hold.DAYS_LATE: days is None,
        Hold.OLD_ROSTER: late and is_untimed,
    }
    total = max(0.0, min(round(raw - penalty, 2), grade.out_of))
    scored = replace(
        grade, parts=parts, marks=dict(marks), days_late=days or 0, penalty=penalty, total=total
    )
    return scored, [reason for reason, applies in reasons.items() if applies]
