"""Marks one question, an answer at a time, side by side with colleagues."""

import time
from string import ascii_lowercase
from typing import Any

from django.http import Http404, HttpResponse
from pydantic import TypeAdapter, ValidationError

from autograder.gradebook import events, marks
from autograder.gradebook.state import GradingRules, RubricItem
from autograder.intake import written
from autograder.model.grade import Mark
from autograder.model.message import Message
from autograder.model.text import number
from autograder.web import answers, gradebook
from autograder.web.answers import Answer
from autograder.web.models import RESULT, Attempt
from autograder.web.roles import STAFF
from autograder.web.views.common import Visit, notice, page_for

MARK: TypeAdapter[Mark | None] = TypeAdapter(Mark | None)
RUBRIC = TypeAdapter(dict[str, RubricItem])


def _figures(visit: Visit, answer: Answer) -> list[str]:
    if not written.FIGURE_NAME.search(answer.text):
        return []
    student, n = next(iter(answer.students.items()))
    own = Attempt.objects.filter(
        standing__activity=visit.activity, standing__member__subject=student
    )
    return written.figures_in(answer.text, RESULT.validate_json(own.get(number=n).result).figures)


def _typed_mark(visit: Visit, answer: Answer) -> Mark:
    items = tuple(sorted(set(visit.request.POST.getlist("items"))))
    return Mark(answer.text, number(visit.typed("points")), visit.typed("comment"), items=items)


def _marked(visit: Visit, exercise: str, answer: Answer | None, most: float) -> events.Event:
    if not answer:
        raise events.Declined("no_answer")
    mark = _typed_mark(visit, answer)
    if mark.points is None and (visit.typed("points") or not (mark.items or answer.mark)):
        raise events.Declined("range", most=most)
    seen = visit.seen(Mark | None, answer.mark)
    return events.Marked(tuple(answer.students), exercise, mark, seen, by=visit.member.name)


def _rubric_changed(visit: Visit, exercise: str, rules: GradingRules) -> events.Event:
    """An item with no text is deleted. Ids rise with time, which keeps each item's key."""
    seen = visit.seen(dict[str, RubricItem], rules.rubrics.get(exercise, {}))
    typed = {
        f"{time.time_ns():x}" if i == "new" else i: {"text": text, "points": number(points)}
        for i in (*seen, "new")
        for text, points in [(visit.typed(f"text.{i}"), visit.typed(f"points.{i}"))]
        if text or (i == "new" and points)
    }
    try:
        edited = RUBRIC.validate_python(typed)
    except ValidationError as error:
        raise events.Declined("bad_item") from error

    def with_items(items: dict[str, RubricItem]) -> GradingRules:
        rubrics = {key: own for key, own in (rules.rubrics | {exercise: items}).items() if own}
        return rules.model_copy(update={"rubrics": rubrics})

    why = (Message("why.rubric"),)
    return events.RulesChanged(with_items(edited), with_items(seen), by=visit.member.name, why=why)


@page_for(STAFF, "GET", "POST")
def mark(visit: Visit, exercise: str) -> HttpResponse:
    asked = visit.typed("answer") or visit.request.GET.get("answer", "")
    told: dict[str, Any] = {"problem": "", "typed": None}
    with gradebook.locked(visit.activity) as book:
        rules, here = book.activity.grading_rules, f"marking/{exercise}"
        if not (question := rules.policy.explanations.get(exercise)):
            raise Http404
        found = answers.collected(book.load(), exercise)
        answer, is_rubric = found.get(asked), visit.typed("action") == "rubric"
        if is_rubric and not visit.member.is_instructor:
            return notice(visit.request, "forbidden", 403)
        try:
            if is_rubric:
                moves = book.apply(_rubric_changed(visit, exercise, rules))
                return visit.saved(moves, here, answer=asked)
            if visit.request.POST:
                moves = book.apply(_marked(visit, exercise, answer, question.points))
                return visit.saved(moves, here, last=asked)
        except events.Declined as declined:
            if declined.reason == "unchanged":
                place = {"answer" if is_rubric else "last": asked}
                return visit.redirect(here, done="unchanged", **place)
            told["problem"] = visit.words(declined.message).text
            told["typed"] = _typed_mark(visit, answer) if answer and not is_rubric else None
        claims, last = answers.Claims(book.activity, exercise, visit.member), visit.asked("last")
        claims.take(answer := answer or claims.next_open(found, last))
    rubric = dict(sorted(rules.rubrics.get(exercise, {}).items()))
    return visit.page(
        "marking",
        422 if told["problem"] else 200,
        exercise=exercise,
        question=question,
        rubric=rubric,
        keys=dict(zip(rubric, ascii_lowercase, strict=False)),
        answer=answer,
        figures=_figures(visit, answer) if answer else [],
        colleague=claims.of_others.get(answer.key) if answer else None,
        last=last if last in found else "",
        left=sum(bool(one.awaited) for one in found.values()),
        marked=[one for one in found.values() if one.mark],
        points_of=lambda mark: marks.points_of(mark, exercise, rules),
        seen_mark=MARK.dump_json(answer.mark if answer else None).decode(),
        seen_rubric=RUBRIC.dump_json(rubric).decode(),
        **told,
    )
