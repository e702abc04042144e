"""Grades queued attempts. The database is the queue, and a killed worker's lease soon expires."""

import logging
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.models import QuerySet
from django.utils import timezone

from autograder.gradebook import counting, events
from autograder.gradebook.state import GradedAttempt
from autograder.grading.grader import Grader, secrets_of
from autograder.intake.files import File
from autograder.model.errors import GraderFault, UserError
from autograder.model.message import Message
from autograder.model.options import Options
from autograder.model.result import Result
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.program import WORKER
from autograder.sources import find
from autograder.web import gradebook, results, sender, uploads
from autograder.web.models import RESULT, Attempt, Member, Secret, Ticket, Upload, offered

LEASE = timedelta(seconds=15)
AFTER_A_FAULT = timedelta(seconds=60)
SENDERS = 2
POLL = 0.05  # seconds

log = logging.getLogger(__name__)


def _due() -> QuerySet[Attempt]:
    return Attempt.objects.filter(due_at__lte=timezone.now())


class QueueWorker:
    def __init__(self, graders: dict[tuple[str, bool], Grader]) -> None:
        self._graders = graders
        self._held: set[str] = set()
        self._names = {name for name, _ in graders}
        self._polling = threading.Lock()
        self.is_stopping = False

    def _claim(self) -> str:
        """Leases the next attempt, or returns "". The conditional update decides between racing
        workers.
        """
        due = _due().filter(standing__activity__assignment_name__in=self._names)
        while found := due.order_by("is_regrade", "pk").values_list("pk").first():
            lease = secrets.token_hex(8)
            if _due().filter(pk=found[0]).update(worker=lease, due_at=timezone.now() + LEASE):
                return lease
        return ""

    def grade_next(self) -> None:
        with self._polling:  # only one idle thread polls the database
            while not self.is_stopping and not (lease := self._claim()):
                time.sleep(POLL)
            if self.is_stopping:
                return
            self._held.add(lease)
        try:
            self._grade(Attempt.objects.filter(due_at__isnull=False, worker=lease))
        finally:
            self._held.discard(lease)

    def _grade(self, held: QuerySet[Attempt]) -> None:
        if attempt := held.select_related("standing__activity", "standing__member").first():
            activity, member = attempt.standing.activity, attempt.standing.member
            content = bytes(Upload.objects.get(attempt=attempt).content)
            grader = self._graders[activity.assignment_name, activity.policy.variants]
            file = File(attempt.file_name, len(content), lambda: content)
            store_result(held, attempt, grader.grade([file], (member.variant_code,)))

    def renew_leases(self) -> None:
        if held := list(self._held):
            own = Attempt.objects.filter(due_at__isnull=False, worker__in=held)
            own.update(due_at=timezone.now() + LEASE)

    def stop(self) -> None:
        """Takes no more attempts, and waits for the leased ones to finish."""
        self.is_stopping = True
        while self._held:
            time.sleep(POLL)


def store_result(held: QuerySet[Attempt], attempt: Attempt, result: Result) -> None:
    """`held` is empty if the lease has run out, and another worker has taken over."""
    if result.fault:
        log.warning("attempt %s will be tried again: %s", attempt.pk, result.fault)
        held.update(worker="", fault=result.fault, due_at=timezone.now() + AFTER_A_FAULT)
        return
    outcome = {"proposed" if attempt.is_regrade else "result": RESULT.dump_json(result).decode()}
    with gradebook.locked(attempt.standing.activity) as book:
        if held.update(worker="", fault="", due_at=None, **outcome) and not attempt.is_regrade:
            member = Member.objects.get(pk=attempt.standing.member_id)
            enrolment = member.enrolment(book.activity)
            graded = GradedAttempt.of(attempt.number, attempt.submitted_at, result)
            why = (Message("why.attempt", {"n": attempt.number}),)
            book.apply(events.Attempted(member.subject, enrolment, graded, by=member.name, why=why))
            if counting.why_set_aside(graded, enrolment):
                uploads.put_back_replaced(book, member)
    results.digest(attempt.standing.activity)  # so that the first report is quick too


def _forget_expired() -> None:
    Ticket.objects.filter(expires__lt=timezone.now()).delete()
    Session.objects.filter(expire_date__lt=timezone.now()).delete()


def _repeat(action: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        while True:
            try:
                close_old_connections()
                action()
            except Exception:  # the database may come back
                log.exception("%s failed", action.__name__)
                time.sleep(5)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()


def run(jobs: int) -> None:
    os.nice(5)  # uploads take priority over grading
    options = Options(probe_secret=Secret.get("probe-seed", secrets.token_hex))
    hidden = [Path(settings.DATA), *(path for a in offered().values() for path in secrets_of(a))]
    with Launcher(hidden) as shared:
        graders: dict[tuple[str, bool], Grader] = {}
        for name in offered():
            try:
                for is_personal in (False, True):
                    own = find.load(name, is_personal=is_personal)
                    graders[name, is_personal] = Grader(own, options, launcher=shared)
            except (GraderFault, UserError) as error:  # its attempts wait until it is fixed
                log.error("%s is not graded: %s", name, error)
        worker = QueueWorker(graders)
        shared.start(WORKER, shared.new_folder()).close()  # returns once the fork server is warm
        _repeat(worker.renew_leases, 1)
        _repeat(_forget_expired, 600)
        for _ in range(SENDERS):
            _repeat(sender.send_due, 0.25)
        for _ in range(jobs):
            _repeat(worker.grade_next, 0.001)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"A worker is ready, and grades {jobs} at a time.", flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
        worker.stop()
