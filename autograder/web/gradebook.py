"""From a student's attempts to their grade, by the same policy code as the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.db import transaction
from pydantic import TypeAdapter

from autograder.classroom import changes, grades
from autograder.model.assignment import Assignment
from autograder.model.grade import Grade, Mark, Override, Person
from autograder.model.result import PartResult, Result, Status
from autograder.model.text import folded
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from autograder.web.models import Activity, Attempt, Change, Member, Standing

RESULT, GRADE = TypeAdapter(Result), TypeAdapter(Grade)
MARKS, OVERRIDES = TypeAdapter(dict[str, Mark]), TypeAdapter(dict[str, Override])


@dataclass(frozen=True)
class Graded:
    attempt: Attempt
    result: Result


def person(member: Member, attempt: Attempt | None = None) -> Person:
    submitted_at = attempt.submitted_at if attempt else None
    return Person(member.subject, member.name, member.code, member.email, submitted_at)


def _is_answered(part: PartResult) -> bool:
    keys = [check.message.key for check in part.checks if check.message]
    return not any(key.startswith(("form.", "run.")) for key in keys)


def graded(standing: Standing, assignment: Assignment, *, proposed: bool = False) -> list[Graded]:
    """The attempts up to the first ungraded one.

    By default a choice question keeps its first answer, or feedback would give the right one away.
    """
    frozen = standing.activity.choices == "first"
    questions = {p.id for p in assignment.parts if frozen and assignment.choices.keys() & p.defines}
    first: dict[str, PartResult] = {}
    found = []
    for attempt in standing.attempts.all():
        if not attempt.result and attempt.fault:  # our fault must not hold up the later ones
            continue
        if not attempt.result:
            break
        result = RESULT.validate_json(proposed and attempt.proposed or attempt.result)  # noqa: RUF021
        first = {p.id: p for p in result.parts if p.id in questions and _is_answered(p)} | first
        parts = tuple(first.get(part.id, part) for part in result.parts)
        found.append(Graded(attempt, replace(result, parts=parts)))
    return found


def of_attempt(standing: Standing, assignment: Assignment, one: Graded) -> Grade:
    """What this attempt is worth by itself, with its late penalty."""
    who = person(standing.member, one.attempt)
    return grades.settle(assignment, standing.activity.policy, who, one.result, {}, {})


def _merit(standing: Standing, assignment: Assignment, one: Graded) -> tuple[bool, float]:
    """The student's own variant first, then the most that it can earn once it is marked."""
    policy, result = standing.activity.policy, one.result
    full = {key: Mark("", item.points) for key, item in policy.explanations.items()}
    marks = {key: mark for key, mark in full.items() if key in result.explanations}
    best_case = grades.settle(
        assignment, policy, person(standing.member, one.attempt), result, marks, {}
    )
    return result.typed_code in (None, standing.member.variant_code), best_case.total or 0


def derive(
    standing: Standing, assignment: Assignment, *, proposed: bool = False
) -> tuple[Grade, Graded | None, dict[str, Mark]]:
    activity, member = standing.activity, standing.member
    latest_first = graded(standing, assignment, proposed=proposed)[::-1]
    counted = max(
        latest_first if activity.counts == "best" else latest_first[:1],
        key=lambda one: _merit(standing, assignment, one),
        default=None,
    )
    marks = MARKS.validate_python(standing.marks)
    if counted:
        marks = grades.following(marks, counted.result.explanations, activity.policy)
    grade = grades.settle(
        assignment,
        activity.policy,
        person(member, counted.attempt if counted else None),
        counted.result if counted else None,
        marks,
        OVERRIDES.validate_python(standing.overrides),
        own_codes=(member.variant_code,),
    )
    return grade, counted, marks


def stored(standing: Standing) -> Grade | None:
    return GRADE.validate_python(standing.grade) if standing.grade else None


@contextmanager
def locked(activity: Activity, member: Member) -> Iterator[Standing]:
    with transaction.atomic():
        standing = Standing.objects.get_or_create(activity=activity, member=member)[0]
        standing = Standing.objects.select_for_update().get(pk=standing.pk)
        standing.member = member
        standing.activity = Activity.objects.get(pk=activity.pk)  # as it is under the lock
        yield standing


def settle(standing: Standing, cause: str, by: str = "") -> None:
    """Derive the grade afresh, put any change on record, and post it. Call it under `locked`."""
    assignment = standing.activity.assignment(standing.member.language)
    old = stored(standing)
    new, counted, marks = derive(standing, assignment)
    why = changes.reasons(changes.Standing.of(old), changes.Standing.of(new)) if old else ""
    if why or (old.total if old else None) != new.total:
        before, told = old.total if old else None, "; ".join(filter(None, (cause, why)))
        Change.objects.create(standing=standing, before=before, after=new.total, why=told, by=by)

    result = counted.result if counted else Result(Status.EMPTY)
    if new.is_final:
        summary = Feedback(assignment, catalogues.load(assignment), result).summary(new)
        when = counted.attempt.submitted_at.isoformat() if counted else None
        score = {
            "given": new.total,
            "maximum": new.out_of,
            "comment": "\n".join(summary),
            "at": when,
        }
        standing.is_unsent |= score != standing.score
        standing.score = score
    else:  # a score that no longer stands must not be sent
        standing.score, standing.is_unsent, standing.send_error = None, False, ""
    standing.grade = GRADE.dump_python(new, mode="json")
    standing.marks = MARKS.dump_python(marks, mode="json")
    standing.counted = counted.attempt.number if counted else None
    standing.result = RESULT.dump_json(replace(result, code=())).decode() if counted else ""
    standing.save()


def settle_all(activity: Activity, cause: str, by: str) -> None:
    for member in Member.objects.filter(standing__activity=activity):
        with locked(activity, member) as standing:
            settle(standing, cause, by)


def class_list(activity: Activity) -> list[tuple[Member, Standing | None, Grade]]:
    """Every student of the course, with or without work."""
    standings = {s.member_id: s for s in Standing.objects.filter(activity=activity).defer("result")}
    out_of = grades.out_of(activity.assignment(), activity.policy)
    rows = []
    for member in Member.objects.filter(course=activity.course_id, is_instructor=False):
        standing = standings.get(member.pk)
        grade = stored(standing) if standing else None
        rows.append((member, standing, grade or Grade(person(member), "missing", out_of)))
    return sorted(rows, key=lambda row: folded(row[0].name))
