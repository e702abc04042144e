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


class Unworded(LookupError):
    """A catalogue lacks a message, or has it wrong."""


class _English(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return format(value, format_spec or (".6g" if isinstance(value, float) else ""))


class _Hungarian(_English):
    """Writes decimal commas, and `{name:A}` or `{name:a}` as a code name with its article."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in ("A", "a"):
            return f"{format_spec}{'z' * (value[:1].lower() in 'aeiou')} `{value}`"
        text = super().format_field(value, format_spec)
        return text.replace(".", ",") if isinstance(value, int | float) else text


LANGUAGES = {"hu": _Hungarian(), "en": _English()}


@dataclass(frozen=True)
class Catalogue:
    entries: Mapping[str, Mapping[str, str]]
    language: str = "hu"

    def __call__(self, message: Message) -> Wording:
        fill = LANGUAGES[self.language].vformat
        params = {
            k: self(v).text if isinstance(v, Message) else v for k, v in message.params.items()
        }
        try:
            texts = self.entries[message.key]
            return Wording(**{part: fill(text, (), params) for part, text in texts.items()})
        except (LookupError, TypeError, ValueError) as error:
            problem = (
                f"cannot be filled in ({error!r})" if message.key in self.entries else "is missing"
            )
            raise Unworded(f'messages/{self.language}: "{message.key}" {problem}') from error

    def text(self, key: str, /, **params: Any) -> str:
        return self(Message(key, params)).text
