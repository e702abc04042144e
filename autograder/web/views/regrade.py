"""Grades every attempt again, and shows what would change before anything does."""

from collections.abc import Iterator

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from autograder.classroom import changes
from autograder.model.message import Message
from autograder.web import attempts, gradebook, queue
from autograder.web.models import Activity, Attempt, Member, Standing
from autograder.web.views.common import Visit, page_for

CLEARED = {"proposed": "", "is_regrade": False, "due_at": None, "worker": ""}


def _differing(activity: Activity, chosen: QuerySet[Attempt]) -> QuerySet[Standing]:
    return activity.standings.filter(pk__in=chosen.exclude(proposed=F("result")).values("standing"))


def _moves(
    visit: Visit, chosen: QuerySet[Attempt]
) -> Iterator[tuple[Member, float | None, float | None, str]]:
    for standing in gradebook.with_attempts(_differing(visit.activity, chosen)).iterator(500):
        old, new = standing.settled, attempts.derive(standing, proposed=True)[0]
        if old and (why := changes.in_words(changes.reasons(old, new), visit.words)):
            yield standing.member, old.total, new.total, why


def _apply(visit: Visit, chosen: QuerySet[Attempt]) -> int:
    """All of it, or after a crash none. Tells how many grades moved."""
    with gradebook.locked_class(visit.activity) as activity:
        affected = list(_differing(activity, chosen).values_list("pk", flat=True))
        chosen.exclude(proposed="").update(result=F("proposed"), **CLEARED)
        standings = gradebook.lock_all(activity.standings.filter(pk__in=affected))
        return sum(
            gradebook.settle(s, Message("why.regrade"), visit.member.name) for s in standings
        )


@page_for("instructor", "GET", "POST")
def regrade(visit: Visit) -> HttpResponse:
    graded = Attempt.objects.filter(standing__activity=visit.activity).exclude(result="")
    chosen = graded.filter(is_regrade=True)
    waiting = chosen.filter(proposed="").count()
    match visit.typed("action"):
        case "start":
            graded.update(**CLEARED | {"is_regrade": True, "due_at": timezone.now()})
            queue.wake()
        case "discard":
            chosen.update(**CLEARED)
        case "apply" if not waiting:
            return visit.redirect(f"?done=saved&moved={_apply(visit, chosen)}")
        case "":
            moves = [] if waiting else list(_moves(visit, chosen))
            return visit.page("regrade", count=chosen.count(), waiting=waiting, moves=moves)
    return visit.redirect("regrade")
