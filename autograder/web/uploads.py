"""Takes in a student's file: the limits, the deadline, and a receipt once it is stored."""

import hashlib
import time
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from autograder.classroom import grades
from autograder.intake import submission
from autograder.intake.files import File, normal
from autograder.intake.refusal import Refusal
from autograder.model.message import Message
from autograder.web import gradebook, queue
from autograder.web.models import Activity, Attempt, Member, Upload

PER_MINUTE = 6


class Rejected(Exception):
    """No attempt is used up."""

    def __init__(self, status: int, message: Message) -> None:
        self.status, self.message = status, message


def deadline(activity: Activity, member: Member) -> datetime | None:
    return grades.own_deadline(member.person(), activity.policy)


def is_closed(activity: Activity, member: Member, now: datetime) -> bool:
    """Work is taken after the deadline only if the course has a late penalty."""
    policy, due = activity.policy, deadline(activity, member)
    return due is not None and not policy.late and now.timestamp() > policy.instant(due)


def _throttle(member: Member) -> None:
    with transaction.atomic():
        row = Member.objects.select_for_update().get(pk=member.pk)
        recent = [moment for moment in row.recent_uploads if moment > time.time() - 60]
        if len(recent) >= PER_MINUTE:
            raise Rejected(429, Message("web.too_often"))
        row.recent_uploads = [*recent, time.time()]
        row.save(update_fields=["recent_uploads"])


def accept(activity: Activity, member: Member, name: str, content: bytes) -> Attempt:
    now, name = timezone.now(), normal(name).replace("\0", "")
    _throttle(member)
    try:
        submission.read([File(name, len(content), lambda: content)], activity.assignment())
    except Refusal as refused:
        raise Rejected(422, refused.message) from refused

    digest = hashlib.sha256(content).hexdigest()
    with gradebook.locked(activity, member) as standing:
        earlier = list(standing.attempts.defer("proposed"))
        last = earlier[-1] if earlier else None
        if last and last.digest == digest:  # a double click, or a retry after a lost receipt
            return last
        if is_closed(activity, member, now):
            raise Rejected(403, Message("web.closed"))
        number = last.number + 1 if last else 1
        if sum(attempt.is_used for attempt in earlier) >= activity.attempts:
            raise Rejected(403, Message("web.no_attempts"))
        attempt = Attempt.objects.create(
            standing=standing, number=number, submitted_at=now, file_name=name, digest=digest
        )
        Upload.objects.create(attempt=attempt, content=content)
        transaction.on_commit(queue.wake, robust=True)  # if this fails, a worker's sweep finds it
    return attempt
