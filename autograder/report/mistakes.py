"""The class's mistakes: by theme, then by part, then by what exactly went wrong."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache

from autograder.model.failure import Place
from autograder.model.message import Catalogue, Message
from autograder.model.result import Outcome, Result

# Parameters that make two messages of one id different mistakes. Measured numbers do not.
DISTINGUISHING = ("name", "step")
NUMBER = re.compile(r"\b\d+\b")


@dataclass(frozen=True)
class Mistake:
    student: str
    part: str
    message: Message
    place: Place | None
    line: str  # the code at that place

    @property
    def kind(self) -> Hashable:
        params = self.message.params
        error = NUMBER.sub("", params["error"]) if params.get("error") else ""
        line = self.line if error.isidentifier() else ""  # the error has no text, so use the line
        return self.message.key, error, line, *(str(params.get(name)) for name in DISTINGUISHING)

    def told(self, words: Catalogue) -> str:
        """The message that the student saw, prefixed with the test case that it is about."""
        key, params, text = self.message.key, self.message.params, words(self.message).text
        if f"option.{key}" in words.entries:
            return words.text("report.chose", option=words.text(f"option.{key}"))
        case = params.get("case", "")
        return text if case in text else f"{case}: {text}"


@dataclass(frozen=True)
class MistakeGroup:
    title: str
    mistakes: list[Mistake]

    @property
    def students(self) -> dict[str, Mistake]:
        """Each student once, with their first mistake."""
        found: dict[str, Mistake] = {}
        for mistake in self.mistakes:
            found.setdefault(mistake.student, mistake)
        return found

    @property
    def example(self) -> Mistake:
        return next((mistake for mistake in self.mistakes if mistake.line), self.mistakes[0])

    def by_part(self, words: Catalogue) -> list[MistakeGroup]:
        parts = _grouped(self.mistakes, lambda mistake: mistake.part)
        return [
            MistakeGroup(words.text(f"part.{part.example.part}"), part.mistakes) for part in parts
        ]

    def by_kind(self) -> list[MistakeGroup]:
        return _grouped(self.mistakes, lambda mistake: mistake.kind)


def _grouped(mistakes: Iterable[Mistake], key: Callable[[Mistake], Hashable]) -> list[MistakeGroup]:
    """Groups the mistakes by `key`. The group with the most students comes first."""
    found = defaultdict(list)
    for mistake in mistakes:
        found[key(mistake)].append(mistake)
    groups = (MistakeGroup(str(title), own) for title, own in found.items())
    return sorted(groups, key=lambda group: -len(group.students))


def of_student(student: str, result: Result) -> list[Mistake]:
    """The mistakes in a result. Doubts are left out: they may not be the student's fault."""
    found = []
    for part in result.parts:
        for message in (c.message for c in part.checks if c.outcome is Outcome.FAILED):
            if message and not message.key.startswith("doubt."):
                at = message.params.get("place")
                line = result.line_at(**at) if at else ""
                place = Place(**at) if at and line else None
                found.append(Mistake(student, part.id, message, place, line))
    return found


def themes(mistakes: Iterable[Mistake], words: Catalogue) -> list[MistakeGroup]:
    """Groups by the text of `theme.ID`, else of `theme.PREFIX`, else by the part's title."""

    @cache
    def title(key: str, part: str) -> str:
        keys = f"theme.{key}", f"theme.{key.partition('.')[0]}"
        return words.text(next((k for k in keys if k in words.entries), f"part.{part}"))

    return _grouped(mistakes, lambda mistake: title(mistake.message.key, mistake.part))
