"""Marks written answers one question at a time. Identical answers are marked together."""

import hashlib

from django.http import Http404, HttpResponse

from autograder.lms.sheets import number
from autograder.web import gradebook
from autograder.web.models import Member, Standing
from autograder.web.views.common import Visit, page_for

PAGE = 50


def _key(answer: str) -> str:
    return hashlib.sha256(" ".join(answer.casefold().split()).encode()).hexdigest()[:20]


@page_for("instructor", "GET", "POST")
def mark(visit: Visit, exercise: str) -> HttpResponse:
    if not (item := visit.activity.policy.explanations.get(exercise)):
        raise Http404
    groups: dict[str, dict[int, dict[str, object]]] = {}
    standings = Standing.objects.filter(activity=visit.activity).order_by("pk")
    for member, marks in standings.values_list("member", "marks"):
        if exercise in marks:
            if (marks[exercise]["points"] or 0) > item.points:  # the maximum was lowered
                marks[exercise]["points"] = None
            groups.setdefault(_key(marks[exercise]["answer"]), {})[member] = marks[exercise]

    if form := visit.request.POST:
        points, key = number(form.get("points", "")), form.get("answer", "")
        if points is None or not 0 <= points <= item.points or key not in groups:
            return HttpResponse(
                visit.words.text("web.bad_mark", most=item.points), "text/plain; charset=utf-8", 422
            )
        for student in Member.objects.filter(pk__in=groups[key]):
            with gradebook.locked(visit.activity, student) as standing:
                own = standing.marks.get(exercise)
                if own and _key(own["answer"]) == key:  # unless a new attempt has just come in
                    own.update(points=points, comment=form.get("comment", "").replace("\0", ""))
                    gradebook.settle(standing, "marking", visit.member.name)
        return HttpResponse(visit.words.text("web.saved"), "text/plain; charset=utf-8")

    # An unmarked copy stands for its group, so that the group is not taken for done.
    shown = [
        (key, len(group), min(group.values(), key=lambda m: m["points"] is not None))
        for key, group in groups.items()
    ]
    shown.sort(key=lambda entry: entry[2]["points"] is not None)
    start = int(number(visit.request.GET.get("from", "")) or 0)
    left = sum(entry[2]["points"] is None for entry in shown)
    more = start + PAGE if start + PAGE < len(shown) else None
    return visit.page(
        "marking",
        exercise=exercise,
        item=item,
        groups=shown[start : start + PAGE],
        left=left,
        more=more,
    )
