"""A course's rules: the deadline, late penalties, points for written answers, the grade scale."""

from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from autograder.model.settings import Settings, read_settings

DEFAULT_ZONE = ZoneInfo("Europe/Budapest")


def _moment(value: Any) -> Any:
    """A date with no time means the end of that day."""
    if isinstance(value, str):
        value = (datetime if ":" in value else date).fromisoformat(value)
    return datetime.combine(value, time(23, 59, 59)) if type(value) is date else value


Moment = Annotated[datetime, BeforeValidator(_moment), Field(strict=True)]
Percent = Annotated[float, Field(ge=0, le=100)]


class Late(Settings):
    percent_per_day: Percent
    max_percent: Percent = 100
    grace_minutes: NonNegativeFloat = 0


class ExplanationRule(Settings):
    points: PositiveFloat
    rubric: str = ""


class Policy(Settings):
    timezone: ZoneInfo | None = None
    deadline: Moment | None = None
    late: Late | None = None
    extensions: dict[str, Moment] = {}  # by Neptun code, e-mail or student id
    variants: bool = False
    practice: bool = False  # the notebook's own check looks for leaks too
    drafts: Annotated[Literal["hold", "grade"], BeforeValidator(lambda word: str(word).lower())] = (
        "hold"
    )
    scale: tuple[Percent, ...] = (50, 62, 75, 88)  # the lowest percentages for grades 2, 3, 4, 5
    explanations: dict[str, ExplanationRule] = {}  # by exercise

    @field_validator("scale")
    @classmethod
    def _is_in_percent(cls, scale: tuple[float, ...]) -> tuple[float, ...]:
        if len(scale) != 4 or sorted(set(scale)) != list(scale) or scale[-1] <= 1:
            raise ValueError("takes four rising percentages for 2 to 5, such as [50, 62, 75, 88]")
        return scale

    @model_validator(mode="after")
    def _has_its_deadline(self) -> Self:
        if (self.late or self.extensions) and not self.deadline:
            told = "[late] and [extensions] need a `deadline` above them"
            raise PydanticCustomError("no_deadline", told)
        return self

    def instant(self, moment: datetime) -> float:
        """Seconds since the epoch, so that a daylight saving change is counted correctly."""
        zone = moment.tzinfo or self.timezone or DEFAULT_ZONE
        return moment.replace(tzinfo=zone).timestamp()


def read_policy(file: Path | None, deadline: datetime | None = None) -> Policy:
    """`deadline` is the LMS's deadline, used unless the file sets one."""
    return (
        read_settings(Policy, file, {"deadline": deadline}) if file else Policy(deadline=deadline)
    )
