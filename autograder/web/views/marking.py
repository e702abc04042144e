"""The page on which several markers mark one question, an answer at a time."""

from string import ascii_lowercase

from django.http import Http404, HttpResponse
from pydantic import TypeAdapter

from autograder.gradebook import events, marks
from autograder.gradebook.state import GradingRules, RubricItem
from autograder.intake import written
from autograder.model.grade import Mark
from autograder.model.message import Message
from autograder.web import answers, gradebook
from autograder.web.answers import Answer
from autograder.web.forms.marking import MarkForm, RubricForm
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


def _marked(visit: Visit, exercise: str, answer: Answer, form: MarkForm) -> events.GradeEvent:
    mark, seen = form.mark(answer.text), visit.seen(Mark | None, answer.mark)
    return events.Marked(tuple(answer.students), exercise, mark, seen, by=visit.member.name)


def _rubric_changed(
    visit: Visit, exercise: str, rules: GradingRules, form: RubricForm
) -> events.GradeEvent:
    def with_items(items: dict[str, RubricItem]) -> GradingRules:
        rubrics = {key: own for key, own in (rules.rubrics | {exercise: items}).items() if own}
        return rules.model_copy(update={"rubrics": rubrics})

    edited, seen = with_items(form.rubric()), with_items(form.seen)
    return events.RulesChanged(edited, seen, by=visit.member.name, why=(Message("why.rubric"),))


def _current_rubric_form(
    visit: Visit, sent: RubricForm, rubric: dict[str, RubricItem], declined: events.Declined
) -> RubricForm:
    """The form for the current rubric, with the error and the new item that was typed."""
    form = RubricForm(visit.words, None, rubric)
    typed = {field.name: field.value() for field in form}
    typed |= {name: sent[name].value() for name in ("text.new", "points.new")}
    form = RubricForm(visit.words, typed, rubric)
    is_stale = declined.reason == "set_meanwhile"
    message = Message("web.items_meanwhile") if is_stale else declined.message
    form.add_error(None, visit.words(message).text)
    return form


@page_for(STAFF, "GET", "POST")
def mark(visit: Visit, exercise: str) -> HttpResponse:
    asked, data = visit.typed("answer") or visit.asked("answer"), visit.request.POST
    is_rubric, here = visit.typed("action") == "rubric", f"marking/{exercise}"
    if is_rubric and not visit.member.is_instructor:
        return notice(visit.request, "forbidden", 403)
    with gradebook.locked(visit.activity) as book:
        rules = book.activity.grading_rules
        if not (question := rules.policy.explanations.get(exercise)):
            raise Http404
        found = answers.collected(book.load(), exercise)
        claims = answers.Reservations(book.activity, exercise, visit.member)
        last = visit.asked("last")
        answer = found.get(asked) or claims.next_open(found, last)
        rubric = dict(sorted(rules.rubrics.get(exercise, {}).items()))
        is_mark = bool(data) and not is_rubric
        is_gone = is_mark and asked not in found
        form = MarkForm(
            visit.words,
            data if is_mark and not is_gone else None,
            mark=answer.mark if answer else None,
            rubric=rubric,
            most=question.points,
        )
        seen = visit.seen(dict[str, RubricItem], rubric) if is_rubric else rubric
        rubric_form = RubricForm(visit.words, data if is_rubric else None, seen)
        place = {"answer" if is_rubric else "last": asked}
        try:
            if rubric_form.is_valid():
                event = _rubric_changed(visit, exercise, rules, rubric_form)
                return visit.saved(book.apply(event), here, **place)
            if answer and form.is_valid():
                event = _marked(visit, exercise, answer, form)
                return visit.saved(book.apply(event), here, **place)
        except events.Declined as declined:
            if declined.reason == "unchanged":
                return visit.redirect(here, done="unchanged", **place)
            if is_rubric:
                rubric_form = _current_rubric_form(visit, rubric_form, rubric, declined)
            else:
                form.add_error("points", visit.words(declined.message).text)
        claims.take(answer)
    return visit.page(
        "marking",
        422 if data else 200,
        exercise=exercise,
        question=question,
        rubric=rubric,
        keys=dict(zip(rubric, ascii_lowercase, strict=False)),
        answer=answer,
        is_gone=is_gone,
        form=form,
        rubric_form=rubric_form,
        figures=_figures(visit, answer) if answer else [],
        colleague=claims.of_others.get(answer.key) if answer else None,
        last=last if last in found else "",
        left=sum(bool(one.awaited) for one in found.values()),
        marked=[one for one in found.values() if one.mark],
        points_of=lambda mark: marks.points_of(mark, exercise, rules),
        seen_mark=MARK.dump_json(answer.mark if answer else None).decode(),
        seen_rubric=RUBRIC.dump_json(rubric_form.seen).decode(),
    )
