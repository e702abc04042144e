"""Flags the grades that need sending to the LMS."""

from collections.abc import Mapping
from datetime import timedelta

from django.utils import timezone

from autograder.model.grade import Grade
from autograder.web.models import Activity, Standing

WHILE_SENDING = timedelta(seconds=90)  # longer than the timeouts of one try


def payload(grade: Grade | None) -> object:
    """Everything in a grade that affects what the LMS is sent. None if it must not be sent."""
    if not grade or not grade.is_final:
        return None
    entered = grade.marks, grade.overrides, grade.accepted
    return grade.total, grade.out_of, grade.penalty, grade.attempt, entered


def flag_changed(changes: Mapping[int, tuple[Grade | None, Grade | None]]) -> None:
    """`changes` maps the primary key of each `Standing` to its old and new grade."""
    pairs = {pk: (payload(old), payload(new)) for pk, (old, new) in changes.items()}
    due = [pk for pk, (old, new) in pairs.items() if new and new != old]
    held = [pk for pk, (old, new) in pairs.items() if old and not new]
    Standing.objects.filter(pk__in=due).update(is_unsent=True, refusal="")
    Standing.objects.filter(pk__in=held).update(is_unsent=False, send_error="", refusal="")


def send_postponed(activity: Activity) -> None:
    """Makes postponed scores due now. Those that are being sent are left alone."""
    now = timezone.now()
    activity.standings.filter(send_at__gt=now + WHILE_SENDING).update(send_at=now)
