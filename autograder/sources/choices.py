"""Reads choices.toml, and generates each question's part, options and messages."""

from collections import defaultdict
from pathlib import Path
from typing import Any, Self

from pydantic import PositiveFloat, RootModel, model_validator

from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES, literal
from autograder.model.settings import Settings, read_settings

FILE = "choices.toml"


class Option(Settings):
    text: str
    why: str = ""  # why the option is wrong, shown to a student who chose it
    hint: str = ""


class ChoiceText(Settings):
    title: str
    question: str
    options: dict[str, Option]  # in the order A, B, C


class Choice(Settings):
    points: PositiveFloat
    name: str  # the variable that takes the letter
    right: str
    before: str = ""  # the part to put it before; by default it ends its exercise
    hu: ChoiceText | None = None
    en: ChoiceText | None = None

    @property
    def wordings(self) -> dict[str, ChoiceText]:
        return {code: getattr(self, code) for code in LANGUAGES if getattr(self, code)}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if len({tuple(wording.options) for wording in self.wordings.values()}) != 1:
            raise ValueError("needs its text, with the same options in every language")
        for wording in self.wordings.values():
            if self.right not in wording.options:
                raise ValueError(f"`right` must be one of {', '.join(wording.options)}")
            if silent := [k for k, o in wording.options.items() if k != self.right and not o.why]:
                raise ValueError(f"the wrong option {silent[0]} needs a `why`")
        return self


def _end_of_exercise(part: str, ids: list[str]) -> int:
    exercise = part.partition(".")[0]
    own = (at for at, other in enumerate(ids, 1) if other.partition(".")[0] == exercise)
    return max(own, default=len(ids))


def settings(file: Path, own: dict[str, Any], language: str) -> dict[str, Any]:
    """The assignment's settings, `own`, extended with these questions. Returns the changed keys."""
    parts, options = list(own.get("parts", ())), dict(own.get("choices", {}))
    right: dict[str, str] = {}
    words: Any = defaultdict(lambda: defaultdict(dict))
    for part, choice in read_settings(RootModel[dict[str, Choice]], file).root.items():
        if language not in choice.wordings:
            raise UserError(f'{file}: no ["{part}".{language}]')
        ids = [str(other.get("id")) for other in parts]
        if choice.before and choice.before not in ids:
            raise UserError(f"{file}: {part} is to come before {choice.before}, which is no part")
        entry = {"id": part, "points": choice.points, "defines": [choice.name]}
        parts.insert(
            ids.index(choice.before) if choice.before else _end_of_exercise(part, ids), entry
        )
        options[choice.name] = list(choice.wordings[language].options)
        right[choice.name] = choice.right
        for code, wording in choice.wordings.items():
            words[code]["public"][f"part.{part}"] = literal(wording.title)
            hidden = words[code]["hidden"]
            hidden[f"question.{choice.name}"] = literal(wording.question)
            for key, option in wording.options.items():
                hidden[f"option.{choice.name}.{key}"] = literal(option.text)
                if key != choice.right:
                    hidden[f"{choice.name}.{key}"] = literal(option.why, option.hint)
    return {"parts": parts, "choices": options, "right_choices": right, "wording": words}
