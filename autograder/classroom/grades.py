"""The course policy applied to one result. Everything is derived afresh from the raw score."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from autograder.model.assignment import Assignment
from autograder.model.doubt import Acceptance
from autograder.model.grade import DAYS_LATE, MISSING, TOTAL, Grade, Hold, Mark, Override, Person
from autograder.model.policy import Policy
from autograder.model.result import Result, Status

BLANK = Mark("", 0)  # no answer needs no marking
DAY = 24 * 3600


def out_of(assignment: Assignment, policy: Policy) -> float:
    return assignment.points + sum(item.points for item in policy.explanations.values())


def identifiers(person: Person) -> set[str]:
    return {text.casefold() for text in (person.id, person.code, person.email) if text}


def stray_extensions(people: Iterable[Person], policy: Policy) -> list[str]:
    known = {name for person in people for name in identifiers(person)}
    return [who for who in policy.extensions if who.casefold() not in known]


def own_deadline(person: Person, policy: Policy) -> datetime | None:
    """An extension, in the policy or in the LMS, can only make it later."""
    if not policy.deadline:
        return None
    own = identifiers(person)
    granted = [until for who, until in policy.extensions.items() if who.casefold() in own]
    return max(filter(None, (policy.deadline, *granted, person.due_at)), key=policy.instant)


def overridable(assignment: Assignment, policy: Policy) -> dict[str, float]:
    """What an override can set, with the most that it can be."""
    parts = {part.id: part.points for part in assignment.parts}
    return {TOTAL: out_of(assignment, policy), DAYS_LATE: 999} | parts


def days_late(person: Person, policy: Policy) -> int | None:
    """Days begun since the deadline. None for work that is late by an unknown time."""
    deadline = own_deadline(person, policy)
    if not policy.late or not deadline:
        return 0
    if not person.submitted_at:
        is_flat = (
            policy.late.percent_per_day >= policy.late.max_percent and deadline == policy.deadline
        )
        return 0 if not person.is_late else 1 if is_flat and not policy.late.grace_minutes else None
    overdue = policy.instant(person.submitted_at) - policy.instant(deadline)
    return math.ceil(overdue / DAY) if overdue > 60 * policy.late.grace_minutes else 0


def settle(
    assignment: Assignment,
    policy: Policy,
    person: Person,
    result: Result | None,
    marks: Mapping[str, Mark],
    overrides: Mapping[str, Override],
    *,
    work: str = "",  # its id as last seen, to tell whether the overrides are still for it
    mismatch: Hold | None = None,
    own_codes: tuple[str, ...] = (),
    accepted: Iterable[Acceptance] = (),
    is_time_old: bool = False,  # the roster's time of hand-in is that of earlier work
) -> Grade:
    status = str(result.status) if result else MISSING
    grade = Grade(person, status, out_of(assignment, policy), overrides=dict(overrides))
    holds: list[Hold] = []
    if result and result.status is Status.GRADED:
        grade, holds = _scored(grade, assignment, policy, result, marks, is_time_old)
        if own_codes and result.typed_code not in (None, *own_codes) and not result.is_blank:
            holds.append(Hold.FOREIGN_CODE)
        if TOTAL not in overrides:
            grade = _with_doubts(grade, result, accepted)
            holds += [Hold.DOUBT] if grade.doubts else []
    deciding = list(overrides.values()) if grade.parts else []
    if total := overrides.get(TOTAL):  # the instructor's last word
        grade, holds, deciding = replace(grade, total=total.value, penalty=0), [], [total]
    if any(override.work != work for override in deciding):
        holds.append(Hold.WORK_CHANGED)
    if mismatch and (result or not total):
        holds.append(mismatch)
    on_scale = None
    if grade.total is not None and not holds:
        percent = round(grade.scaled(100), 6)
        on_scale = 1 + sum(percent >= least for least in policy.scale)
    if person.is_locked and grade.total is not None:
        holds.append(Hold.LOCKED)
    return replace(grade, holds=tuple(holds), on_scale=on_scale)


def _scored(
    grade: Grade,
    assignment: Assignment,
    policy: Policy,
    result: Result,
    marks: Mapping[str, Mark],
    is_time_old: bool,
) -> tuple[Grade, list[Hold]]:
    overridden = {item: override.value for item, override in grade.overrides.items()}
    parts = {part.id: overridden.get(part.id, part.score) for part in result.parts}
    items = policy.explanations.items()
    counted = {key: within(marks.get(key, BLANK), item.points) for key, item in items}
    raw = assignment.total(sum(parts.values())) + sum(mark.points or 0 for mark in counted.values())
    days = overridden.get(DAYS_LATE, days_late(grade.person, policy))
    late = policy.late
    percent = min(late.max_percent, late.percent_per_day * days) if late and days else 0
    penalty = round(raw * percent / 100, 2)
    unmarked = [mark for mark in counted.values() if mark.points is None]
    is_unrecorded = grade.person.has_handed_in is False and not grade.person.submitted_at
    reasons = {
        Hold.DRAFT: grade.person.is_draft and policy.drafts == "hold",
        Hold.UNMARKED: any(mark.earlier_points is None for mark in unmarked),
        Hold.ANSWER_CHANGED: any(mark.earlier_points is not None for mark in unmarked),
        Hold.DAYS_LATE: days is None,
        Hold.OLD_ROSTER: late and (is_unrecorded or is_time_old) and DAYS_LATE not in overridden,
    }
    total = max(0.0, round(raw - penalty, 2))
    scored = replace(
        grade, parts=parts, marks=counted, days_late=days or 0, penalty=penalty, total=total
    )
    return scored, [reason for reason, applies in reasons.items() if applies]


def _with_doubts(grade: Grade, result: Result, accepted: Iterable[Acceptance]) -> Grade:
    """A person decides a doubt by accepting it, or by overriding every part that it is about."""
    overridden = grade.overrides.keys()
    left = [d for d in result.doubts if not (d.parts and overridden >= set(d.parts))]
    standing = {a.doubt: a for a in accepted if a.work == result.work_id and a.doubt in left}
    undecided = tuple(doubt for doubt in left if doubt not in standing)
    return replace(grade, doubts=undecided, accepted=tuple(standing.values()))


def within(mark: Mark, most: float) -> Mark:
    """A mark above a maximum that has since been lowered must be given again."""
    return replace(mark, points=None) if (mark.points or 0) > most else mark


def following(
    marks: Mapping[str, Mark], answers: Mapping[str, str], policy: Policy
) -> dict[str, Mark]:
    """The marks brought up to date with what the student wrote. A blank needs no marking."""
    updated = {key: for_answer(marks.get(key), answers.get(key, "")) for key in policy.explanations}
    return {key: mark for key, mark in {**marks, **updated}.items() if mark != Mark("")}


def is_same_answer(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def for_answer(mark: Mark | None, answer: str) -> Mark:
    """The mark that stands once the answer reads like this. Points given are never dropped."""
    if mark is None:
        return Mark(answer)
    if is_same_answer(mark.answer, answer):
        return mark
    is_as_earlier = mark.earlier_points is not None and is_same_answer(mark.earlier_answer, answer)
    if mark.points is None and is_as_earlier:
        return Mark(answer, mark.earlier_points, mark.comment)
    if mark.points is None:
        return replace(mark, answer=answer)
    return Mark(answer, None, mark.comment, mark.answer, mark.points)
