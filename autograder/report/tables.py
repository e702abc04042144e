"""Tables in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

Cell = str | float | None


def as_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe stops that."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return as_text(cell)
    return "" if cell is None else f"{round(cell, 4):g}"


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_written, row) for row in rows)
    return buffer.getvalue()
