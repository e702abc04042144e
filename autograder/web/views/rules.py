"""The settings of an activity. They are the command line's course policy, and a few more."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from django.http import HttpResponse
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from autograder.model import assignment
from autograder.model.message import Catalogue, Message
from autograder.model.policy import Policy
from autograder.web import gradebook
from autograder.web.models import Activity, Attempt
from autograder.web.views.common import Visit, page_for


class _Extras(BaseModel):
    attempts: int = Field(ge=1, le=100)
    counts: Literal["best", "last"]
    choices: Literal["first", "any"]
    release: Literal["now", "deadline", "never"]


def _as_form(activity: Activity) -> dict[str, Any]:
    policy = activity.policy
    form = {name: getattr(activity, name) for name in (*_Extras.model_fields, "assignment_name")}
    form |= policy.late.model_dump() if policy.late else {}
    for exercise, item in policy.explanations.items():
        form |= {f"{exercise}.points": item.points, f"{exercise}.rubric": item.rubric}
    return form | {
        "timezone": activity.rules.get("timezone", "Europe/Budapest"),
        "deadline": f"{policy.deadline:%Y-%m-%dT%H:%M}" if policy.deadline else "",
        "extensions": "\n".join(
            f"{who} {at:%Y-%m-%d %H:%M}" for who, at in policy.extensions.items()
        ),
        "scale": " ".join(f"{least:g}" for least in policy.scale),
        "variants": policy.variants,
    }


def _as_policy(form: Mapping[str, Any], exercises: list[str]) -> Policy:
    late = {
        key: form[key]
        for key in ("percent_per_day", "max_percent", "grace_minutes")
        if form.get(key)
    }
    lines = (line.split(maxsplit=1) for line in form.get("extensions", "").splitlines())
    return Policy.model_validate(
        {
            "timezone": form.get("timezone") or None,
            "deadline": form.get("deadline") or None,
            "late": late or None,
            "extensions": {line[0]: "".join(line[1:]).strip() for line in lines if line},
            "scale": form.get("scale", "").replace(",", ".").split(),
            "variants": bool(form.get("variants")),
            "explanations": {
                key: {"points": form[f"{key}.points"], "rubric": form.get(f"{key}.rubric", "")}
                for key in exercises
                if form.get(f"{key}.points")
            },
        }
    )


def _release_time(release: str, policy: Policy) -> datetime | None:
    """Not before the last extension, or feedback would reach those who are still working."""
    if release == "deadline" and policy.deadline:
        last = max(map(policy.instant, (policy.deadline, *policy.extensions.values())))
        return datetime.fromtimestamp(last, UTC)
    return datetime.now(UTC) if release == "now" else None


def _problem(error: ErrorDetails, words: Catalogue) -> str:
    """The field at fault by its label, and what it takes."""
    steps = [str(step) for step in error["loc"]] or [error["type"]]
    field = steps[-1] if steps[0] in ("late", "explanations") else steps[0]
    return words.text(f"web.wrong.{field if f'web.wrong.{field}' in words.entries else 'choice'}")


def _save(visit: Visit, form: Mapping[str, Any]) -> list[str]:
    """The settings and all the grades that follow from them change together, or not at all."""
    name = form.get("assignment_name", "")
    name = name if name in assignment.available() else visit.activity.assignment_name
    try:
        extras = _Extras.model_validate(form)
        policy = _as_policy(form, Activity(assignment_name=name).assignment().exercises)
    except ValidationError as error:
        return list(dict.fromkeys(_problem(one, visit.words) for one in error.errors()))
    if extras.release == "deadline" and not policy.deadline:
        return [visit.words.text("web.wrong.no_deadline")]
    rules = policy.model_dump(mode="json", exclude_none=True)
    with gradebook.locked_class(visit.activity) as old:
        row = Activity.objects.filter(pk=old.pk)
        released_at = _release_time(extras.release, policy)
        row.update(**dict(extras), assignment_name=name, rules=rules, released_at=released_at)
        before = old.assignment_name, old.rules, old.counts, old.choices
        if before != (name, rules, extras.counts, extras.choices):
            for standing in gradebook.lock_all(row.get().standings.all()):
                gradebook.settle(standing, Message("why.settings"), visit.member.name)
    return []


@page_for("instructor", "GET", "POST")
def edit(visit: Visit) -> HttpResponse:
    form, problems = _as_form(visit.activity), []
    has_work = Attempt.objects.filter(standing__activity=visit.activity).exists()
    if visit.request.POST:
        fixed = {key: form[key] for key in ("assignment_name", "variants") if has_work}
        form = {field: visit.typed(field) for field in visit.request.POST} | fixed
        if not (problems := _save(visit, form)):
            return visit.redirect("?done=saved")
    context = {"form": form, "problems": problems, "has_work": has_work}
    return visit.page("rules", 422 if problems else 200, names=assignment.available(), **context)
