"""Grades every attempt again, and shows what would change before anything does."""

from django.db.models import F
from django.http import HttpResponse
from django.utils import timezone

from autograder.classroom import changes
from autograder.web import gradebook, queue
from autograder.web.models import Attempt, Member, Standing
from autograder.web.views.common import Visit, page_for

CLEARED = {"proposed": "", "is_regrade": False, "due_at": None, "worker": ""}


@page_for("instructor", "GET", "POST")
def regrade(visit: Visit) -> HttpResponse:
    attempts = Attempt.objects.filter(standing__activity=visit.activity)
    chosen = attempts.filter(is_regrade=True)
    waiting = chosen.filter(proposed="").count()
    action = visit.request.POST.get("action")
    if action == "start":
        attempts.exclude(result="").update(
            **CLEARED | {"is_regrade": True, "due_at": timezone.now()}
        )
        queue.wake()
    elif action == "discard":
        chosen.update(**CLEARED)
    elif action == "apply" and not waiting:
        for member in Member.objects.filter(pk__in=chosen.values("standing__member")):
            with gradebook.locked(visit.activity, member) as standing:
                standing.attempts.exclude(proposed="").update(result=F("proposed"), **CLEARED)
                gradebook.settle(standing, "regrade", visit.member.name)
    if action:
        return visit.redirect("regrade")

    moves = []
    differing = chosen.exclude(proposed=F("result")).values("standing")
    for standing in (
        Standing.objects.filter(pk__in=differing).select_related("member") if not waiting else ()
    ):
        standing.activity = visit.activity
        old, new = (
            gradebook.stored(standing),
            gradebook.derive(standing, visit.assignment, proposed=True)[0],
        )
        if old and (why := changes.reasons(changes.Standing.of(old), changes.Standing.of(new))):
            moves.append((standing.member, old.total, new.total, why))
    return visit.page("regrade", count=chosen.count(), waiting=waiting, moves=moves)
