"""Flags the grades that the LMS is yet to be told."""

from collections.abc import Mapping
from datetime import timedelta

from django.utils import timezone

from autograder.model.grade import Grade
from autograder.web.models import Activity, Standing

WHILE_SENDING = timedelta(seconds=90)  # longer than the timeouts of one try


def news(grade: Grade | None) -> object:
    """All that the LMS is told of it. None for one that must not be sent."""
    if not grade or not grade.is_final:
        return None
    entered = grade.marks, grade.overrides, grade.accepted
    return grade.total, grade.out_of, grade.penalty, grade.attempt, entered


def note(changes: Mapping[int, tuple[Grade | None, Grade | None]]) -> None:
    """By standing: its grade before and after."""
    told = {pk: now for pk, (old, new) in changes.items() if news(old) != (now := news(new))}
    due, held = [pk for pk in told if told[pk]], [pk for pk in told if not told[pk]]
    Standing.objects.filter(pk__in=due).update(is_unsent=True, refusal="")
    Standing.objects.filter(pk__in=held).update(is_unsent=False, send_error="", refusal="")


def reconsider(activity: Activity) -> None:
    """Those that were put off. One that is on its way keeps its time."""
    now = timezone.now()
    activity.standings.filter(send_at__gt=now + WHILE_SENDING).update(send_at=now)
