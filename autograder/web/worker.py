"""Grades what is due. A worker holds an attempt by a lease, so a killed one loses nothing."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.models import QuerySet
from django.utils import timezone

from autograder.grading.grader import Grader, secrets_of
from autograder.intake.files import File
from autograder.model.errors import GraderFault, UserError
from autograder.model.message import Message
from autograder.model.options import Options
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.program import WORKER
from autograder.sources import find
from autograder.web import gradebook, outbox, queue
from autograder.web.models import RESULT, Attempt, Secret, Ticket, Upload, offered

LEASE = timedelta(seconds=15)
AFTER_A_FAULT = timedelta(seconds=60)
SENDERS = 2

log = logging.getLogger(__name__)


def _due() -> QuerySet[Attempt]:
    return Attempt.objects.filter(due_at__lte=timezone.now())


class Worker:
    def __init__(self, graders: dict[tuple[str, bool], Grader]) -> None:
        self._graders = graders
        self._held: set[str] = set()
        self._names = {name for name, _ in graders}

    def _claimable(self) -> QuerySet[Attempt]:
        return _due().filter(standing__activity__assignment_name__in=self._names)

    def drain(self) -> None:
        close_old_connections()
        while pk := self._claimable().order_by("is_regrade", "pk").values_list("pk").first():
            lease = secrets.token_hex(8)
            if _due().filter(pk=pk[0]).update(worker=lease, due_at=timezone.now() + LEASE):
                self._held.add(lease)
                try:
                    self._grade(Attempt.objects.filter(pk=pk[0], worker=lease))
                finally:
                    self._held.discard(lease)

    def _grade(self, held: QuerySet[Attempt]) -> None:
        attempt = held.select_related("standing__activity", "standing__member").first()
        if not attempt:
            return
        activity, member = attempt.standing.activity, attempt.standing.member
        content = bytes(Upload.objects.get(attempt=attempt).content)
        grader = self._graders[activity.assignment_name, activity.policy.variants]
        file = File(attempt.file_name, len(content), lambda: content)
        result = grader.grade([file], (member.variant_code,))
        if result.fault:
            log.warning("attempt %s will be tried again: %s", attempt.pk, result.fault)
            held.update(worker="", fault=result.fault, due_at=timezone.now() + AFTER_A_FAULT)
            return
        column = "proposed" if attempt.is_regrade else "result"
        outcome = {column: RESULT.dump_json(result).decode()}
        with gradebook.locked(activity, member) as standing:
            # If the lease ran out and another worker took over, nothing is updated here.
            if held.update(worker="", fault="", due_at=None, **outcome) and not attempt.is_regrade:
                gradebook.settle(standing, Message("why.attempt", {"n": attempt.number}))

    def sweep(self) -> None:
        """Renew our leases, and wake the workers for work whose message or worker was lost."""
        if held := list(self._held):
            Attempt.objects.filter(worker__in=held).update(due_at=timezone.now() + LEASE)
        if self._claimable().exists() and queue.is_empty():
            queue.wake()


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
    os.nice(5)  # receipts come before grading
    options = Options(probe_secret=Secret.get("probe-seed", secrets.token_hex))
    hidden = [Path(settings.DATA), *(path for a in offered().values() for path in secrets_of(a))]
    with Launcher(hidden) as shared:
        graders: dict[tuple[str, bool], Grader] = {}
        for name in offered():
            try:
                for is_personal in (False, True):
                    own = find.load(name, is_personal=is_personal)
                    graders[name, is_personal] = Grader(own, options, launcher=shared)
            except (GraderFault, UserError) as error:  # its attempts wait until it is mended
                log.error("%s is not graded: %s", name, error)
        worker = Worker(graders)
        shared.start(WORKER, shared.new_folder()).close()  # returns once the fork server is warm
        queue.on_wake.append(worker.drain)
        _repeat(worker.sweep, 1)
        _repeat(_forget_expired, 600)
        for _ in range(SENDERS):
            _repeat(outbox.send_due, 0.25)
        print(f"A worker is ready, and grades {jobs} at a time.", flush=True)
        queue.consume(jobs)
