"""What the service stores."""

import hashlib
import logging
import secrets
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any

from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from autograder.gradebook.state import Enrolment, GradingRules
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.grade import Grade, Person
from autograder.model.message import Catalogue, Unworded
from autograder.model.policy import Policy
from autograder.model.result import Result
from autograder.model.variant import tidy
from autograder.report import catalogues
from autograder.sources import find
from autograder.web.roles import STAFF, CourseRole

RESULT, GRADE = TypeAdapter(Result), TypeAdapter(Grade)


class Secret(models.Model):
    """Kept in the database, so that every worker has the same."""

    name = models.TextField(primary_key=True)
    value = models.TextField()

    @classmethod
    def get(cls, name: str, make: Callable[[], str]) -> str:
        return cls.objects.get_or_create(name=name, defaults={"value": make})[0].value


class Ticket(models.Model):
    """Something that works once: a login's state and nonce, a sign-in link, an invitation."""

    digest = models.TextField(primary_key=True)
    data = models.JSONField()
    expires = models.DateTimeField(db_index=True)

    @staticmethod
    def _digest(purpose: str, token: str) -> str:
        return hashlib.sha256(f"{purpose} {token}".encode()).hexdigest()

    @classmethod
    def issue(cls, purpose: str, life: timedelta, **data: Any) -> str:
        token = secrets.token_urlsafe(24)
        digest, expires = cls._digest(purpose, token), timezone.now() + life
        cls.objects.create(digest=digest, data=data, expires=expires)
        return token

    @classmethod
    def redeem(cls, purpose: str, token: str) -> Ticket | None:
        valid = cls.objects.filter(digest=cls._digest(purpose, token), expires__gt=timezone.now())
        ticket = valid.first()
        return ticket if ticket and valid.delete()[0] else None


class Platform(models.Model):
    issuer = models.TextField()
    client_id = models.TextField()
    auth_url = models.TextField()
    token_url = models.TextField()
    jwks_url = models.TextField()
    deployments = models.JSONField(default=list)  # empty: any that the platform signs for

    class Meta:
        unique_together = ("issuer", "client_id")


class Course(models.Model):
    platform = models.ForeignKey(Platform, models.CASCADE, null=True)  # none: the trial course
    deployment = models.TextField()
    context = models.TextField()
    title = models.TextField()
    members_url = models.TextField(default="")

    class Meta:
        unique_together = ("platform", "deployment", "context")


class Member(models.Model):
    course = models.ForeignKey(Course, models.CASCADE)
    subject = models.TextField()
    name = models.TextField()
    email = models.TextField(default="")
    code = models.TextField(default="")
    role = models.TextField(default=CourseRole.LEARNER.value)
    is_enrolled = models.BooleanField(default=True)
    due_dates = models.JSONField(default=dict)  # personal due dates from the LMS, by activity
    language = models.TextField(default="hu")
    recent_uploads = models.JSONField(default=list)  # times, for the rate limit

    class Meta:
        unique_together = ("course", "subject")

    @property
    def variant_code(self) -> str:
        return tidy(self.code) or f"U{self.pk:05}"

    @property
    def is_staff(self) -> bool:
        return self.role in STAFF

    @property
    def is_instructor(self) -> bool:
        return self.role == CourseRole.INSTRUCTOR

    def person(self, activity: Activity) -> Person:
        due = self.due_dates.get(str(activity.pk))
        due_at = datetime.fromisoformat(due) if due else None
        return Person(self.subject, self.name, self.code, self.email, due_at=due_at)

    def enrolment(self, activity: Activity) -> Enrolment:
        return Enrolment(self.person(activity), (self.variant_code,))


@cache
def _load(name: str, language: str, is_personal: bool) -> Assignment:
    """Cached for the life of the process, as the workers' tests are."""
    own = language if language in find.languages(name) else None
    return find.load(name, own, is_personal=is_personal)


@cache
def offered() -> dict[str, Assignment]:
    """The assignments that load without error. A broken one is logged and skipped."""
    found = {}
    for name in find.available():
        try:
            found[name] = _load(name, "hu", False)
            _words(name, "hu").text("title")
        except (OSError, UserError, Unworded) as error:
            found.pop(name, None)
            logging.getLogger(__name__).error("%s is not offered: %s", name, error)
    return found


@cache
def _words(name: str, language: str) -> Catalogue:
    return catalogues.load(_load(name, language, False))


class Activity(models.Model):
    """One assignment in one course."""

    course = models.ForeignKey(Course, models.CASCADE)
    resource = models.TextField()
    assignment_name = models.TextField()
    line_item = models.TextField(default="")
    rules = models.JSONField(default=dict)  # the course policy
    attempts = models.PositiveIntegerField(default=3)
    counts = models.TextField(default="best")  # or "last"
    choices = models.TextField(default="first")  # or "any": which answer to a choice counts
    release = models.TextField(default="now")  # or "deadline", "never"
    released_at = models.DateTimeField(null=True, default=timezone.now)  # follows from `release`
    rubrics = models.JSONField(default=dict)
    proposal = models.TextField(default="")  # unconfirmed rules; no score is sent meanwhile
    # From the link's last launch. Null if there has been none since migration 0005.
    reads_scores = models.BooleanField(default=False)
    title = models.TextField(null=True)
    link = models.TextField(default="")  # an id of ours, which the LMS copies with the link
    chosen = models.TextField(null=True)  # the assignment that the link names
    course_start = models.DateTimeField(null=True)
    lms_due = models.DateTimeField(null=True)
    # Set when a new term or another assignment replaces this activity.
    retired_at = models.DateTimeField(null=True)
    retired_for = models.TextField(default="")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("course", "resource"),
                condition=models.Q(retired_at=None),
                name="one_current_activity",
            ),
        )

    @property
    def proposed_rules(self) -> GradingRules | None:
        return GradingRules.model_validate_json(self.proposal) if self.proposal else None

    @cached_property
    def policy(self) -> Policy:
        policy, own = Policy.model_validate(self.rules), offered().get(self.assignment_name)
        return own.with_own_marking(policy) if own else policy

    @cached_property
    def grading_rules(self) -> GradingRules:
        names = "policy", "attempts", "counts", "choices", "release", "released_at", "rubrics"
        fields = {name: getattr(self, name) for name in names}
        return GradingRules(assignment=self.assignment_name, **fields)

    def assignment(self, language: str = "hu") -> Assignment:
        """The assignment in this language, or in its own if it lacks this one."""
        return _load(self.assignment_name, language, self.policy.variants)

    def feedback_words(self, language: str) -> Catalogue:
        """The messages in the assignment's language, which may differ from that of the pages."""
        return _words(self.assignment_name, language)


def columns_of(rules: GradingRules) -> dict[str, Any]:
    plain = rules.model_dump(mode="json", exclude_none=True)
    same = {name: plain[name] for name in ("attempts", "counts", "choices", "release", "rubrics")}
    renamed = {"assignment_name": rules.assignment, "rules": plain["policy"]}
    return same | renamed | {"released_at": rules.released_at}


class Standings(models.QuerySet["Standing"]):
    def try_again(self) -> None:
        """Queues again the scores that failed to send or were refused."""
        failed = self.filter(models.Q(send_failures__gt=0) | ~models.Q(refusal=""), is_unsent=True)
        failed.update(refusal="", send_at=timezone.now())

    def send_again(self) -> None:
        """Queues all final grades again. An LMS may lose scores, such as when a student leaves."""
        final = [one.pk for one in self if one.settled and one.settled.is_final]
        self.filter(pk__in=final).update(is_unsent=True)
        self.try_again()


class Standing(models.Model):
    """One student in one activity: their marks, their grade, and the state of sending it."""

    activity = models.ForeignKey(Activity, models.CASCADE, related_name="standings")
    member = models.ForeignKey(Member, models.CASCADE)
    given = models.JSONField(default=dict)  # by exercise: the mark of every answer that has one
    overrides = models.JSONField(default=dict)
    accepted = models.JSONField(default=list)
    # Derived, and kept so that class pages need not derive them again.
    grade = models.JSONField(null=True)
    counted = models.PositiveIntegerField(null=True)  # the number of the attempt that counts
    sent = models.FloatField(null=True)  # the last total that the LMS took
    is_unsent = models.BooleanField(default=False, db_index=True)
    send_at = models.DateTimeField(default=timezone.now)
    send_failures = models.PositiveIntegerField(default=0)
    send_error = models.TextField(default="")
    refusal = models.TextField(default="")  # why sending is not retried
    offered = models.JSONField(default=list)  # scores that may have reached the LMS, as shares
    may_look_late = models.BooleanField(default=False)  # the LMS was given a late hand-in time
    entered = models.FloatField(null=True)  # a grade that a teacher typed in the LMS, on its scale
    replaceable = models.FloatField(null=True)  # a typed grade that Vidra may overwrite

    objects = Standings.as_manager()

    class Meta:
        unique_together = ("activity", "member")

    @property
    def settled(self) -> Grade | None:
        return GRADE.validate_python(self.grade) if self.grade else None


class Attempts(models.QuerySet["Attempt"]):
    def update(self, **columns: Any) -> int:
        if "result" in columns:
            Digest.objects.filter(attempt__in=self).delete()
        return super().update(**columns)


class Attempt(models.Model):
    standing = models.ForeignKey(Standing, models.CASCADE, related_name="attempts")
    number = models.PositiveIntegerField()
    receipt = models.UUIDField(default=uuid.uuid4)
    submitted_at = models.DateTimeField(default=timezone.now)
    file_name = models.TextField()
    digest = models.TextField()
    result = models.TextField(default="")
    proposed = models.TextField(default="")  # a regrade that is not applied yet
    summary = models.TextField(default="")  # what the gradebook needs of the result
    # These rows are the queue. No result and no `due_at` means that a later attempt replaced it.
    due_at = models.DateTimeField(null=True, db_index=True, default=timezone.now)
    worker = models.TextField(default="")  # the id of the lease, which lasts until `due_at`
    is_regrade = models.BooleanField(default=False)
    fault = models.TextField(default="")

    objects = Attempts.as_manager()

    class Meta:
        unique_together = ("standing", "number")
        ordering = ("number",)


class Digest(models.Model):
    """What the class's pages need of a result. It is derived, so any row may be deleted."""

    attempt = models.OneToOneField(
        Attempt, models.CASCADE, primary_key=True, related_name="derived"
    )
    outline = models.TextField()  # the result, cut down to what the report shows
    fingerprint = models.BinaryField()


class Upload(models.Model):
    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True)
    content = models.BinaryField()


class Change(models.Model):
    standing = models.ForeignKey(Standing, models.CASCADE, related_name="changes")
    at = models.DateTimeField(default=timezone.now)
    before = models.FloatField(null=True)
    after = models.FloatField(null=True)
    why = models.JSONField()
    by = models.TextField()

    class Meta:
        ordering = ("pk",)


class MarkingClaim(models.Model):
    """The answer that a marker has reserved."""

    activity = models.ForeignKey(Activity, models.CASCADE)
    exercise = models.TextField()
    member = models.ForeignKey(Member, models.CASCADE)
    answer = models.TextField()  # an `Answer.key`
    until = models.DateTimeField()
