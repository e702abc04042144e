"""Sends each student's final grade to the LMS, until it arrives or is refused for good.

The grade is read as it is sent, so an older one never overtakes a newer.
"""

from contextlib import suppress
from datetime import timedelta
from itertools import chain

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from autograder.gradebook import deadlines
from autograder.model.grade import Grade
from autograder.report.feedback import Feedback
from autograder.web import activities, outbox, results, roster
from autograder.web.lti import scores, services
from autograder.web.models import Standing, offered

APART = timedelta(seconds=1.1)  # Moodle refuses a second score within the same second
LONGEST_WAIT = 600
# Values of `refusal`.
ENTERED, NO_STUDENT, NO_COLUMN, OTHER = "entered", "no_student", "no_column", "other"


def _due() -> QuerySet[Standing]:
    return Standing.objects.filter(is_unsent=True, refusal="", send_at__lte=timezone.now())


def send_due() -> None:
    is_past = Q(activity__release="deadline", activity__released_at__lt=timezone.now())
    sendable = _due().filter(
        Q(activity__release="now") | is_past,
        activity__assignment_name__in=offered(),
        activity__retired_at=None,
        activity__proposal="",
    )
    ordered = sendable.exclude(activity__line_item="").order_by("send_at")
    for pk in list(ordered.values_list("pk", flat=True)[:100]):
        if _due().filter(pk=pk).update(send_at=timezone.now() + outbox.WHILE_SENDING):
            _try(Standing.objects.filter(pk=pk, activity__retired_at=None))


def _try(row: QuerySet[Standing]) -> None:
    standing = row.select_related("activity__course__platform", "member").first()
    if not standing or not (grade := standing.settled) or not grade.is_final:
        return
    rules, person = standing.activity.grading_rules, standing.member.person(standing.activity)
    if not deadlines.is_released(person, rules, now := timezone.now()):
        row.update(send_at=deadlines.own_release(person, rules) or now)
        return
    try:
        _send(Standing.objects.filter(pk=standing.pk), standing, grade)
    except services.Refused as refused:
        row.update(refusal=_cause(standing, refused), send_error=str(refused), send_at=now)
    except services.Unavailable as error:
        wait = timedelta(seconds=min(2 ** min(standing.send_failures + 1, 10), LONGEST_WAIT))
        failures = standing.send_failures + 1
        row.update(send_at=timezone.now() + wait, send_failures=failures, send_error=str(error))


def _cause(standing: Standing, refused: services.Refused) -> str:
    if refused.status in (404, 410):
        return NO_COLUMN
    if refused.status != 403 and standing.member.is_enrolled:
        with suppress(services.Unavailable):
            roster.follow(standing.activity.course)
            standing.member.refresh_from_db()
    return OTHER if standing.member.is_enrolled else NO_STUDENT


def _comment(standing: Standing, grade: Grade) -> str:
    activity, language = standing.activity, standing.member.language
    result = results.of_grade(activity, standing.member_id, grade)
    feedback = Feedback(activity.assignment(language), activity.feedback_words(language), result)
    return feedback.comment(grade, None)


def _send(row: QuerySet[Standing], standing: Standing, grade: Grade) -> None:
    activity, subject, share = standing.activity, standing.member.subject, grade.scaled(1)
    in_lms = services.results(activity, subject)
    if in_lms == {} and activities.has_lost_its_scores(activity):
        activities.after_reset(activity)
        row.update(send_at=timezone.now())  # in case the retired activity is brought back
        return
    shown = (in_lms or {}).get(subject)
    of_link = Standing.objects.filter(
        activity__in=activities.of_link(activity), member=standing.member
    )
    own = [share, *chain.from_iterable(of_link.values_list("offered", flat=True))]
    is_foreign = shown is not None and not shown.is_one_of(own)
    if shown and is_foreign and shown.score not in (None, standing.replaceable):
        row.update(refusal=ENTERED, entered=shown.score, send_error="", send_at=timezone.now())
        return
    row.update(offered=list(dict.fromkeys(own)))  # record first: the reply may be lost
    may_look_late = scores.post(
        standing, grade, _comment(standing, grade), hides_grade=in_lms is None
    )
    row.update(may_look_late=may_look_late)
    # Moodle accepts a score, but keeps showing a grade that a teacher typed over it.
    shown = (services.results(activity, subject) or {}).get(subject) if is_foreign else None
    if shown and not shown.is_one_of([share]):
        stays = {"refusal": ENTERED, "entered": shown.score, "replaceable": None}
        row.update(send_at=timezone.now() + APART, **stays)
        return
    with transaction.atomic():
        if current := row.select_for_update().first():
            row.update(
                is_unsent=outbox.payload(current.settled) not in (None, outbox.payload(grade)),
                send_at=timezone.now() + APART,
                send_failures=0,
                send_error="",
                sent=grade.total,
                offered=[share],
                entered=None,
                replaceable=None,
            )
