"""Keeps each grade up to date, with every change on record and the score in the outbox."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from autograder.classroom import changes, grades
from autograder.model.grade import MISSING, Grade, Mark, Override
from autograder.model.message import Message
from autograder.model.result import NOTHING
from autograder.model.text import folded
from autograder.report.feedback import Feedback
from autograder.web import attempts
from autograder.web.models import (
    GIVEN,
    GRADE,
    MARKS,
    OVERRIDES,
    RESULT,
    WHY,
    Activity,
    Change,
    Member,
    Standing,
)


@contextmanager
def locked_class(activity: Activity) -> Iterator[Activity]:
    """The activity as it is now. Nobody else changes it or its grades until the block ends."""
    with transaction.atomic():
        yield Activity.objects.select_for_update().get(pk=activity.pk)


@contextmanager
def locked(activity: Activity, member: Member) -> Iterator[Standing]:
    with locked_class(activity) as current:
        Standing.objects.get_or_create(activity=current, member=member)
        yield current.standings.select_for_update().get(member=member)


def with_attempts(standings: QuerySet[Standing]) -> QuerySet[Standing]:
    return standings.select_related("member").prefetch_related("attempts").order_by("pk")


def lock_all(standings: QuerySet[Standing]) -> Iterator[Standing]:
    """Call it under `locked_class`."""
    return with_attempts(standings.select_for_update(of=["self"])).iterator(500)


def settle(standing: Standing, cause: Message | None, by: str = "") -> bool:
    """Derive the grade afresh, record and post it, and tell whether it moved. Under a lock only."""
    old = standing.settled
    new, counted, marks = attempts.derive(standing)
    before, why = (old.total, list(changes.reasons(old, new))) if old else (None, [])
    if why or before != new.total:
        told = WHY.dump_python([cause, *why] if cause else why, mode="json")
        Change.objects.create(standing=standing, before=before, after=new.total, why=told, by=by)

    fields = {
        "grade": GRADE.dump_python(new, mode="json"),
        "marks": MARKS.dump_python(marks, mode="json"),
        "counted": counted.attempt.number if counted else None,
        "result": RESULT.dump_json(replace(counted.result, code=())).decode() if counted else "",
    } | _outbox(standing, new, counted)
    changed = {name: value for name, value in fields.items() if getattr(standing, name) != value}
    if changed:
        Standing.objects.filter(pk=standing.pk).update(**changed)
    return before != new.total


def _outbox(standing: Standing, grade: Grade, counted: attempts.Graded | None) -> dict[str, Any]:
    if not grade.is_final:  # a score that no longer stands must not be sent
        return {"score": None, "is_unsent": False, "send_error": ""}
    activity, language = standing.activity, standing.member.language
    result = counted.result if counted else NOTHING
    feedback = Feedback(activity.assignment(language), activity.feedback_words(language), result)
    score = {
        "given": grade.total,
        "maximum": grade.out_of,
        "comment": "\n".join(feedback.summary(grade)),
        "at": counted.attempt.submitted_at.isoformat() if counted else None,
    }
    return {"score": score, "is_unsent": standing.is_unsent or score != standing.score}


def override(standing: Standing, item: str, value: float | None, reason: str, by: str) -> None:
    """For the attempt that counts now. No value withdraws it."""
    overrides = OVERRIDES.validate_python(standing.overrides)
    overrides.pop(item, None)
    if value is not None:
        _, counted, _ = attempts.derive(standing)
        overrides[item] = Override(value, reason, attempts.work_id(counted))
    standing.overrides = OVERRIDES.dump_python(overrides, mode="json")
    standing.save(update_fields=["overrides"])
    settle(standing, Message("why.note", {"text": reason}) if value is None else None, by)


def mark(standing: Standing, exercise: str, points: float, comment: str, by: str) -> None:
    answer = MARKS.validate_python(standing.marks)[exercise].answer
    given = GIVEN.validate_python(standing.given)
    others = [m for m in given.get(exercise, ()) if not grades.is_same_answer(m.answer, answer)]
    given[exercise] = [*others, Mark(answer, points, comment)]
    standing.given = GIVEN.dump_python(given, mode="json")
    standing.save(update_fields=["given"])
    settle(standing, Message("why.marking"), by)


def class_list(activity: Activity) -> list[tuple[Member, Standing | None, Grade]]:
    """Every student of the course, with or without work."""
    standings = {s.member_id: s for s in activity.standings.defer("result", "marks", "given")}
    out_of = grades.out_of(activity.assignment(), activity.policy)
    rows = []
    for member in Member.objects.filter(course=activity.course_id, is_instructor=False):
        standing = standings.get(member.pk)
        grade = standing.settled if standing else None
        rows.append((member, standing, grade or Grade(member.person(), MISSING, out_of)))
    return sorted(rows, key=lambda row: folded(row[0].name))
