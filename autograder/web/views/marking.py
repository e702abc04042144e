"""Marks written answers one question at a time. Identical answers are marked together."""

import hashlib

from django.db.models import F
from django.http import Http404, HttpResponse

from autograder.classroom import grades
from autograder.intake import written
from autograder.model.grade import Mark
from autograder.model.text import number
from autograder.web import gradebook
from autograder.web.models import RESULT, Attempt
from autograder.web.views.common import Visit, page_for

PAGE = 50


def _key(answer: str) -> str:
    return hashlib.sha256(" ".join(answer.casefold().split()).encode()).hexdigest()[:20]


def _groups(visit: Visit, exercise: str, most: float) -> dict[str, dict[int, Mark]]:
    """The marks of each distinct answer, by standing."""
    groups: dict[str, dict[int, Mark]] = {}
    for standing, marks in visit.activity.standings.order_by("pk").values_list("pk", "marks"):
        if exercise in marks:
            own = grades.within(Mark(**marks[exercise]), most)
            groups.setdefault(_key(own.answer), {})[standing] = own
    return groups


def _figures(standing: int, answer: str) -> list[str]:
    if not written.FIGURE_NAME.search(answer):
        return []
    counted = Attempt.objects.filter(standing=standing, number=F("standing__counted"))
    results = (RESULT.validate_json(one) for one in counted.values_list("result", flat=True))
    return [figure for result in results for figure in written.figures_in(answer, result.figures)]


def _enter(visit: Visit, exercise: str, most: float) -> HttpResponse:
    points, plain_text = number(visit.typed("points")), "text/plain; charset=utf-8"
    with gradebook.locked_class(visit.activity) as activity:
        group = _groups(visit, exercise, most).get(visit.typed("answer"))
        if points is None or not 0 <= points <= most or not group:
            return HttpResponse(visit.words.text("web.bad_mark", most=most), plain_text, 422)
        for standing in gradebook.lock_all(activity.standings.filter(pk__in=group)):
            gradebook.mark(standing, exercise, points, visit.typed("comment"), visit.member.name)
    return HttpResponse(visit.words.text("web.saved"), plain_text)


@page_for("instructor", "GET", "POST")
def mark(visit: Visit, exercise: str) -> HttpResponse:
    if not (item := visit.activity.policy.explanations.get(exercise)):
        raise Http404
    if visit.request.POST:
        return _enter(visit, exercise, item.points)
    # An unmarked copy stands for its group, so that the group is not taken for done.
    groups = _groups(visit, exercise, item.points)
    shown = [
        (key, len(group), min(group.values(), key=lambda own: own.points is not None))
        for key, group in groups.items()
    ]
    shown.sort(key=lambda entry: entry[2].points is not None)
    start = max(0, int(number(visit.request.GET.get("from", "")) or 0))
    return visit.page(
        "marking",
        exercise=exercise,
        item=item,
        groups=shown[start : start + PAGE],
        figures=lambda key, answer: _figures(min(groups[key]), answer),
        left=sum(own.points is None for _, _, own in shown),
        more=start + PAGE if start + PAGE < len(shown) else None,
    )
