"""What staff decide about one student."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import forms

from autograder.model.message import Catalogue
from autograder.model.policy import Policy
from autograder.web.forms.base import Form, Moment, Number, Text, Typed


class OverrideForm(Form):
    value = Number()
    reason = Text()

    def __init__(
        self, words: Catalogue, data: Typed | None, titles: Mapping[str, str], **options: Any
    ) -> None:
        super().__init__(words, data, **options)
        self.add("item", forms.ChoiceField(choices=titles.items()), "item")


class WithdrawalForm(Form):
    item = Text()

    def __init__(self, words: Catalogue, data: Typed | None = None, **options: Any) -> None:
        super().__init__(words, data, **options)
        self.add("reason", Text(), "withdrawal")


class AcceptanceForm(Form):
    reason = Text(required=False)


class ExtensionForm(Form):
    until = Moment()

    def __init__(
        self, words: Catalogue, data: Typed | None, policy: Policy, **options: Any
    ) -> None:
        super().__init__(words, data, **options)
        self._policy = policy

    def clean_until(self) -> datetime:
        until: datetime = self.cleaned_data["until"]
        if not (deadline := self._policy.deadline):
            self.refuse("until", "no_deadline")
        elif self._policy.instant(until) < self._policy.instant(deadline):
            self.refuse("until", "early")
        return until
