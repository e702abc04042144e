"""The results behind grades, for the pages that show more than points."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import batched

from django.db.models import F, QuerySet

from autograder.classroom.comparison import Comparison
from autograder.classroom.similarity import Fingerprint
from autograder.model.grade import Grade
from autograder.model.result import NOTHING, Result
from autograder.report import overview
from autograder.web import gradebook
from autograder.web.models import RESULT, Activity, Attempt, Digest
from autograder.web.roles import CourseRole

_comparisons: dict[tuple[str, bool], Comparison] = {}  # cached, since each renders a notebook


def _read(
    attempts: QuerySet[Attempt], grades: Mapping[int, Grade], column: str
) -> dict[int, Result]:
    """Each member's result. A frozen choice comes from the attempt that first answered it."""
    needed = {(pk, n) for pk, g in grades.items() for n in (g.attempt, *g.frozen.values())}
    keys = {pk: (m, n) for pk, m, n in attempts.values_list("pk", "standing__member", "number")}
    chosen = Attempt.objects.filter(pk__in=[pk for pk in keys if keys[pk] in needed])
    rows = chosen.order_by().values_list("pk", column).iterator(200)
    results = {keys[pk]: RESULT.validate_json(text) for pk, text in rows if text}

    def of(member: int, grade: Grade) -> Result:
        result = results.get((member, grade.attempt or 0), NOTHING)
        if not grade.frozen:
            return result
        sources = ((part, results.get((member, n), NOTHING)) for part, n in grade.frozen.items())
        frozen = {p.id: p for part, source in sources for p in source.parts if p.id == part}
        return replace(result, parts=tuple(frozen.get(part.id, part) for part in result.parts))

    return {member: of(member, grade) for member, grade in grades.items()}


def _attempts(activity: Activity) -> QuerySet[Attempt]:
    return Attempt.objects.filter(standing__activity=activity).order_by()


def _counted(activity: Activity) -> QuerySet[Attempt]:
    of_students = _attempts(activity).filter(standing__member__role=CourseRole.LEARNER)
    return of_students.filter(number=F("standing__counted"))


def of_grade(activity: Activity, member: int, grade: Grade) -> Result:
    attempts = _attempts(activity).filter(standing__member=member)
    return _read(attempts, {member: grade}, "result")[member]


def counted(activity: Activity, members: Collection[int]) -> dict[int, Result]:
    rows = _counted(activity).filter(standing__member__in=members)
    return {
        m: RESULT.validate_json(text) for m, text in rows.values_list("standing__member", "result")
    }


def authors(activity: Activity, exercise: str) -> list[int]:
    """The members who wrote an answer to this exercise."""
    rows = _counted(activity).values_list("standing__member", "summary")
    found = ((member, gradebook.SUMMARY.validate_json(text).answers) for member, text in rows)
    return [member for member, own in found if exercise in own]


def comparison(activity: Activity) -> Comparison:
    key = activity.assignment_name, activity.policy.variants
    if key not in _comparisons:
        _comparisons[key] = Comparison(activity.assignment())
    return _comparisons[key]


def digest(activity: Activity) -> None:
    """Stores a `Digest` for each result that lacks one. The lock keeps out a concurrent regrade."""
    undigested = _attempts(activity).filter(derived=None)
    for some in batched(
        undigested.exclude(result="").values_list("pk", flat=True), 50, strict=False
    ):
        fingerprint = comparison(activity).fingerprint
        with gradebook.locked(activity):
            rows = []
            for pk, text in undigested.filter(pk__in=some).values_list("pk", "result"):
                result = RESULT.validate_json(text)
                outline = RESULT.dump_json(overview.outline(result), exclude_defaults=True)
                packed = fingerprint(result.code).packed()
                rows.append(Digest(attempt_id=pk, outline=outline.decode(), fingerprint=packed))
            Digest.objects.bulk_create(rows)


def outlines(activity: Activity, grades: Mapping[int, Grade]) -> dict[int, Result]:
    digest(activity)
    return _read(_attempts(activity), grades, "derived__outline")


def fingerprints(activity: Activity) -> dict[int, Fingerprint]:
    digest(activity)
    rows = _counted(activity).values_list("standing__member", "derived__fingerprint")
    return {member: Fingerprint.unpacked(bytes(own)) for member, own in sorted(rows) if own}
