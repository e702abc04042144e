"""Takes in a student's file: the limits, the deadline, and a receipt once it is stored."""

import hashlib
import time
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from autograder.gradebook import counting
from autograder.intake import submission
from autograder.intake.files import File, normal
from autograder.intake.refusal import Refusal
from autograder.model.message import Message
from autograder.web import gradebook
from autograder.web.models import Activity, Attempt, Member, Standing, Upload

PER_MINUTE = 6


class Rejected(Exception):
    """An upload that is turned away. It uses up no attempt."""

    def __init__(self, status: int, message: Message) -> None:
        self.status, self.message = status, message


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
    return store(activity, member, name, content, now)


def put_back_replaced(book: gradebook.GradebookTables, member: Member) -> None:
    """Queues a replaced attempt again, if its replacement turned out to use no attempt."""
    own = Attempt.objects.filter(standing__activity=book.activity, standing__member=member)
    if replaced := own.filter(result="", due_at=None).last():
        waiting = gradebook.waiting(book.activity).filter(standing__member=member).count()
        if counting.attempts_left(book.ledger_of(member), book.activity.grading_rules, waiting):
            own.filter(pk=replaced.pk).update(due_at=timezone.now())


def store(activity: Activity, member: Member, name: str, content: bytes, now: datetime) -> Attempt:
    """Queues an attempt. With none left, it may still replace one that the grader failed on."""
    digest = hashlib.sha256(content).hexdigest()
    with gradebook.locked(activity) as book:
        own = Attempt.objects.filter(standing__activity=activity, standing__member=member)
        last = own.only("number", "digest", "submitted_at").last()
        if last and last.digest == digest:  # a double click, or a retry after a lost receipt
            return last
        ledger, rules = book.ledger_of(member), book.activity.grading_rules
        waiting = list(gradebook.waiting(activity).filter(standing__member=member))
        faulted = [attempt.pk for attempt in waiting if attempt.fault][-1:]
        if reason := counting.why_barred(ledger, rules, len(waiting) - len(faulted), now):
            raise Rejected(403, Message(f"web.{reason}"))
        if not counting.attempts_left(ledger, rules, len(waiting)):
            own.filter(pk__in=faulted).update(due_at=None, worker="")
        attempt = Attempt.objects.create(
            standing=Standing.objects.get_or_create(activity=activity, member=member)[0],
            number=last.number + 1 if last else 1,
            submitted_at=now,
            file_name=name,
            digest=digest,
        )
        Upload.objects.create(attempt=attempt, content=content)
    return attempt
