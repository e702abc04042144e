"""Sends each student's latest score to the LMS, and tries again until it arrives."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from autograder.web.lti import services
from autograder.web.models import Standing

WHILE_SENDING = timedelta(seconds=45)  # longer than the timeouts of one try
APART = timedelta(seconds=1.1)  # Moodle refuses a second score within the same second
LONGEST_WAIT = 600


def _due() -> QuerySet[Standing]:
    return Standing.objects.filter(is_unsent=True, send_at__lte=timezone.now())


def send_due() -> None:
    sendable = (
        _due().filter(activity__released_at__lte=timezone.now()).exclude(activity__line_item="")
    )
    for pk in list(sendable.order_by("send_at").values_list("pk", flat=True)[:100]):
        if _due().filter(pk=pk).update(send_at=timezone.now() + WHILE_SENDING):
            _send(Standing.objects.filter(pk=pk))


def _send(row: QuerySet[Standing]) -> None:
    standing = row.select_related("activity__course__platform", "member").first()
    if not standing or not standing.score or not (platform := standing.activity.course.platform):
        return
    try:
        services.post_score(
            platform, standing.activity.line_item, standing.member.subject, standing.score
        )
    except services.Unavailable as error:
        wait = timedelta(seconds=min(2 ** min(standing.send_failures + 1, 10), LONGEST_WAIT))
        failures = standing.send_failures + 1
        row.update(send_at=timezone.now() + wait, send_failures=failures, send_error=str(error))
        return
    with transaction.atomic():
        if now := row.select_for_update().first():
            is_newer = now.score not in (None, standing.score)
            row.update(
                is_unsent=is_newer,
                send_at=timezone.now() + APART,
                send_failures=0,
                send_error="",
                sent=standing.score["given"],
            )
