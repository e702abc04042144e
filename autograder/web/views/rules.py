"""The settings of an activity. They are the command line's course policy, and a few more."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from pydantic import ValidationError

from autograder.gradebook import events
from autograder.gradebook.merging import merged
from autograder.gradebook.state import GradingRules
from autograder.model.message import Message
from autograder.web import gradebook, rules_form
from autograder.web.models import Activity, Attempt, offered
from autograder.web.roles import INSTRUCTORS
from autograder.web.views.common import Visit, page_for


def _has_work(visit: Visit) -> bool:
    return Attempt.objects.filter(standing__activity=visit.activity).exists()


def _page(visit: Visit, form: dict[str, Any], seen: GradingRules, **told: Any) -> HttpResponse:
    language = visit.member.language
    titles = {
        n: Activity(assignment_name=n).feedback_words(language).text("title") for n in offered()
    }
    usual: dict[str, Any] = {"problems": [], "moves": None, "has_work": _has_work(visit)}
    status, rules = 422 if "problems" in told else 200, seen.model_dump_json()
    return visit.page("rules", status, form=form, seen=rules, titles=titles, **usual | told)


def _rebased(event: events.RulesChanged, current: GradingRules) -> dict[str, Any]:
    """The author's changes over the colleague's, so that to save again undoes nothing else."""
    seen, edited, now = (rules.model_dump() for rules in (event.seen, event.rules, current))
    fields = merged(seen, now, edited)[0]
    with suppress(ValidationError):
        return rules_form.fields_of(GradingRules.model_validate(fields))
    deadline = event.rules.policy.deadline or current.policy.deadline  # which the rest needs
    fields["policy"]["deadline"] = deadline
    return rules_form.fields_of(GradingRules.model_validate(fields))


def _confirm(activity: Activity) -> bool:
    """To save the settings ends their wait. Returns whether there was one."""
    return bool(Activity.objects.filter(pk=activity.pk).exclude(proposal="").update(proposal=""))


@page_for(INSTRUCTORS, "GET", "POST")
def edit(visit: Visit) -> HttpResponse:
    if not visit.request.POST:
        rules = visit.activity.grading_rules
        return _page(visit, rules_form.fields_of(visit.activity.proposed_rules or rules), rules)
    with gradebook.locked(visit.activity) as book:
        current = book.activity.grading_rules
        seen, form = visit.seen(GradingRules, current), visit.form
        fixed = {"assignment_name": current.assignment, "variants": "on" * current.policy.variants}
        if _has_work(visit):
            was_open = "assignment_name" in form  # a browser sends no disabled field
            if was_open and any(form.get(name, "") != fixed[name] for name in fixed):
                return _page(
                    visit, form | fixed, seen, problems=[visit.words.text("web.wrong.fixed")]
                )
            form |= fixed
        if form.get("assignment_name") not in offered():
            form["assignment_name"] = current.assignment
        book.assignment = Activity(assignment_name=form["assignment_name"]).assignment()
        try:
            rules = rules_form.rules_of(form, book.assignment, seen)
        except rules_form.Wrong as wrong:
            return _page(visit, form, seen, problems=[visit.words(m).text for m in wrong.messages])
        why = (Message("why.settings"),)
        event = events.RulesChanged(rules, seen, by=visit.member.name, why=why)
        try:
            if visit.typed("action") == "preview":
                return _page(visit, form, seen, moves=visit.named(book.preview(event)))
            moves = book.apply(event)
        except events.Declined as declined:
            if declined.reason == "unchanged":
                if visit.typed("action") == "preview":
                    return _page(visit, form, seen, moves=[])
                return visit.redirect(done="saved" if _confirm(book.activity) else "unchanged")
            told = [visit.words(declined.message).text]
            return _page(visit, _rebased(event, current), current, problems=told)
        _confirm(book.activity)
        return visit.saved(moves)
