"""The successive activities of an LMS link. A course reset or another assignment starts a new one.

The old activity is retired: it keeps its work, sends no score, and can be brought back.
"""

from contextlib import suppress

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from autograder.gradebook import events
from autograder.model.message import Message
from autograder.model.policy import Late
from autograder.web import gradebook, inheriting, roster
from autograder.web.lti import services
from autograder.web.lti.claims import Launch
from autograder.web.models import Activity, Attempt, Course, Standing, offered
from autograder.web.roles import CourseRole

RESET, REPLACED = "reset", "replaced"
NO_PENALTY = Late(percent_per_day=0)
LINK_FIELDS = ("line_item", "reads_scores", "title", "link", "course_start")


def of_link(activity: Activity) -> QuerySet[Activity]:
    return Activity.objects.filter(course=activity.course_id, resource=activity.resource)


def current(activity: Activity) -> Activity:
    return of_link(activity).select_related("course__platform").get(retired_at=None)


def _retire(activity: Activity, cause: str, successor: Activity) -> Activity:
    """Replaces the activity with its successor, unless another request has just retired it."""
    with transaction.atomic():
        row = Activity.objects.filter(pk=activity.pk, retired_at=None)
        if row.update(retired_at=timezone.now(), retired_for=cause):
            for name in ("course", "resource", *LINK_FIELDS):
                setattr(successor, name, getattr(activity, name))
            successor.retired_at, successor.retired_for = None, ""
            successor.save()
    return current(activity)


def start_term(activity: Activity) -> Activity:
    rules = activity.proposed_rules or activity.grading_rules
    fields = inheriting.from_source(rules, None)
    due = None if "proposal" in fields else activity.lms_due
    return _retire(activity, RESET, Activity(chosen=activity.chosen, lms_due=due, **fields))


def bring_back(retired: Activity) -> Activity:
    """Makes a retired activity current, and resends its scores, which the LMS may have lost."""
    with transaction.atomic():
        replaced = current(retired)
        retired.chosen = replaced.chosen  # so that the next launch does not undo this
        retired.standings.update(sent=None)
        retired.standings.send_again()
        return _retire(replaced, REPLACED, retired)


def _replace_assignment(activity: Activity, name: str) -> Activity:
    """Switches to another assignment, keeping the rules but not the written questions."""
    earlier = of_link(activity).filter(assignment_name=name, retired_for=REPLACED)
    if found := earlier.order_by("retired_at").last():
        return bring_back(found)
    rules = activity.grading_rules.with_policy(explanations={})
    rules = rules.model_copy(update={"assignment": name, "rubrics": {}})
    fields = inheriting.columns_for(rules) | {"lms_due": activity.lms_due}
    proposal = rules.model_dump_json() if activity.proposal else ""
    return _retire(activity, REPLACED, Activity(proposal=proposal, **fields))


def _staying(activity: Activity) -> QuerySet[Standing]:
    return activity.standings.filter(member__role=CourseRole.LEARNER, member__is_enrolled=True)


def has_lost_its_scores(activity: Activity) -> bool:
    """Detects a course reset, which no LMS announces, by all sent scores having vanished.

    Usually one request rules it out. If only some scores are gone, those are sent again.
    """
    delivered = activity.standings.filter(member__role=CourseRole.LEARNER).exclude(sent=None)
    subjects = list(delivered.order_by("-send_at").values_list("member__subject", flat=True))
    if not subjects or services.results(activity, subjects[0]) != {}:
        return False
    if (in_lms := services.results(activity)) is None:
        return False
    if in_lms.keys().isdisjoint(subjects):
        if activity.course.members_url:
            roster.follow(activity.course)
        # Students who leave lose their scores too. It is a reset only if all have left, or if
        # someone who is still enrolled has lost a score.
        staying = _staying(activity)
        if not staying.exists() or staying.exclude(sent=None).exists():
            return True
    lost = activity.standings.filter(member__subject__in=set(subjects) - in_lms.keys())
    lost.update(sent=None)
    lost.filter(member__is_enrolled=True).send_again()
    return False


def after_reset(activity: Activity) -> Activity:
    """Starts a new term here, and in the course's activities that have no sent score to lose.

    If such an activity has work from students who are still enrolled, the work may be this term's,
    so an instructor is asked.
    """
    others = Activity.objects.filter(course=activity.course_id, retired_at=None)
    last_sent = activity.standings.exclude(sent=None).aggregate(at=Max("send_at"))["at"]
    for other in others.exclude(pk=activity.pk).filter(assignment_name__in=offered()):
        is_renewed = last_sent and of_link(other).filter(retired_at__gt=last_sent).exists()
        has_scores = other.standings.exclude(sent=None).exists()
        if is_renewed or has_scores or not other.standings.exists():
            continue
        if not _staying(other).exists():
            start_term(other)
        elif not other.proposal:
            others.filter(pk=other.pk).update(proposal=other.grading_rules.model_dump_json())
    return start_term(activity)


def _has_started_again(activity: Activity, launch: Launch) -> bool:
    """Whether the course's start date has moved past all of the activity's work."""
    old, new = activity.course_start, launch.course_start
    if not old or not new or new <= old:
        return False
    work = Attempt.objects.filter(standing__activity=activity)
    last = work.aggregate(at=Max("submitted_at"))["at"]
    due = activity.policy.deadline
    return bool(last < new if last else due and activity.policy.instant(due) < new.timestamp())


def _follow_due_date(activity: Activity, launch: Launch) -> None:
    """Adopts the LMS's due date, unless an instructor has set another in Vidra.

    Late work is then accepted with no penalty, so that the LMS can apply its own.
    """
    with gradebook.locked(activity) as book:
        seen, was = book.activity.grading_rules, book.activity.lms_due
        Activity.objects.filter(pk=activity.pk).update(lms_due=launch.due)
        policy = seen.policy
        if (policy.deadline and policy.instant(policy.deadline)) != (was and was.timestamp()):
            return
        late = policy.late if policy.deadline else NO_PENALTY
        if not launch.due and (policy.extensions or late not in (None, NO_PENALTY)):
            return  # an instructor's rules need the deadline, so it stays
        rules = seen.with_policy(deadline=launch.due, late=late if launch.due else None)
        with suppress(events.Declined):  # such as where feedback waits for the deadline
            book.apply(events.RulesChanged(rules, seen, by="LMS", why=(Message("why.settings"),)))


def _note_link(activity: Activity, launch: Launch) -> None:
    """Stores the link's details if they changed. A write would wait for the activity's lock."""
    before = [getattr(activity, name) for name in LINK_FIELDS]
    if launch.line_item not in ("", activity.line_item):
        activity.line_item = launch.line_item
        activity.standings.try_again()
    activity.title, activity.link = launch.title, launch.link
    activity.reads_scores, activity.course_start = launch.reads_scores, launch.course_start
    if before != [getattr(activity, name) for name in LINK_FIELDS]:
        activity.save(update_fields=LINK_FIELDS)


def for_launch(course: Course, launch: Launch, resource: str, name: str) -> Activity:
    """The link's current activity, created or updated from the launch."""
    own = Activity.objects.select_related("course__platform").filter(retired_at=None)
    if not (activity := own.filter(course=course, resource=resource).first()):
        first = inheriting.for_new_link(course, launch, name) | {"chosen": launch.assignment}
        activity = own.get_or_create(course=course, resource=resource, defaults=first)[0]
    if activity.assignment_name not in offered() and not launch.assignment:
        return activity
    has_started_again = _has_started_again(activity, launch)
    _note_link(activity, launch)
    with suppress(services.Unavailable):  # the sender checks again before any score goes
        if has_started_again or has_lost_its_scores(activity):
            activity = after_reset(activity)
    is_chosen_anew = launch.assignment and activity.chosen not in (None, name)
    if is_chosen_anew and activity.assignment_name != name:
        activity = _replace_assignment(activity, name)
    if activity.chosen != launch.assignment:
        Activity.objects.filter(pk=activity.pk).update(chosen=launch.assignment)
    if launch.due != activity.lms_due and activity.assignment_name in offered():
        _follow_due_date(activity, launch)
    return current(activity)
