"""A student's own deadline, how late their work is, and when their feedback comes."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime

from autograder.gradebook.state import GradingRules
from autograder.model.grade import Person
from autograder.model.policy import Policy

DAY = 24 * 3600


def identifiers(person: Person) -> set[str]:
    return {text.casefold() for text in (person.id, person.code, person.email) if text}


def stray_extensions(people: Iterable[Person], policy: Policy) -> list[str]:
    known = {name for person in people for name in identifiers(person)}
    return [who for who in policy.extensions if who.casefold() not in known]


def early_extensions(policy: Policy) -> list[str]:
    """The extensions that end before the deadline, and so have no effect."""
    due = policy.instant(policy.deadline) if policy.deadline else 0
    return [who for who, until in policy.extensions.items() if policy.instant(until) < due]


def own_deadline(person: Person, policy: Policy) -> datetime | None:
    """The latest of the deadline and the student's extensions in the policy and in the LMS."""
    if not policy.deadline:
        return None
    own = identifiers(person)
    granted = [until for who, until in policy.extensions.items() if who.casefold() in own]
    return max(filter(None, (policy.deadline, *granted, person.due_at)), key=policy.instant)


def is_closed(person: Person, policy: Policy, now: datetime) -> bool:
    """Work is taken after the deadline only if the course has a late penalty."""
    due = own_deadline(person, policy)
    return due is not None and not policy.late and now.timestamp() > policy.instant(due)


def days_late(person: Person, policy: Policy) -> int | None:
    """Days begun since the deadline. None for work that is late by an unknown time."""
    if not policy.late or not (deadline := own_deadline(person, policy)):
        return 0
    if not person.submitted_at:
        return None if person.is_late else 0
    overdue = policy.instant(person.submitted_at) - policy.instant(deadline)
    return math.ceil(overdue / DAY) if overdue > 60 * policy.late.grace_minutes else 0


def _with_grace(deadline: datetime, policy: Policy) -> datetime:
    grace = 60 * policy.late.grace_minutes if policy.late else 0
    return datetime.fromtimestamp(policy.instant(deadline) + grace, UTC)


def class_release(new: GradingRules, old: GradingRules, now: datetime) -> datetime | None:
    """When the class gets its feedback: after the last extension, so it helps nobody still working.

    Once feedback is out, a new extension delays it only for that student.
    """
    policy = new.policy
    if new.release != "deadline" or not policy.deadline:
        return None
    is_out = old.release == "deadline" and old.released_at and old.released_at < now
    if is_out and old.policy.deadline == policy.deadline:
        return old.released_at
    return max(_with_grace(due, policy) for due in (policy.deadline, *policy.extensions.values()))


def own_release(person: Person, rules: GradingRules) -> datetime | None:
    """When this student's feedback and score are released. None unless tied to the deadline."""
    due = own_deadline(person, rules.policy)
    if rules.release != "deadline" or not due or not rules.released_at:
        return None
    return max(rules.released_at, _with_grace(due, rules.policy))


def is_released(person: Person, rules: GradingRules, now: datetime) -> bool:
    return rules.release == "now" or now > (own_release(person, rules) or now)
