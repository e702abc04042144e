"""Converts an activity's rules to a form and back. Untouched fields keep their exact values."""

import re
from collections.abc import Iterable
from typing import Any, get_args

from django import forms

from autograder.gradebook.state import GradingRules
from autograder.model.message import Catalogue
from autograder.model.policy import Late, Policy
from autograder.model.text import number
from autograder.web.forms.base import (
    Form,
    Moment,
    Number,
    Text,
    Typed,
    Zone,
    typed_moment,
    typed_number,
)
from autograder.web.models import Activity, offered

PERCENTAGE = re.compile(r"\d+(?:\.\d+|,\d(?!\d))?")  # 62,5 is one number; 50,62 is two
LISTS = "counts", "choices", "release"
FIXED = "assignment_name", "variants"  # cannot be changed after the first hand-in


def as_typed(rules: GradingRules, words: Catalogue) -> dict[str, str]:
    policy = rules.policy
    numbers = {"attempts": rules.attempts} | (policy.late.model_dump() if policy.late else {})
    numbers |= {f"{key}.points": item.points for key, item in policy.explanations.items()}
    return {
        **{name: typed_number(value, words) for name, value in numbers.items()},
        **{name: getattr(rules, name) for name in LISTS},
        **{f"{key}.rubric": item.rubric for key, item in policy.explanations.items()},
        "assignment_name": rules.assignment,
        "timezone": str(policy.timezone or ""),
        "deadline": typed_moment(policy.deadline, policy),
        "scale": " ".join(f"{least:.10g}" for least in policy.scale),
        "variants": "on" * policy.variants,
        "practice": "on" * policy.practice,
    }


class Scale(Text):
    def parse(self, text: str) -> tuple[float, ...]:
        return Policy.model_validate({"scale": map(number, PERCENTAGE.findall(text))}).scale


class RulesForm(Form):
    variants = forms.BooleanField(required=False)
    practice = forms.BooleanField(required=False)
    deadline = Moment(required=False, empty_value=None)
    timezone = Zone(required=False, empty_value=None)
    percent_per_day = Number(required=False, min_value=0, max_value=100)
    max_percent = Number(required=False, min_value=0, max_value=100)
    grace_minutes = Number(required=False, min_value=0)
    attempts = forms.IntegerField(min_value=1, max_value=100)
    scale = Scale()

    def __init__(
        self,
        words: Catalogue,
        data: Typed | None,
        *,
        seen: GradingRules,
        current: GradingRules,
        exercises: Iterable[str],
        has_work: bool,
    ) -> None:
        """`seen` supplies the rules that have no field: extensions and rubric items."""
        super().__init__(words, data, initial=as_typed(current, words))
        self.seen, self.exercises = seen, list(exercises)
        titles = [
            (name, Activity(assignment_name=name).feedback_words(words.language).text("title"))
            for name in offered()
        ]
        chosen = forms.ChoiceField(choices=titles, required=False)
        self.add("assignment_name", chosen, "assignment_name")
        for name in LISTS:
            options = get_args(GradingRules.model_fields[name].annotation)
            choices = [(one, words.text(f"web.option.{name}.{one}")) for one in options]
            self.add(name, forms.ChoiceField(choices=choices), name)
        for key in self.exercises:
            self.add(f"{key}.points", Number(required=False, min_value=0.001), "explanation")
            guide = Text(required=False, widget=forms.Textarea({"rows": 2}))
            self.add(f"{key}.rubric", guide, "rubric")
        for name in FIXED:
            self.fields[name].disabled = has_work

    def clean(self) -> None:
        typed = {k: v for k, v in self.cleaned_data.items() if v not in (None, "")}

        def lacks(name: str) -> bool:
            return name not in typed and name not in self.errors

        was_open = "assignment_name" in self.data  # a browser sends no disabled field
        for name in FIXED:
            is_changed = self.data.get(name, "") != self.initial[name]
            if self.fields[name].disabled and was_open and is_changed:
                self.refuse(name, "fixed")
        is_late_taken = bool(typed.keys() & Late.model_fields.keys())
        if is_late_taken and lacks("percent_per_day"):
            self.refuse("percent_per_day", "no_penalty")
        waits = typed.get("release") == "deadline"
        if (is_late_taken or waits or self.seen.policy.extensions) and lacks("deadline"):
            self.refuse("deadline", "no_deadline")
        for key in self.exercises:
            is_new = key not in self.seen.policy.explanations
            if is_new and f"{key}.rubric" in typed and lacks(f"{key}.points"):
                self.refuse(f"{key}.points", "no_points")

    def rules(self) -> GradingRules:
        typed: dict[str, Any] = self.cleaned_data
        name = typed["assignment_name"] or self.initial["assignment_name"]
        policy = {
            key: typed[key] for key in ("timezone", "deadline", "scale", "variants", "practice")
        }
        policy["late"] = {k: typed[k] for k in Late.model_fields if typed[k] is not None} or None
        policy["explanations"] = {
            key: {"points": typed[f"{key}.points"], "rubric": typed[f"{key}.rubric"]}
            for key in offered()[name].markable
            if typed.get(f"{key}.points")
        }
        fields = {key: typed[key] for key in ("attempts", *LISTS)}
        fields |= {"assignment": name, "policy": self.seen.policy.model_dump() | policy}
        return GradingRules.model_validate(fields | {"rubrics": self.seen.rubrics})
