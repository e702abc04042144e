"""Dates as Moodle writes them in Hungarian and English, and as a spreadsheet saves them again."""

import re
from datetime import datetime

from autograder.model.text import folded

MONTHS = [
    ("jan",), ("feb",), ("mar",), ("apr",), ("maj", "may"), ("jun",),
    ("jul",), ("aug",), ("sze", "sep"), ("okt", "oct"), ("nov",), ("dec",),
]  # fmt: skip
TIME = re.compile(
    r"T?(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*(?:([ap])\.?m\.?)?(Z|[+-]\d\d:?\d\d)?", re.I
)


def parse(text: str) -> datetime:
    """Raises ValueError for anything in doubt, such as 01/02/2027 or a day with no time."""
    clock = TIME.search(text)
    if not clock:
        raise ValueError(text)
    day = text[: clock.start()] + " " + text[clock.end() :]
    numbers = re.findall(r"\d+", day)
    words = [folded(word)[:3] for word in re.findall(r"[^\W\d_]+", day) if folded(word) != "szerda"]
    named = [n for n, names in enumerate(MONTHS, 1) if set(names) & set(words)]
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) != 4]
    if len(years) != 1 or len(named) + len(rest) != 2:
        raise ValueError(text)
    first, second = (*named, *rest)
    # With the year last, day and month may be in either order.
    if not named and numbers[0] != years[0]:
        if first != second and max(first, second) <= 12:
            raise ValueError(text)
        first, second = sorted(rest)
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    moment = datetime(int(years[0]), first, second, hour, int(clock[2]), int(clock[3] or 0))
    return datetime.fromisoformat(moment.isoformat() + (clock[5] or "").upper())
