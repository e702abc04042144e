"""The staff's list of the class."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from django.http import HttpResponse

from autograder.gradebook import deadlines
from autograder.model.grade import MISSING, Grade, Hold
from autograder.web import activities, extensions, gradebook
from autograder.web.models import Activity, Member, Standing
from autograder.web.roles import EVERYONE
from autograder.web.views import student
from autograder.web.views.common import Visit, page_for

FILTERS = "unmarked", "held", "late", "missing", "unsent", "extended", "overridden"


@dataclass(frozen=True)
class ClassRow:
    member: Member
    standing: Standing | None
    grade: Grade
    tags: list[str]  # the filters that show it

    @staticmethod
    def of(activity: Activity, member: Member, standing: Standing | None, grade: Grade) -> ClassRow:
        policy, is_sent = activity.policy, grade.is_final and standing and not standing.is_unsent
        fits = {
            "unmarked": Hold.UNMARKED in grade.holds or Hold.ANSWER_CHANGED in grade.holds,
            "held": grade.holds,
            "late": grade.days_late,
            "missing": grade.status == MISSING,
            "unsent": activity.line_item and grade.total is not None and not is_sent,
            "extended": deadlines.own_deadline(grade.person, policy) != policy.deadline,
            "overridden": grade.overrides,
        }
        return ClassRow(member, standing, grade, [tag for tag in FILTERS if fits[tag]])


@page_for(EVERYONE)
def home(visit: Visit) -> HttpResponse:
    return class_page(visit) if visit.member.is_staff else student.overview(visit)


def class_page(visit: Visit, status: int = 200, roster_error: str = "") -> HttpResponse:
    activity, waiting = visit.activity, gradebook.waiting(visit.activity)
    rows = [ClassRow.of(activity, *listed) for listed in gradebook.class_list(activity)]
    counts = Counter(tag for row in rows for tag in row.tags)
    earlier = activities.of_link(activity).filter(standings__isnull=False).exclude(retired_at=None)
    return visit.page(
        "class",
        status,
        say=cache(visit.words.text),  # the rows repeat the same few messages
        rows=rows,
        counts={tag: counts[tag] for tag in FILTERS},
        waiting=waiting.count(),
        faults=waiting.exclude(fault="").values_list("standing__member__name", "fault")[:20],
        stray=[one.who for one in extensions.of(activity) if not one.students],
        retired=earlier.exclude(pk=activity.pk).distinct().order_by("-retired_at"),
        roster_error=roster_error,
    )
