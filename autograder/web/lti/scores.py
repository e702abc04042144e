"""A grade as an LTI score, such that lateness is deducted once."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from autograder.model.grade import Grade
from autograder.web.lti import services
from autograder.web.models import Standing

CANVAS = "https://canvas.instructure.com/lti/submission"


def _hand_in(standing: Standing, grade: Grade) -> tuple[datetime | None, bool]:
    """The time at which Canvas is to record a submission, and whether it may find that late.

    It deducts by its own late policy for any that it records, and for nothing else.
    """
    activity, at = standing.activity, grade.person.submitted_at
    policy, due = activity.policy, grade.person.due_at or activity.lms_due
    if not at or (due and at <= due):
        return at, False
    if not policy.deadline or (policy.late and not policy.late.percent_per_day):
        return at, True  # Vidra has no say in lateness
    if standing.may_look_late:  # it was told before Vidra had a say, and this takes that back
        deadline = datetime.fromtimestamp(policy.instant(policy.deadline), UTC)
        return min(at, deadline, due or deadline), False
    return None, False


def post(standing: Standing, grade: Grade, comment: str, *, is_blind: bool) -> bool:
    """Returns whether the LMS may now find the work late. `is_blind` if it hides its grade."""
    recorded, may_look_late = _hand_in(standing, grade)

    def score(is_new: bool) -> dict[str, Any]:
        at = recorded or grade.person.submitted_at
        return {
            "userId": standing.member.subject,
            "scoreGiven": grade.total,
            "scoreMaximum": grade.out_of,
            "comment": comment,
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",  # any other erases the grade in Moodle
            "timestamp": timezone.now().isoformat(timespec="milliseconds"),
            # With this priority Canvas keeps any grade that it has, an earlier one of ours too.
            CANVAS: {
                "new_submission": is_new,
                "prioritize_non_tool_grade": is_blind and not standing.offered,
            },
        } | ({"submission": {"submittedAt": at.isoformat(timespec="milliseconds")}} if at else {})

    try:
        services.post_score(standing.activity, score(bool(recorded)))
    except services.Refused as refusal:
        if not recorded or refusal.status != 422:
            raise
        services.post_score(standing.activity, score(False))  # Canvas's attempts are used up
        return standing.may_look_late
    return may_look_late
