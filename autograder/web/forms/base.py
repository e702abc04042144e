"""Django's forms, worded from the catalogue, and the kinds of field that they share."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.forms.renderers import DjangoTemplates
from pydantic import TypeAdapter

from autograder.model import policy
from autograder.model.message import LANGUAGES, Catalogue
from autograder.model.text import number
from autograder.report import pages

type Typed = Mapping[str, Any]
ERROR_CODES = "required", "invalid", "invalid_choice", "min_value", "max_value", "max_length"


class Renderer(DjangoTemplates):
    field_template_name = "web/field.html.j2"

    def get_template(self, template_name: str) -> Any:
        if template_name == self.field_template_name:
            return pages.environment().get_template(template_name)
        return super().get_template(template_name)


class Form(forms.Form):
    """A field's label is the message `web.field.KEY`. Its help and its error, both optional, are
    `web.help.KEY` and `web.wrong.KEY`.
    """

    default_renderer = Renderer()

    def __init__(self, words: Catalogue, data: Typed | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.words = words
        for name, field in self.fields.items():
            self.add(name, field, name)

    def add(self, name: str, field: forms.Field, key: str, **params: object) -> None:
        def said(kind: str) -> str:
            entry = f"web.{kind}.{key}"
            return self.words.text(entry, **params) if entry in self.words.entries else ""

        field.label, field.help_text = said("field"), said("help")
        wrong = said("wrong") or self.words.text("web.wrong.other")
        field.error_messages = dict.fromkeys(ERROR_CODES, wrong)
        self.fields[name] = field

    def refuse(self, name: str, key: str, **params: object) -> None:
        self.add_error(name, self.words.text(f"web.wrong.{key}", **params))


class Text(forms.CharField):
    def to_python(self, value: Any) -> Any:
        text = (super().to_python(value) or "").replace("\0", "").replace("\r\n", "\n").strip()
        try:
            return self.parse(text) if text else self.empty_value
        except ValueError as error:
            raise forms.ValidationError(self.error_messages["invalid"], "invalid") from error

    def parse(self, text: str) -> Any:
        return text


class Zone(Text):
    widget = forms.TextInput({"placeholder": str(policy.DEFAULT_ZONE)})

    def parse(self, text: str) -> ZoneInfo:
        return TypeAdapter(ZoneInfo).validate_python(text)


class Moment(Text):
    """As in a policy file: in the course's zone, and a bare date means the end of that day."""

    widget = forms.TextInput({"type": "datetime-local", "step": "any"})

    def parse(self, text: str) -> datetime:
        moment: datetime = TypeAdapter(policy.Moment).validate_python(text)
        if not 1970 < moment.year < 9999:  # beyond these, a change of zone can overflow
            raise ValueError(text)
        return moment


class Number(forms.FloatField):
    """Accepts a decimal point or a decimal comma."""

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})

    def to_python(self, value: Any) -> Any:
        text = str(value or "").strip()
        if text and number(text) is None:
            raise forms.ValidationError(self.error_messages["invalid"], "invalid")
        return number(text)


def typed_number(value: float | None, words: Catalogue) -> str:
    """A field's text, with full precision, so that saving it untouched changes nothing."""
    return "" if value is None else LANGUAGES[words.language].format_field(value, ".15g")


def typed_moment(moment: datetime | None, rules: policy.Policy) -> str:
    """A field's text, in the course's zone: the input element accepts no UTC offset."""
    if not moment:
        return ""
    if moment.tzinfo:
        moment = moment.astimezone(rules.timezone or policy.DEFAULT_ZONE).replace(tzinfo=None)
    return moment.isoformat("T", "seconds" if moment.second else "minutes")
