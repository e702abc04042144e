"""The class, one student, the exports, and deleting a course's personal data."""

from django.db import connection
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from autograder.classroom import grades
from autograder.lms.sheets import number
from autograder.report import grade_tables, tables
from autograder.web import gradebook
from autograder.web.lti import services
from autograder.web.models import Activity, Attempt, Change, Member, Standing
from autograder.web.views import student
from autograder.web.views.common import Visit, download, page_for, render


@page_for("anyone")
def home(visit: Visit) -> HttpResponse:
    return _class_page(visit) if visit.member.is_instructor else student.overview(visit)


def _class_page(visit: Visit, status: int = 200, problem: str = "") -> HttpResponse:
    waiting = Attempt.objects.filter(standing__activity=visit.activity, result="")
    faults = waiting.exclude(fault="").values_list("standing__member__name", "fault")[:20]
    rows = gradebook.class_list(visit.activity)
    return visit.page(
        "class", status, rows=rows, waiting=waiting.count(), faults=faults, problem=problem
    )


@page_for("instructor", "GET", "POST")
def one_student(visit: Visit, member: int) -> HttpResponse:
    found = get_object_or_404(Member, pk=member, course=visit.activity.course, is_instructor=False)
    most = grades.overridable(visit.assignment, visit.activity.policy)
    form, problem = visit.request.POST, ""
    if form:
        item, typed = form.get("item", ""), form.get("value", "").strip()
        value, reason = number(typed), form.get("reason", "").replace("\0", "").strip()
        is_valid = item in most and (not typed or (value is not None and 0 <= value <= most[item]))
        if is_valid and reason:
            with gradebook.locked(visit.activity, found) as standing:
                standing.overrides[item] = {"value": value, "reason": reason}
                if value is None:
                    del standing.overrides[item]
                gradebook.settle(standing, "" if typed else reason, visit.member.name)
            return visit.redirect(f"students/{member}?done=saved")
        problem = visit.words.text("web.bad_override", most=most.get(item, 0))
    changes = Change.objects.filter(standing__activity=visit.activity, standing__member=found)
    work = student.work_of(visit, found, is_open=True)
    context = {
        "student": found,
        "items": most,
        "changes": changes.order_by("pk"),
        "problem": problem,
    }
    return visit.page("one_student", 422 if problem else 200, **work, **context)


@page_for("instructor")
def export(visit: Visit, name: str) -> HttpResponse:
    if name == "changes.csv":
        changes = Change.objects.filter(standing__activity=visit.activity).order_by("pk")
        fields = (
            "at",
            "standing__member__subject",
            "standing__member__name",
            "before",
            "after",
            "why",
            "by",
        )
        rows = [(at.isoformat(), *rest) for at, *rest in changes.values_list(*fields)]
        return download(
            name, tables.csv_text([("time", "student", "name", "from", "to", "why", "by"), *rows])
        )
    settled = {member.subject: grade for member, _, grade in gradebook.class_list(visit.activity)}
    if name == "grades.csv":
        return download(name, grade_tables.csv_text(visit.assignment, settled))
    return download(name, grade_tables.workbook(visit.assignment, settled, visit.words))


@page_for("instructor", "POST")
def roster(visit: Visit) -> HttpResponse:
    try:
        services.fetch_roster(visit.activity.course)
    except services.Unavailable as error:
        return _class_page(visit, 502, visit.words.text("web.no_roster", detail=str(error)))
    return visit.redirect("?done=fetched")


@page_for("instructor", "POST")
def resend(visit: Visit) -> HttpResponse:
    failed = Standing.objects.filter(activity=visit.activity, is_unsent=True, send_failures__gt=0)
    failed.update(send_at=timezone.now())
    return visit.redirect()


@page_for("instructor", "POST")
def erase(visit: Visit) -> HttpResponse:
    """Everyone in the course, with their work, marks and history, in all its activities."""
    course = visit.activity.course
    if visit.request.POST.get("confirm", "").strip() != visit.words.text("web.erase_word"):
        return _class_page(visit, 422, visit.words.text("web.not_erased"))
    Member.objects.filter(course=course).delete()
    for activity in Activity.objects.filter(course=course):
        activity.rules.pop("extensions", None)
        activity.save(update_fields=["rules"])
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    visit.request.session.flush()
    return render(visit.words, "notice", key="erased")
