"""The class, and one student."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from autograder.gradebook import deadlines, events, settling
from autograder.gradebook.state import Ledger
from autograder.model.doubt import Acceptance
from autograder.model.grade import Override
from autograder.model.message import Message
from autograder.model.text import number
from autograder.report import doubts
from autograder.report.feedback import item_title
from autograder.web import gradebook, rounds
from autograder.web.models import Member
from autograder.web.roles import EVERYONE, STAFF, STUDENTS
from autograder.web.views import student
from autograder.web.views.common import Visit, page_for


@page_for(EVERYONE)
def home(visit: Visit) -> HttpResponse:
    return class_page(visit) if visit.member.is_staff else student.overview(visit)


def class_page(visit: Visit, status: int = 200, problem: str = "") -> HttpResponse:
    waiting, rows = gradebook.waiting(visit.activity), gradebook.class_list(visit.activity)
    faults = waiting.exclude(fault="").values_list("standing__member__name", "fault")[:20]
    stray = deadlines.stray_extensions((grade.person for *_, grade in rows), visit.activity.policy)
    context = {"rows": rows, "waiting": waiting.count(), "faults": faults, "stray": stray}
    earlier = (
        rounds.of_link(visit.activity).filter(standings__isnull=False).exclude(retired_at=None)
    )
    retired = earlier.exclude(pk=visit.activity.pk).distinct().order_by("-retired_at")
    return visit.page("class", status, problem=problem, retired=retired, **context)


def _works(ledger: Ledger) -> str:
    """Changes when an attempt comes in, or another comes to count."""
    return f"{len(ledger.attempts)} {ledger.grade and ledger.grade.attempt}"


def _decision(visit: Visit, ledger: Ledger) -> events.Event:
    who, by, grade = ledger.enrolment.person.id, visit.member.name, ledger.grade
    item, typed, reason, action = map(visit.typed, ("item", "value", "reason", "action"))
    if visit.typed("works") not in ("", _works(ledger)):
        raise events.Declined("other_work")
    if action in ("accept", "unaccept") and grade:
        work = next((one.work for one in ledger.attempts if one.number == grade.attempt), "")
        new = tuple(Acceptance(doubt, work, reason) for doubt in grade.doubts)
        is_undo = action == "unaccept"
        return events.Accepted(who, grade.accepted if is_undo else new, is_undo, by=by)
    if not reason or (typed and number(typed) is None):
        raise events.Declined("bad_override")
    seen, value = visit.seen(dict[str, Override], ledger.overrides).get(item), number(typed)
    if value is None:
        why = (Message("why.note", {"text": reason}),)
        if not seen and item in ledger.overrides:
            raise events.Declined("overridden_meanwhile")
        return events.Overridden(who, item, None, seen, by=by, why=why)
    return events.Overridden(who, item, Override(value, reason), seen, by=by)


@page_for(STAFF, "GET", "POST")
def one_student(visit: Visit, member: int) -> HttpResponse:
    found = get_object_or_404(Member, pk=member, course=visit.activity.course, role__in=STUDENTS)
    problem = ""
    if visit.request.POST:
        with gradebook.locked(visit.activity) as book:
            try:
                moves = book.apply(_decision(visit, book.ledger_of(found)))
                return visit.saved(moves, f"students/{member}")
            except events.Declined as declined:
                problem = visit.words(declined.message).text
    ledger, items = (
        visit.book.ledger_of(found),
        settling.overridable(visit.assignment, visit.policy),
    )
    return visit.page(
        "one_student",
        422 if problem else 200,
        **student.work_of(visit, found, ledger),
        student=found,
        items={item: item_title(item, visit.words) for item in items},
        overrides=ledger.overrides,
        seen=gradebook.OVERRIDES.dump_json(ledger.overrides).decode(),
        works=_works(ledger),
        evidence=doubts.evidence,
        history=visit.named(visit.book.history(found)),
        problem=problem,
    )
