"""Posts a grade as an LTI score, so that Vidra and Canvas never both deduct for lateness."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from autograder.model.grade import Grade
from autograder.web.lti import services
from autograder.web.models import Standing

CANVAS = "https://canvas.instructure.com/lti/submission"


def _hand_in(standing: Standing, grade: Grade) -> tuple[datetime | None, bool]:
    """The submission time to give Canvas, if any, and whether Canvas may find it late.

    Canvas applies its own late policy only to a submission that it is told to record.
    """
    activity, at = standing.activity, grade.person.submitted_at
    policy, due = activity.policy, grade.person.due_at or activity.lms_due
    if not at or (due and at <= due):
        return at, False
    if not policy.deadline or (policy.late and not policy.late.percent_per_day):
        return at, True  # Vidra deducts nothing, so Canvas may
    if standing.may_look_late:  # Canvas got a late time before Vidra had a penalty: undo that
        deadline = datetime.fromtimestamp(policy.instant(policy.deadline), UTC)
        return min(at, deadline, due or deadline), False
    return None, False


def post(standing: Standing, grade: Grade, comment: str, *, hides_grade: bool) -> bool:
    """Returns whether the LMS may now find the work late. `hides_grade` if it cannot be read."""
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
            # When true, Canvas keeps any grade that it has, even an earlier one from Vidra.
            CANVAS: {
                "new_submission": is_new,
                "prioritize_non_tool_grade": hides_grade and not standing.offered,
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
