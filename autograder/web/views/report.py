"""The command line's class report, live, with the pages that it links to."""

import base64
import hashlib
import re

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from autograder.classroom import notices
from autograder.classroom.comparison import Comparison
from autograder.classroom.matching import Entry
from autograder.report import overview
from autograder.web import gradebook, headers
from autograder.web.models import Attempt, Standing
from autograder.web.views.common import Visit, page_for


def _counted(visit: Visit) -> QuerySet[Attempt]:
    return Attempt.objects.filter(standing__activity=visit.activity, number=F("standing__counted"))


@page_for("instructor")
def report(visit: Visit) -> HttpResponse:
    stored = Standing.objects.filter(activity=visit.activity).exclude(result="")
    results = {
        pk: gradebook.RESULT.validate_json(text)
        for pk, text in stored.values_list("member", "result")
    }
    rows, noticed, subjects = {}, [], {}
    for member, _, grade in gradebook.class_list(visit.activity):
        result, subjects[member.pk] = results.get(member.pk), member.subject
        rows[member.subject] = overview.Row(grade, result, str(member.pk))
        entry = Entry(member.subject, grade.person, None, own_codes=(member.variant_code,))
        noticed += list(notices.of_student(entry, grade, result))

    pairs = None
    if "similar" in visit.request.GET:  # reads everyone's code, so only when asked
        texts = (
            _counted(visit)
            .filter(standing__member__is_instructor=False)
            .values_list("standing__member", "result")
        )
        lines = {
            subjects[pk]: gradebook.RESULT.validate_json(text).code_lines for pk, text in texts
        }
        comparison = Comparison(visit.assignment)
        for subject, own in lines.items():
            comparison.add(subject, own)
        pairs = comparison.pairs(lines.__getitem__)
    page = overview.html(
        visit.assignment, rows, notices.in_order(noticed), pairs, visit.words, is_live=True
    )
    script = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)[-1]
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{headers.POLICY}; script-src 'sha256-{allowed}'"
    return HttpResponse(page, headers={"Content-Security-Policy": policy})


@page_for("instructor")
def feedback(visit: Visit, member: int) -> HttpResponse:
    return visit.redirect(f"students/{member}")


@page_for("instructor")
def code(visit: Visit, member: int) -> HttpResponse:
    attempt = get_object_or_404(_counted(visit), standing__member=member)
    result = gradebook.RESULT.validate_json(attempt.result)
    return HttpResponse(overview.code_page(attempt.standing.member.name, result, visit.words))
