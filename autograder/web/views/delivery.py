"""What staff can do about the LMS: its roster, scores that did not arrive, and a new term."""

from django.db.models import F
from django.http import HttpResponse

from autograder.web import activities, roster
from autograder.web.lti import services
from autograder.web.roles import INSTRUCTORS, STAFF
from autograder.web.views.common import Visit, page_for, sign_in
from autograder.web.views.instructor import class_page


@page_for(STAFF, "POST")
def fetch_roster(visit: Visit) -> HttpResponse:
    try:
        roster.follow(visit.activity.course)
    except services.Unavailable as error:
        return class_page(visit, 502, str(error))
    return visit.redirect(done="fetched")


@page_for(STAFF, "POST")
def resend(visit: Visit) -> HttpResponse:
    visit.activity.standings.try_again()
    return visit.redirect()


@page_for(INSTRUCTORS, "POST")
def replace(visit: Visit) -> HttpResponse:
    """Lets Vidra overwrite a teacher's grade in the LMS, if it is still the one that was shown."""
    member, _, shown = visit.typed("replace").partition(" ")
    for standing in visit.activity.standings.exclude(entered=None):
        if (str(standing.member_id), str(standing.entered)) == (member, shown):
            row = visit.activity.standings.filter(pk=standing.pk)
            row.update(replaceable=F("entered"))
            row.try_again()
    return visit.redirect()


@page_for(INSTRUCTORS, "POST")
def term(visit: Visit) -> HttpResponse:
    """Starts a new term, or brings back a retired activity."""
    activity, action = visit.activity, visit.typed("action")
    if action == "start" and not activity.retired_at:
        activity = activities.start_term(activity)
    elif action == "bring_back" and activity.retired_at:
        activity = activities.bring_back(activity)
    return sign_in(visit.request, activities.current(activity), visit.member)
