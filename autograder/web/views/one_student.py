"""One student, for staff: their doubts, extensions, overrides, history and work."""

from datetime import datetime
from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from autograder.gradebook import deadlines, events, scoring
from autograder.gradebook.state import GradingRules, Ledger
from autograder.model.doubt import Acceptance
from autograder.model.grade import Override
from autograder.model.message import Message
from autograder.report.titles import title_text
from autograder.web import extensions, gradebook
from autograder.web.forms.base import Form, Typed, typed_moment, typed_number
from autograder.web.forms.decisions import (
    AcceptanceForm,
    ExtensionForm,
    OverrideForm,
    WithdrawalForm,
)
from autograder.web.models import Member
from autograder.web.roles import STAFF, STUDENTS
from autograder.web.views import student
from autograder.web.views.common import Visit, notice, page_for

OF_EXTENSIONS = "extend", "unextend"
# The field beside which each action's refusal shows.
REFUSED_AT = {"override": "value", "change": "value", "withdraw": "reason", "extend": "until"}


def _works(ledger: Ledger) -> str:
    """A value that changes with a new attempt or another counted one, to detect a stale form."""
    return f"{len(ledger.attempts)} {ledger.grade and ledger.grade.attempt}"


def _form(visit: Visit, action: str, data: Typed | None = None, **options: Any) -> Form:
    match action:
        case "override" | "change":
            items = scoring.overridable(visit.assignment, visit.policy)
            titles = {item: title_text(item, visit.words) for item in items}
            return OverrideForm(visit.words, data, titles, **options)
        case "withdraw":
            return WithdrawalForm(visit.words, data, **options)
        case "accept" | "unaccept":
            return AcceptanceForm(visit.words, data, **options)
        case "extend":
            return ExtensionForm(visit.words, data, visit.policy, **options)
        case "unextend":
            return Form(visit.words, data, **options)
    raise BadRequest


def _extension(
    visit: Visit, ledger: Ledger, rules: GradingRules, until: datetime | None
) -> events.GradeEvent:
    person = ledger.enrolment.person
    if (who := visit.typed("who") or person.id).casefold() not in deadlines.identifiers(person):
        raise events.Declined("set_meanwhile")  # the roster has changed
    seen = visit.seen(datetime | None, rules.policy.extensions.get(who))
    return extensions.changed(rules, who, until, seen, visit.member.name)


def _decision(visit: Visit, action: str, ledger: Ledger, typed: Typed) -> events.GradeEvent:
    who, by, grade = ledger.enrolment.person.id, visit.member.name, ledger.grade
    if visit.typed("works") not in ("", _works(ledger)):
        raise events.Declined("other_work")
    if action == "unaccept":
        return events.Accepted(who, grade.accepted if grade else (), is_undo=True, by=by)
    if action == "accept":
        work = next((a.work for a in ledger.attempts if grade and a.number == grade.attempt), "")
        doubts = grade.doubts if grade else ()
        return events.Accepted(
            who, tuple(Acceptance(d, work, typed["reason"]) for d in doubts), by=by
        )
    item, reason = typed["item"], typed["reason"]
    seen = visit.seen(dict[str, Override], ledger.overrides).get(item)
    if action != "withdraw":
        return events.Overridden(who, item, Override(typed["value"], reason), seen, by=by)
    if not seen and item in ledger.overrides:
        raise events.Declined("overridden_meanwhile")
    why = (Message("why.note", {"text": reason}),)
    return events.Overridden(who, item, None, seen, by=by, why=why)


@page_for(STAFF, "GET", "POST")
def one_student(visit: Visit, member: int) -> HttpResponse:
    found = get_object_or_404(Member, pk=member, course=visit.activity.course, role__in=STUDENTS)
    if not visit.request.POST:
        return _page(visit, found)
    action = visit.typed("action") or "override"
    if action in OF_EXTENSIONS and not visit.member.is_instructor:
        return notice(visit.request, "forbidden", 403)
    if (form := _form(visit, action, visit.request.POST, auto_id="sent_%s")).is_valid():
        with gradebook.locked(visit.activity) as book:
            ledger, rules = book.ledger_of(found), book.activity.grading_rules
            try:
                event = (
                    _extension(visit, ledger, rules, form.cleaned_data.get("until"))
                    if action in OF_EXTENSIONS
                    else _decision(visit, action, ledger, form.cleaned_data)
                )
                return visit.saved(book.apply(event), f"students/{member}")
            except events.Declined as declined:
                is_stale = declined.reason == "set_meanwhile"
                message = Message("web.extended_meanwhile") if is_stale else declined.message
                form.add_error(REFUSED_AT.get(action), visit.words(message).text)
    return _page(visit, found, action, form)


def _page(visit: Visit, member: Member, action: str = "", sent: Form | None = None) -> HttpResponse:
    """`sent` is a form that was refused. It is shown with its errors, in place of the blank one."""
    ledger = visit.book.ledger_of(member)
    return visit.page(
        "one_student",
        422 if sent else 200,
        **student.work_of(visit, member, ledger),
        student=member,
        ledger=ledger,
        person=ledger.enrolment.person,
        deadline=deadlines.own_deadline(ledger.enrolment.person, visit.policy),
        extensions=extensions.of(visit.activity, member),
        overrides=ledger.overrides,
        seen=gradebook.OVERRIDES.dump_json(ledger.overrides).decode(),
        works=_works(ledger),
        history=visit.named(reversed(visit.book.history(member))),
        action=action,
        sent=sent,
        blank_form=partial(_form, visit),
        title_of=partial(title_text, words=visit.words),
        typed_number=partial(typed_number, words=visit.words),
        typed_moment=partial(typed_moment, rules=visit.policy),
    )
