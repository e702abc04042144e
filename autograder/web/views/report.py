"""The command line's class report, live, with the pages that it links to."""

from collections.abc import Iterable
from dataclasses import replace

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from autograder.classroom import notices
from autograder.classroom.comparison import Comparison
from autograder.classroom.matching import Entry
from autograder.intake.written import figures_in
from autograder.model.grade import Grade
from autograder.model.message import Catalogue
from autograder.model.notice import Notice
from autograder.model.text import folded
from autograder.report import overview, work_page
from autograder.report.overview import Row
from autograder.web import gradebook, results
from autograder.web.models import Member, Standing
from autograder.web.roles import STAFF
from autograder.web.views.common import Visit, page_for

ANSWERS_A_PAGE = 50


def _own_notices(words: Catalogue) -> Catalogue:
    """The command line's notices point to marks.xlsx, and the service's to its own pages."""
    own = {k.removeprefix("web."): v for k, v in words.entries.items() if "web.notice." in k}
    return replace(words, entries={**words.entries, **own})


def _rows(visit: Visit, members: Iterable[int]) -> dict[str, Row]:
    """Enough to name these students and link to them."""
    found = sorted(Member.objects.filter(pk__in=members), key=lambda member: folded(member.name))
    return {str(m.pk): Row(Grade(m.person(visit.activity), "", 0), str(m.pk)) for m in found}


@page_for(STAFF)
def report(visit: Visit) -> HttpResponse:
    if exercise := visit.asked("answers"):
        return _answers(visit, exercise)
    listed, assignment = gradebook.class_list(visit.activity), visit.assignment
    graded = results.behind(visit.activity, {m.pk: g for m, _, g in listed if g.attempt})
    rows, noticed = {}, list[Notice]()
    for member, _, grade in listed:
        student, result = str(member.pk), graded.get(member.pk)
        rows[student] = replace(Row.of(student, grade, result, student, {}), page=student)
        entry = Entry(student, grade.person, None, own_codes=(member.variant_code,))
        noticed += notices.of_student(assignment, entry, grade, result)
    visit.words = _own_notices(visit.words)
    context = overview.context(assignment, rows, notices.in_order(noticed), [], visit.words)
    return visit.page("report", **context)


def _answers(visit: Visit, exercise: str) -> HttpResponse:
    """A page at a time: a whole class's formulas take seconds to typeset."""
    texts = results.written(visit.activity, exercise)
    if not texts:
        raise Http404
    named = _rows(visit, texts)
    page = Paginator(list(named), ANSWERS_A_PAGE).get_page(visit.asked("page"))
    figures = results.figures(visit.activity, map(int, page))
    rows = {
        s: replace(named[s], explanations={exercise: texts[int(s)]}, figures=figures[int(s)])
        for s in page
    }
    return visit.page("written", rows=rows, page=page, exercise=exercise, figures_in=figures_in)


@page_for(STAFF)
def similar(visit: Visit) -> HttpResponse:
    works = {str(member): code for member, code in results.code(visit.activity).items()}
    comparison = Comparison(visit.assignment)
    for student, cells in works.items():
        comparison.add(student, cells, work=student)
    groups = comparison.groups(works.__getitem__)
    rows = _rows(visit, (int(student) for group in groups for student in group.shares))
    return visit.page("similar", similar=groups, rows=rows)


@page_for(STAFF)
def feedback(visit: Visit, member: int) -> HttpResponse:
    return visit.redirect(f"students/{member}")


@page_for(STAFF)
def code(visit: Visit, member: int) -> HttpResponse:
    grade = get_object_or_404(Standing, activity=visit.activity, member=member).settled
    if not grade or not grade.attempt:
        raise Http404
    result = results.behind(visit.activity, {member: grade})[member]
    context = work_page.context(visit.assignment, visit.words, result, grade)
    return visit.page("code", member=member, **context)
