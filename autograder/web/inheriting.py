"""The rules that a new activity starts with, where it is a copy of another."""

from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from autograder.gradebook import deadlines
from autograder.gradebook.state import GradingRules
from autograder.web.lti.claims import Launch
from autograder.web.models import Activity, Course, columns_of


def from_source(rules: GradingRules, lms_due: datetime | None) -> dict[str, Any]:
    """The columns of a copied activity.

    A past deadline is taken to be last term's: the rules become a proposal, and no score is sent
    until an instructor confirms them.
    """
    policy, now = rules.policy, timezone.now()
    if not policy.deadline or (policy.instant(policy.deadline) > now.timestamp() and not lms_due):
        return columns_for(rules)
    rules = rules.with_policy(extensions={}, deadline=lms_due or policy.deadline)
    if lms_due:
        return columns_for(rules)
    release = "never" if rules.release == "deadline" else rules.release
    meanwhile = rules.with_policy(deadline=None, late=None).model_copy(update={"release": release})
    return columns_for(meanwhile) | _as_proposal(rules)


def columns_for(rules: GradingRules) -> dict[str, Any]:
    released_at = deadlines.class_release(rules, GradingRules(), timezone.now())
    return columns_of(rules) | {"released_at": released_at}


def _as_proposal(rules: GradingRules) -> dict[str, Any]:
    return {"proposal": rules.model_dump_json()}


def _sources(course: Course, launch: Launch) -> list[Activity]:
    """The activities that this link may be a copy of: by id, else by course history and title."""
    current = Activity.objects.filter(retired_at=None).select_related("course").order_by("-pk")
    history = launch.history or []
    ancestors = Q(course__platform=course.platform, course__context__in=history)
    same_choice = Q(chosen=None) | Q(chosen=launch.assignment)
    found = list(current.filter(Q(link=launch.link) if launch.link else ancestors, same_choice))
    for context in (course.context, *history):
        if own := [one for one in found if one.course.context == context]:
            namesakes = [one for one in own if one.title == launch.title]
            return namesakes or own
    return found


def for_new_link(course: Course, launch: Launch, name: str) -> dict[str, Any]:
    """A new activity's columns. If its source is unsure, scores wait for an instructor."""
    usual = Activity(assignment_name=name).grading_rules
    if sources := _sources(course, launch):
        rules = [one.proposed_rules or one.grading_rules for one in sources]
        if all(one.chosen_settings == rules[0].chosen_settings for one in rules):
            return from_source(rules[0], launch.due)
        return columns_for(usual) | _as_proposal(usual)
    others = Activity.objects.filter(course__platform=course.platform).exclude(course=course)
    alike = others.filter(Q(title=None) | Q(title=launch.title or None), assignment_name=name)
    can_tell_copies = launch.link or launch.history is not None
    differ = (one.grading_rules.chosen_settings != usual.chosen_settings for one in alike)
    if not can_tell_copies and any(differ):
        return columns_for(usual) | _as_proposal(usual)
    return columns_for(usual)
