"""One copy of `marks.xlsx`, as it is read."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import openpyxl

from autograder.lms import sheets
from autograder.model.errors import UserError
from autograder.model.text import folded

# Each sheet's headers, with the width of their columns.
EXPLANATIONS, OVERRIDES = "Explanations", "Overrides"
CONFLICT = "conflict"  # a column that format 1 lacks
COLUMNS = {
    EXPLANATIONS: {
        "student": 14, "name": 22, "exercise": 9, "answer": 70, "rubric": 40, "out of": 7,
        "points": 8, "comment": 35, "earlier points": 13, "earlier answer": 50, CONFLICT: 40,
    },
    OVERRIDES: {
        "student": 14, "name": 22, "item": 14, "value": 8, "reason": 70, "for work": 12,
        CONFLICT: 40,
    },
}  # fmt: skip
# The header of a hidden column starts with this and names the version. Unlike a document property,
# a column survives every spreadsheet program.
STAMP = "vidra version "

Row = dict[str, str]  # the cells by header
Cells = list[tuple[Any, ...]]  # a sheet's rows, with formulas unevaluated


@dataclass(frozen=True)
class Sheet:
    header: int  # the number of its row
    columns: dict[str, int]  # by header, from 1. They include the instructor's own.
    rows: dict[int, Row]  # by number
    above: list[list[str]]


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path, self.content = path, path.read_bytes()
        self.stamp = ""  # the id of the version that this is a copy of
        tables = sheets.worksheets(path)
        self.sheets = {title: self._sheet(title, tables.pop(title, None)) for title in COLUMNS}
        self._has_own_sheets = bool(tables)

    def _sheet(self, title: str, table: sheets.Table | None) -> Sheet:
        needed = [name for name in COLUMNS[title] if name != CONFLICT]
        for at, row in enumerate(table.rows[: sheets.HEADER_SEARCH] if table else ()):
            ours = {sheets.column(row, name): name for name in COLUMNS[title]}
            if table and set(ours.values()) >= set(needed) and ours.get(None) in (None, CONFLICT):
                columns = {ours.get(i, name): i + 1 for i, name in enumerate(row) if name.strip()}
                for name in [name for name in columns if name.startswith(STAMP)]:
                    self.stamp, columns[STAMP] = folded(name.removeprefix(STAMP)), columns.pop(name)
                rows = {
                    number: {name: cells[i - 1] for name, i in columns.items() if name != STAMP}
                    for number, cells in table.below(at)
                }
                return Sheet(at + 1, columns, rows, table.rows[:at])
        raise UserError(f"{self.path} needs a sheet {title} with the columns {', '.join(needed)}")

    def opened(self, *, read_only: bool = False) -> Any:
        return openpyxl.load_workbook(io.BytesIO(self.content), read_only=read_only)

    @cached_property
    def author(self) -> str:
        """Who saved the file last, if their program recorded it."""
        return str(self.opened(read_only=True).properties.lastModifiedBy or "").strip()

    @cached_property
    def own_sheets(self) -> dict[str, Cells]:
        book = self.opened() if self._has_own_sheets else ()
        return {sheet.title: list(sheet.values) for sheet in book if sheet.title not in COLUMNS}

    def own_rows(self) -> Iterator[str]:
        """The text of each row that the instructor added, such as a title or a sum."""
        for title, sheet in self.sheets.items():
            loose = (r.values() for r in sheet.rows.values() if not r.get("exercise", "x").strip())
            for cells in (*sheet.above, *loose):
                yield from [f"{title} {words}"] if (words := "".join(cells).strip()) else ()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
