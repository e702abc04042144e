"""Messages as keys and parameters, and the catalogue that puts them into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Formatter
from typing import Any


@dataclass(frozen=True)
class Message:
    key: str
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Wording:
    """What happened, and what to try."""

    text: str
    hint: str = ""


class _Hungarian(Formatter):
    """Writes decimal commas, and `{name:A}` or `{name:a}` as a code name with its article."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in ("A", "a"):
            return f"{format_spec}{'z' * (value[:1].lower() in 'aeiou')} `{value}`"
        if isinstance(value, float):
            return format(value, format_spec or ".6g").replace(".", ",")
        return format(value, format_spec)


@dataclass(frozen=True)
class Catalogue:
    entries: Mapping[str, Mapping[str, str]]

    def __call__(self, message: Message) -> Wording:
        entry = self.entries[message.key]
        fill = _Hungarian().vformat
        return Wording(**{part: fill(text, (), message.params) for part, text in entry.items()})

    def text(self, key: str, /, **params: Any) -> str:
        return self(Message(key, params)).text
