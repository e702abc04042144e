"""The extensions of a policy: whose they are, and the event that changes one."""

from dataclasses import dataclass
from datetime import datetime

from autograder.gradebook import deadlines, events
from autograder.gradebook.state import GradingRules
from autograder.model.message import Message
from autograder.web.models import Activity, Member
from autograder.web.roles import STUDENTS


@dataclass(frozen=True)
class Extension:
    who: str  # a student's id, Neptun code or e-mail
    until: datetime
    is_early: bool  # it ends before the deadline, and so has no effect
    students: list[Member]  # whom it matches


def of(activity: Activity, only: Member | None = None) -> list[Extension]:
    """The activity's extensions, or `only` one student's."""
    policy = activity.policy
    if not policy.extensions:
        return []
    everyone = Member.objects.filter(course=activity.course_id, role__in=STUDENTS)
    named: dict[str, list[Member]] = {}
    for member in [only] if only else everyone:
        for name in deadlines.identifiers(member.person(activity)):
            named.setdefault(name, []).append(member)
    early = deadlines.early_extensions(policy)
    found = [
        Extension(who, until, who in early, named.get(who.casefold(), []))
        for who, until in policy.extensions.items()
    ]
    return [one for one in found if one.students or not only]


def changed(
    rules: GradingRules, who: str, until: datetime | None, seen: datetime | None, by: str
) -> events.GradeEvent:
    """The event that sets an extension. An `until` of None removes it."""

    def with_extension(moment: datetime | None) -> GradingRules:
        given = {key: end for key, end in (rules.policy.extensions | {who: moment}).items() if end}
        return rules.with_policy(extensions=given)

    why = (Message("why.extension"),)
    return events.RulesChanged(with_extension(until), with_extension(seen), by=by, why=why)
