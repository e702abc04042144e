"""An activity's rules as the fields of a form, and back. What is not touched stays exactly."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from autograder.gradebook import deadlines
from autograder.gradebook.state import GradingRules
from autograder.lms import dates
from autograder.model.assignment import Assignment
from autograder.model.message import Message
from autograder.model.policy import DEFAULT_ZONE, Late
from autograder.model.text import number

PERCENTAGE = re.compile(r"\d+(?:\.\d+|,\d(?!\d))?")  # 62,5 is one, and 50,62 two
# Names, and then a time, which begins with a date in figures or with a day before its month.
EXTENSION = re.compile(r"(.+?)[\s,;:]+((?:\d{4}[-./ ]+\w|\d{1,2}[-./]|\d{1,2} +[^\W\d]).*)")
ENDS_IN_A_TIME = re.compile(r"[ :./-]\d+(\.|Z| ?[ap]\.?m\.?)?$", re.IGNORECASE)
CHOSEN = ("attempts", "counts", "choices", "release")
EXPLAINED = (
    "no_deadline", "deadline", "timezone", "extensions", "attempts", "scale", "points",
    *Late.model_fields,
)  # fmt: skip


class Wrong(Exception):
    def __init__(self, *messages: Message) -> None:
        self.messages = messages


def _written(moment: datetime, separator: str) -> str:
    return moment.isoformat(separator, "seconds" if moment.second else "minutes")


def fields_of(rules: GradingRules) -> dict[str, Any]:
    policy = rules.policy
    form = {name: getattr(rules, name) for name in CHOSEN}
    form |= policy.late.model_dump() if policy.late else {}
    for exercise, item in policy.explanations.items():
        form |= {f"{exercise}.points": item.points, f"{exercise}.rubric": item.rubric}
    deadline = policy.deadline
    if deadline and deadline.tzinfo:  # the LMS's; the form's field takes no offset
        deadline = deadline.astimezone(policy.timezone or DEFAULT_ZONE).replace(tzinfo=None)
    extensions = (f"{who} {_written(until, ' ')}" for who, until in policy.extensions.items())
    return form | {
        "assignment_name": rules.assignment,
        "timezone": policy.timezone or "",
        "deadline": _written(deadline, "T") if deadline else "",
        "extensions": "\n".join(extensions),
        "scale": " ".join(f"{least:.10g}" for least in policy.scale),
        "variants": policy.variants,
        "practice": policy.practice,
    }


def _extensions(text: str) -> Iterator[tuple[str, datetime | str]]:
    """A line may name several students."""
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (found := EXTENSION.fullmatch(line)) or not ENDS_IN_A_TIME.search(line):
            raise Wrong(Message("web.wrong.extensions"))
        until: datetime | str = re.sub(r"\.\s*", "-", found[2].rstrip(". "))
        with suppress(ValueError):  # the policy reads a day alone, and refuses the rest
            until = dates.parse(found[2])
        yield from ((who, until) for who in re.findall(r"[^\s,;]+", found[1]))


def _policy(form: Mapping[str, str], assignment: Assignment) -> dict[str, Any]:
    extensions, times = list(_extensions(form.get("extensions", ""))), dict[str, object]()
    for who, until in extensions:
        if times.setdefault(who.casefold(), until) != until:
            raise Wrong(Message("web.wrong.twice", {"who": who}))
    return {
        "timezone": form.get("timezone") or None,
        "deadline": form.get("deadline") or None,
        "late": {key: form[key] for key in Late.model_fields if form.get(key)} or None,
        "extensions": dict(extensions),
        "scale": list(map(number, PERCENTAGE.findall(form.get("scale", "")))),
        "variants": bool(form.get("variants")),
        "practice": bool(form.get("practice")),
        "explanations": {
            key: {"points": form[f"{key}.points"], "rubric": form.get(f"{key}.rubric", "")}
            for key in assignment.markable
            if form.get(f"{key}.points")
        },
    }


def _problem(error: ErrorDetails) -> str:
    """What the field at fault takes."""
    steps = [str(step) for step in error["loc"] if step != "policy"] or [error["type"]]
    field = steps[-1] if steps[0] in ("late", "explanations") else steps[0]
    return f"web.wrong.{field if field in EXPLAINED else 'choice'}"


def rules_of(form: Mapping[str, str], assignment: Assignment, seen: GradingRules) -> GradingRules:
    fields = {name: form.get(name) for name in CHOSEN} | {"assignment": assignment.name}
    try:
        rules = GradingRules.model_validate(
            fields | {"policy": _policy(form, assignment), "rubrics": seen.rubrics}
        )
    except ValidationError as error:
        raise Wrong(*map(Message, dict.fromkeys(map(_problem, error.errors())))) from error
    policy, earlier = rules.policy, seen.policy.extensions
    unscored = set(assignment.markable) - {*policy.explanations, *seen.policy.explanations}
    if any(form.get(f"{key}.rubric") for key in unscored):
        raise Wrong(Message("web.wrong.rubric"))
    if rules.release == "deadline" and not policy.deadline:
        raise Wrong(Message("web.wrong.no_deadline"))
    early = deadlines.early_extensions(policy)
    if new := [who for who in early if policy.extensions[who] != earlier.get(who)]:
        raise Wrong(Message("web.wrong.early", {"who": ", ".join(new)}))
    return rules
