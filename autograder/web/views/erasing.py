"""Deletes a course's personal data, once its instructor has seen what the LMS does not have."""

from collections.abc import Iterator

from django.db import connection, transaction
from django.http import HttpResponse

from autograder.model.grade import Grade
from autograder.web import gradebook
from autograder.web.forms.erasing import EraseForm
from autograder.web.models import Activity, Member, Standing, offered
from autograder.web.roles import INSTRUCTORS
from autograder.web.views.common import Visit, fingerprint, page_for, render


def _not_in_lms(visit: Visit, activity: Activity) -> Iterator[tuple[str, str, Grade | None, bool]]:
    """The assignment, the student, their grade, and whether more of their work is in the queue."""
    name = title = activity.assignment_name
    if name in offered():
        title = activity.feedback_words(visit.member.language).text("title")
    in_queue = set(gradebook.waiting(activity).values_list("standing", flat=True))
    for standing in Standing.objects.filter(activity=activity).select_related("member"):
        grade, is_waiting = standing.settled, standing.pk in in_queue
        has_points = grade and (grade.total, standing.sent) != (None, None)
        is_lost = grade and has_points and (standing.is_unsent or not grade.is_final)
        if is_lost or is_waiting:
            yield title, standing.member.name, grade, is_waiting


@page_for(INSTRUCTORS, "GET", "POST")
def erase(visit: Visit) -> HttpResponse:
    """Deletes all members of the course, with their work, marks and history in every activity."""
    course = visit.activity.course
    with transaction.atomic():
        activities = list(Activity.objects.select_for_update().filter(course=course).order_by("pk"))
        unsent = [row for activity in activities for row in _not_in_lms(visit, activity)]
        shown = fingerprint(unsent)
        form = EraseForm(visit.words, visit.request.POST or None)
        is_outdated = form.is_valid() and unsent and visit.typed("seen") != shown
        if is_outdated or not form.is_valid():
            context = {"unsent": unsent, "seen": shown, "is_outdated": is_outdated}
            shown_form = EraseForm(visit.words) if is_outdated else form  # to be confirmed again
            return visit.page("erase", 422 if form.is_bound else 200, form=shown_form, **context)
        Member.objects.filter(course=course).delete()
        for activity in activities:
            activity.rules.pop("extensions", None)
            activity.save(update_fields=["rules"])
    visit.request.session.flush()
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return render(visit.words, "notice", key="erased")
