"""Grades every attempt again, and shows what would change before anything does."""

from collections import defaultdict

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from autograder.gradebook import events
from autograder.gradebook.state import GradedAttempt
from autograder.model.message import Message
from autograder.web import gradebook
from autograder.web.models import RESULT, Attempt
from autograder.web.roles import INSTRUCTORS
from autograder.web.views.common import Visit, fingerprint, page_for

CLEARED = {"proposed": "", "is_regrade": False, "due_at": None, "worker": "", "fault": ""}


def _event(visit: Visit, chosen: QuerySet[Attempt]) -> events.Regraded:
    attempts = defaultdict(list)
    differing = chosen.exclude(proposed=F("result"))
    rows = differing.values_list("standing__member__subject", "number", "submitted_at", "proposed")
    for student, number, submitted_at, text in rows.iterator(200):
        attempts[student].append(GradedAttempt.of(number, submitted_at, RESULT.validate_json(text)))
    return events.Regraded(dict(attempts), by=visit.member.name, why=(Message("why.regrade"),))


@page_for(INSTRUCTORS, "GET", "POST")
def regrade(visit: Visit) -> HttpResponse:
    graded = Attempt.objects.filter(standing__activity=visit.activity).exclude(result="")
    chosen, action = graded.filter(is_regrade=True), visit.typed("action")
    with gradebook.locked(visit.activity) as book:
        if action in ("start", "discard"):
            begun = {"is_regrade": True, "due_at": timezone.now()} if action == "start" else {}
            graded.update(**CLEARED | begun)
            return visit.redirect("regrade")
        count, waiting = chosen.count(), chosen.filter(proposed="").count()
        event = _event(visit, chosen.none() if waiting else chosen)
        moves = book.preview(event)
        shown = fingerprint([(move.student, move.before, move.after, move.why) for move in moves])
        is_outdated = visit.typed("seen") not in ("", shown)
        if action == "apply" and count and not waiting and not is_outdated:
            chosen.update(result=F("proposed"), **CLEARED)
            return visit.saved(book.apply(event))
    context = {"count": count, "waiting": waiting, "seen": shown, "is_outdated": is_outdated}
    return visit.page("regrade", 409 if action else 200, moves=visit.named(moves), **context)
