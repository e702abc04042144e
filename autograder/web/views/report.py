"""The command line's class report, live, with the pages that it links to."""

import base64
import hashlib
from dataclasses import replace

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from autograder.classroom import notices
from autograder.classroom.comparison import Comparison
from autograder.classroom.matching import Entry
from autograder.model.message import Catalogue
from autograder.model.notice import Notice
from autograder.report import overview
from autograder.web import gradebook, headers, results
from autograder.web.models import RESULT, Attempt, Member
from autograder.web.roles import STAFF, Role
from autograder.web.views.common import Visit, page_for


def _counted(visit: Visit) -> QuerySet[Attempt]:
    return Attempt.objects.filter(standing__activity=visit.activity, number=F("standing__counted"))


def _own_notices(words: Catalogue) -> Catalogue:
    """The command line's notices point to marks.xlsx, and the service's to its own pages."""
    own = {k.removeprefix("web."): v for k, v in words.entries.items() if "web.notice." in k}
    return replace(words, entries={**words.entries, **own})


@page_for(STAFF)
def report(visit: Visit) -> HttpResponse:
    listed = gradebook.class_list(visit.activity)
    graded = results.behind(visit.activity, {m.pk: g for m, _, g in listed if g.attempt})
    rows, noticed = {}, list[Notice]()
    for member, _, grade in listed:
        result = graded.get(member.pk)
        rows[member.subject] = overview.Row.of(grade, result, str(member.pk))
        entry = Entry(member.subject, grade.person, None, own_codes=(member.variant_code,))
        noticed += notices.of_student(entry, grade, result)
    words, noticed = _own_notices(visit.words), notices.in_order(noticed)
    page = overview.html(visit.assignment, rows, noticed, [], words, is_live=True)
    script = page.rpartition("<script>")[2].partition("</script>")[0]
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{headers.POLICY}; script-src 'sha256-{allowed}'"
    return HttpResponse(page, headers={"Content-Security-Policy": policy})


@page_for(STAFF)
def similar(visit: Visit) -> HttpResponse:
    of_students = _counted(visit).filter(standing__member__role=Role.LEARNER)
    texts = {str(pk): text for pk, text in of_students.values_list("standing__member", "result")}

    def lines_of(student: str) -> list[str]:
        return RESULT.validate_json(texts[student]).code_lines

    comparison = Comparison(visit.assignment)
    for student in texts:
        comparison.add(student, lines_of(student), work=student)
    members = {str(m.pk): m for m in Member.objects.filter(course=visit.activity.course)}
    return visit.page("similar", pairs=comparison.pairs(lines_of), members=members)


@page_for(STAFF)
def feedback(visit: Visit, member: int) -> HttpResponse:
    return visit.redirect(f"students/{member}")


@page_for(STAFF)
def code(visit: Visit, member: int) -> HttpResponse:
    attempt = get_object_or_404(_counted(visit), standing__member=member)
    result = RESULT.validate_json(attempt.result)
    return HttpResponse(overview.code_page(attempt.standing.member.name, result, visit.words))
