"""The command line's class report, live, with the pages that it links to."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from autograder.classroom import notices
from autograder.classroom.comparison import Code
from autograder.classroom.matching import Entry
from autograder.intake.written import figures_in
from autograder.model.grade import Grade
from autograder.model.message import Catalogue
from autograder.model.notice import Notice
from autograder.model.result import NOTHING
from autograder.model.text import folded
from autograder.report import overview, work_page
from autograder.report.overview import StudentRow
from autograder.web import gradebook, results
from autograder.web.models import Member, Standing
from autograder.web.roles import STAFF
from autograder.web.views.common import Visit, page_for

ANSWERS_A_PAGE = 50


def _own_notices(words: Catalogue) -> Catalogue:
    """The command line's notices point to marks.xlsx, and the service's to its own pages."""
    own = {k.removeprefix("web."): v for k, v in words.entries.items() if "web.notice." in k}
    return replace(words, entries={**words.entries, **own})


def _rows(visit: Visit, members: Iterable[int]) -> dict[str, StudentRow]:
    """Minimal rows, with only what is needed to name these students and link to them."""
    found = sorted(Member.objects.filter(pk__in=members), key=lambda member: folded(member.name))
    return {str(m.pk): StudentRow(Grade(m.person(visit.activity), "", 0), str(m.pk)) for m in found}


@page_for(STAFF)
def report(visit: Visit) -> HttpResponse:
    if exercise := visit.asked("answers"):
        return _answers(visit, exercise)
    listed, assignment = gradebook.class_list(visit.activity), visit.assignment
    graded = results.outlines(visit.activity, {m.pk: g for m, _, g in listed if g.attempt})
    rows, noticed = {}, list[Notice]()
    for member, _, grade in listed:
        student, result = str(member.pk), graded.get(member.pk)
        rows[student] = replace(StudentRow.of(student, grade, result, student, {}), page=student)
        entry = Entry(student, grade.person, None, own_codes=(member.variant_code,))
        noticed += notices.of_student(visit.words, entry, grade, result)
    visit.words = _own_notices(visit.words)
    context = overview.context(assignment, rows, notices.in_order(noticed), [], visit.words)
    return visit.page("report", **context)


def _answers(visit: Visit, exercise: str) -> HttpResponse:
    """A page at a time: a whole class's formulas take seconds to typeset."""
    if not (authors := results.authors(visit.activity, exercise)):
        raise Http404
    named = _rows(visit, authors)
    page = Paginator(list(named), ANSWERS_A_PAGE).get_page(visit.asked("page"))
    whole = results.counted(visit.activity, list(map(int, page)))
    shown = ((student, whole.get(int(student), NOTHING)) for student in page)
    rows = {s: replace(named[s], explanations=r.explanations, figures=r.figures) for s, r in shown}
    return visit.page("written", rows=rows, page=page, exercise=exercise, figures_in=figures_in)


@page_for(STAFF)
def similar(visit: Visit) -> HttpResponse:
    def code_of(students: Collection[str]) -> dict[str, Code]:
        whole = results.counted(visit.activity, list(map(int, students)))
        return {student: whole.get(int(student), NOTHING).code for student in students}

    prints = {str(member): own for member, own in results.fingerprints(visit.activity).items()}
    groups = results.comparison(visit.activity).groups(prints, code_of)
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
    result = results.of_grade(visit.activity, member, grade)
    context = work_page.context(visit.assignment, visit.words, result, grade)
    return visit.page("code", member=member, **context)
