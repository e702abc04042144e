"""The class, one student, and deleting a course's personal data."""

from django.db import connection
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from autograder.classroom import changes, grades
from autograder.model.text import number
from autograder.report.feedback import item_title
from autograder.web import gradebook
from autograder.web.lti import services
from autograder.web.models import WHY, Activity, Attempt, Change, Member, Standing
from autograder.web.views import student
from autograder.web.views.common import Visit, page_for, render


@page_for("anyone")
def home(visit: Visit) -> HttpResponse:
    return _class_page(visit) if visit.member.is_instructor else student.overview(visit)


def _class_page(visit: Visit, status: int = 200, problem: str = "") -> HttpResponse:
    waiting = Attempt.objects.filter(standing__activity=visit.activity, result="")
    faults = waiting.exclude(fault="").values_list("standing__member__name", "fault")[:20]
    rows = gradebook.class_list(visit.activity)
    stray = grades.stray_extensions((member.person() for member, *_ in rows), visit.activity.policy)
    context = {"rows": rows, "waiting": waiting.count(), "faults": faults, "stray": stray}
    return visit.page("class", status, problem=problem, **context)


def _override(visit: Visit, member: Member, most: dict[str, float]) -> str:
    """Enter or withdraw an override, or else tell what is wrong with it."""
    item, typed, reason = map(visit.typed, ("item", "value", "reason"))
    value = number(typed)
    is_valid = item in most and (not typed or (value is not None and 0 <= value <= most[item]))
    if not is_valid or not reason:
        return visit.words.text("web.bad_override", most=most.get(item, 0))
    with gradebook.locked(visit.activity, member) as standing:
        gradebook.override(standing, item, value, reason, visit.member.name)
    return ""


@page_for("instructor", "GET", "POST")
def one_student(visit: Visit, member: int) -> HttpResponse:
    found = get_object_or_404(Member, pk=member, course=visit.activity.course, is_instructor=False)
    most, problem = grades.overridable(visit.assignment, visit.activity.policy), ""
    if visit.request.POST and not (problem := _override(visit, found, most)):
        return visit.redirect(f"students/{member}?done=saved")
    history = Change.objects.filter(standing__activity=visit.activity, standing__member=found)
    return visit.page(
        "one_student",
        422 if problem else 200,
        **student.work_of(visit, found, is_open=True),
        student=found,
        items={item: item_title(item, visit.words) for item in most},
        history=[(c, changes.in_words(WHY.validate_python(c.why), visit.words)) for c in history],
        problem=problem,
    )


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
