"""Who is in a course, by their launches and by the LMS's roster."""

from django.db import transaction

from autograder.web import gradebook
from autograder.web.lti import services
from autograder.web.lti.claims import Launch, full_name, role_of
from autograder.web.models import Activity, Course, Member, Standing
from autograder.web.roles import STAFF, CourseRole


def follow(course: Course) -> dict[str, CourseRole]:
    """Updates the members from the LMS's roster, and returns its roles. Leavers keep their work."""
    listed = {
        str(one["user_id"]): one
        for one in services.members(course)
        if one.get("status", "Active") == "Active"
    }
    roles = {subject: role_of(one.get("roles", ())) for subject, one in listed.items()}
    new = [
        Member(
            course=course,
            subject=subject,
            name=full_name(one) or subject,
            email=one.get("email") or "",
            code=one.get("lis_person_sourcedid") or "",
        )
        for subject, one in listed.items()
        if roles[subject] is CourseRole.LEARNER
    ]
    with transaction.atomic():
        Member.objects.bulk_create(new, ignore_conflicts=True)
        for member in Member.objects.filter(course=course).only("subject", "role", "is_enrolled"):
            role, is_enrolled = roles.get(member.subject, member.role), member.subject in roles
            if member.is_staff and role is CourseRole.LEARNER:
                role = CourseRole.ASSISTANT  # see `_role`
            if (role, is_enrolled) != (member.role, member.is_enrolled):
                Member.objects.filter(pk=member.pk).update(role=role, is_enrolled=is_enrolled)
                if is_enrolled and not member.is_enrolled:
                    Standing.objects.filter(member=member).send_again()
    return roles


def _role(course: Course, launch: Launch, known: Member | None) -> str:
    """Moodle launches a non-editing teacher as an instructor, but lists them as a learner."""
    role = role_of(launch.roles)
    if role not in STAFF or not course.members_url:
        return role
    try:
        listed = follow(course).get(launch.sub)
    except services.Unavailable:
        if launch.is_from_moodle:
            return known.role if known and known.is_staff else CourseRole.ASSISTANT
        return role
    return CourseRole.ASSISTANT if listed is CourseRole.LEARNER else role


def enrol(activity: Activity, launch: Launch) -> Member:
    course = activity.course
    known = Member.objects.filter(course=course, subject=launch.sub).first()
    due_dates = dict(known.due_dates) if known else {}
    due_dates.pop(str(activity.pk), None)
    if launch.own_due and launch.own_due != launch.due:
        due_dates[str(activity.pk)] = launch.own_due.isoformat()
    now = {
        "name": full_name(dict(launch)) or launch.sub,
        "email": launch.email or "",
        "code": launch.code,
        "role": _role(course, launch, known),
        "is_enrolled": True,
        "due_dates": due_dates,
    }
    member = Member.objects.update_or_create(
        course=course,
        subject=launch.sub,
        defaults=now,
        create_defaults=now | {"language": launch.language},
    )[0]
    if known and known.enrolment(activity) != member.enrolment(activity):
        gradebook.follow_roster(member)
    if known and not known.is_enrolled:
        Standing.objects.filter(member=member).send_again()
    return member
