"""The whole results behind grades, for the pages that show more than points."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from django.db.models import F
from pydantic import TypeAdapter

from autograder.model.grade import Grade
from autograder.model.result import NOTHING, Result
from autograder.web.models import RESULT, Activity, Attempt
from autograder.web.roles import Role


def behind(activity: Activity, grades: Mapping[int, Grade]) -> dict[int, Result]:
    """By member. A frozen choice is as the attempt that first answered it has it."""
    needed = {(pk, n) for pk, g in grades.items() for n in (g.attempt, *g.frozen.values())}
    own = Attempt.objects.filter(standing__activity=activity, standing__member__in=grades)
    keys = {pk: (m, n) for pk, m, n in own.values_list("pk", "standing__member", "number")}
    chosen = Attempt.objects.filter(pk__in=[pk for pk in keys if keys[pk] in needed])
    rows = chosen.exclude(result="").values_list("pk", "result").iterator(200)
    results = {keys[pk]: RESULT.validate_json(text) for pk, text in rows}

    def of(member: int, grade: Grade) -> Result:
        result = results.get((member, grade.attempt or 0), NOTHING)
        sources = ((part, results[member, n]) for part, n in grade.frozen.items())
        frozen = {p.id: p for part, source in sources for p in source.parts if p.id == part}
        return replace(result, parts=tuple(frozen.get(part.id, part) for part in result.parts))

    return {member: of(member, grade) for member, grade in grades.items()}


@dataclass(frozen=True)
class Content:
    """What the student made. It is read far faster than a whole result."""

    code: tuple[str, ...] = ()
    explanations: dict[str, str] = field(default_factory=dict)
    figures: dict[str, str] = field(default_factory=dict)


CONTENT = TypeAdapter(Content)


def _contents(activity: Activity, **only: object) -> Iterator[tuple[int, Content]]:
    """Of the attempt that counts, by student."""
    counted = Attempt.objects.filter(standing__activity=activity, number=F("standing__counted"))
    chosen = counted.filter(standing__member__role=Role.LEARNER, **only).exclude(result="")
    for member, text in chosen.order_by().values_list("standing__member", "result").iterator(200):
        yield member, CONTENT.validate_json(text)


def code(activity: Activity) -> dict[int, tuple[str, ...]]:
    return dict(sorted((member, own.code) for member, own in _contents(activity)))


def written(activity: Activity, exercise: str) -> dict[int, str]:
    found = ((member, own.explanations) for member, own in _contents(activity))
    return {member: answers[exercise] for member, answers in found if exercise in answers}


def figures(activity: Activity, members: Iterable[int]) -> dict[int, dict[str, str]]:
    found = _contents(activity, standing__member__in=list(members))
    return {member: own.figures for member, own in found}
