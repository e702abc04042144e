"""The settings of an activity. They are the command line's course policy, and a few more."""

from datetime import datetime

from django.http import HttpResponse

from autograder.gradebook import events
from autograder.gradebook.merging import merged
from autograder.gradebook.state import GradingRules, Move
from autograder.model.message import Message
from autograder.web import extensions, gradebook
from autograder.web.forms.base import Typed
from autograder.web.forms.rules import RulesForm, as_typed
from autograder.web.models import Activity, Attempt
from autograder.web.roles import INSTRUCTORS
from autograder.web.views.common import Visit, page_for


def _form(visit: Visit, data: Typed | None, seen: GradingRules, current: GradingRules) -> RulesForm:
    has_work = Attempt.objects.filter(standing__activity=visit.activity).exists()
    return RulesForm(
        visit.words, data, seen=seen, current=current, exercises=visit.markable, has_work=has_work
    )


def _page(visit: Visit, form: RulesForm, moves: list[Move] | None = None) -> HttpResponse:
    return visit.page(
        "rules",
        422 if form.errors else 200,
        form=form,
        moves=None if moves is None else visit.named(moves),
        extensions=extensions.of(visit.activity),
    )


def _rebased(visit: Visit, event: events.RulesChanged, current: GradingRules) -> RulesForm:
    """The form with the user's edits merged over a colleague's, so saving again undoes neither."""
    seen, own, theirs = (as_typed(r, visit.words) for r in (event.seen, event.rules, current))
    typed, conflicts = merged(seen, theirs, own)
    form = _form(visit, typed, current, current)
    form.add_error(None, visit.words.text("web.set_meanwhile"))
    for name in (name for (name,) in conflicts if name in form.fields):
        value = theirs.get(name) or "–"
        if name == "deadline" and current.policy.deadline:
            value = visit.local(current.policy.deadline)
        options = dict(getattr(form.fields[name], "choices", ()))
        form.refuse(name, "meanwhile", value=options.get(value, value))
    return form


def _confirm(activity: Activity) -> bool:
    """Clears the activity's proposed rules, so scores are sent. Returns whether there were any."""
    return bool(Activity.objects.filter(pk=activity.pk).exclude(proposal="").update(proposal=""))


@page_for(INSTRUCTORS, "GET", "POST")
def edit(visit: Visit) -> HttpResponse:
    if not visit.request.POST:
        rules = visit.activity.grading_rules
        return _page(visit, _form(visit, None, rules, visit.activity.proposed_rules or rules))
    with gradebook.locked(visit.activity) as book:
        current, is_preview = book.activity.grading_rules, visit.typed("action") == "preview"
        form = _form(visit, visit.request.POST, visit.seen(GradingRules, current), current)
        if not form.is_valid():
            return _page(visit, form)
        why = (Message("why.settings"),)
        event = events.RulesChanged(form.rules(), form.seen, by=visit.member.name, why=why)
        book.assignment = Activity(assignment_name=event.rules.assignment).assignment()
        try:
            moves = book.preview(event) if is_preview else book.apply(event)
        except events.Declined as declined:
            if declined.reason != "unchanged":
                return _page(visit, _rebased(visit, event, current))
            if is_preview:
                return _page(visit, form, [])
            return visit.redirect(done="saved" if _confirm(book.activity) else "unchanged")
        if is_preview:
            return _page(visit, form, moves)
        _confirm(book.activity)
        return visit.saved(moves)


@page_for(INSTRUCTORS, "POST")
def remove_extension(visit: Visit) -> HttpResponse:
    """Removes an extension that matches no student, and so is on no student's page."""
    with gradebook.locked(visit.activity) as book:
        rules, who = book.activity.grading_rules, visit.typed("who")
        seen = visit.seen(datetime | None, rules.policy.extensions.get(who))
        try:
            moves = book.apply(extensions.changed(rules, who, None, seen, visit.member.name))
        except events.Declined:
            return visit.redirect("settings", done="unchanged")
    return visit.saved(moves, "settings")
