"""Messages as keys and parameters, and the catalogue that puts them into words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Formatter
from typing import Any


@dataclass(frozen=True)
class Message:
    key: str
    params: dict[str, Any] = field(default_factory=dict)

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for two messages about the same mistake, even if the error's text differs."""
        return self.key, str(self.params.get("name") or self.params.get("place"))


@dataclass(frozen=True)
class Wording:
    """What happened, and what to try."""

    text: str
    hint: str = ""


def literal(text: str, hint: str = "") -> dict[str, str]:
    """A catalogue entry for text with no parameters: its braces are escaped."""
    escaped = [words.replace("{", "{{").replace("}", "}}") for words in (text, hint)]
    return dict(zip(("text", "hint"), escaped, strict=True))


class Unworded(LookupError):
    """A message is missing from the catalogue, or its template cannot be filled in."""


class _English(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return format(value, format_spec or (".6g" if isinstance(value, float) else ""))


# Names that start with a vowel sound, and so take the Hungarian article "az". `one` is read as in
# English, and `l1` or `fwer` letter by letter.
SOUNDS_A_VOWEL = re.compile(
    r"(?!one(_|hot))([aeiou]|[lmnrx](?![aeiouy])|f(?![aeiouylr])|s[bdfgrsvx]|[sy](?![a-z]))"
)
WITHOUT_ACCENTS = str.maketrans("áéíóöőúüű", "aeiooouuu")


class _Hungarian(_English):
    """Writes decimal commas, and `{name:A}` or `{name:a}` as a code name with its article."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in ("A", "a"):
            is_vowel = SOUNDS_A_VOWEL.match(value.lower().translate(WITHOUT_ACCENTS))
            return f"{format_spec}{'z' * bool(is_vowel)} `{value}`"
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
            texts = dict(self.entries[message.key])
            if advice := message.params.get("advice"):  # a more specific hint than the usual one
                texts["hint"] = self.entries[advice]["text"]
            return Wording(**{part: fill(text, (), params) for part, text in texts.items()})
        except (LookupError, TypeError, ValueError) as error:
            problem = f"cannot be filled in ({error!r})"
            if message.key not in self.entries:
                problem = "is missing, or the test or template that asks for it misspells it"
            raise Unworded(f'messages/{self.language}: "{message.key}" {problem}') from error

    def text(self, key: str, /, **params: Any) -> str:
        return self(Message(key, params)).text
