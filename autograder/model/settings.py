"""Reads TOML files into validated records, and reports the line of each error."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from autograder.model.errors import UserError
from autograder.model.text import read_text


class Settings(BaseModel):
    """A table of a TOML file. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        forms = 'write text as "text", a number as 0.5, and a time as 2027-03-05T23:59:00'
        raise UserError(f"{path}: {error}; {forms}") from error


def line_of(path: Path, *steps: str | int) -> int:
    """The approximate line of a setting, given its path of keys and list indexes."""
    text, at = read_text(path), 0
    for step, following in zip(steps, (*steps[1:], ""), strict=True):
        if isinstance(step, str):
            pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(step)}(?![\w-])", re.MULTILINE)
            found = list(pattern.finditer(text, text.rfind("\n", 0, at) + 1))
            if isinstance(following, int) and f"[[{step}]]" in text:
                found = found[following:]
            elif isinstance(following, int) and found:  # a list of inline tables
                found = list(re.compile("{").finditer(text, found[0].end()))[following:] or found
            at = found[0].end() if found else at
    return text.count("\n", 0, at) + 1


def read_settings[Loaded: BaseModel](
    kind: type[Loaded], path: Path, defaults: dict[str, Any] | None = None, /, **given: Any
) -> Loaded:
    try:
        return kind.model_validate((defaults or {}) | read_toml(path) | given)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:10]:
            steps, is_unknown = problem["loc"], problem["type"] == "extra_forbidden"
            place = f":{line_of(path, *steps)}: {'.'.join(map(str, steps))}" if steps else ""
            what = "unknown setting" if is_unknown else problem["msg"].removeprefix("Value error, ")
            problems.append(f"{path}{place}: {what}")
        raise UserError("\n".join(problems)) from error
