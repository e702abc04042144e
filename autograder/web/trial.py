"""A course with no LMS, for trying the pages. Only one-time links lead into it."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings

from autograder.web.models import Activity, Course, Member, Ticket, offered
from autograder.web.roles import CourseRole

LIFE = timedelta(hours=1)
MADE_UP = {"instructor": ("Minta Oktató", ""), "student": ("Minta Hallgató", "MINTA1")}


def links() -> Iterator[str]:
    trial = {"platform": None, "deployment": "", "context": "trial"}
    course = Course.objects.get_or_create(**trial, defaults={"title": "Próbakurzus"})[0]
    first = {"assignment_name": next(iter(offered()))}
    own = {"course": course, "resource": "trial", "retired_at": None}
    activity = Activity.objects.get_or_create(**own, defaults=first)[0]
    for role, (name, code) in MADE_UP.items():
        details = {
            "name": name,
            "code": code,
            "role": CourseRole.INSTRUCTOR if role == "instructor" else CourseRole.LEARNER,
        }
        member = Member.objects.get_or_create(course=course, subject=role, defaults=details)[0]
        token = Ticket.issue("sign-in", LIFE, member=member.pk, activity=activity.pk)
        yield f"Try it as the {role} (once, within an hour): {settings.PUBLIC_URL}/sign-in/{token}"
