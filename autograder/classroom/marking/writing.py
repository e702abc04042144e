"""Writes rows into the instructor's workbook, keeping its formatting and its other cells."""

import io
from collections.abc import Mapping
from typing import Any

lazy import openpyxl
lazy from openpyxl.styles import Alignment

from autograder.classroom.marking.workbook import (
    COLUMNS,
    EXPLANATIONS,
    STAMP,
    Cells,
    Row,
    Sheet,
    Workbook,
)
from autograder.model.text import number
from autograder.report import tables

NUMBERS = ("out of", "points", "earlier points", "value")


def updated(
    original: Workbook | None,
    rows: Mapping[str, list[tuple[int | None, Row]]],
    own_sheets: Mapping[str, Cells],
    stamp: str,
) -> bytes:
    """`rows` are by sheet, each with its row number in `original`, or None if it is new."""
    book = original.opened() if original else openpyxl.Workbook()
    had = original.own_sheets if original else {book.sheetnames[0]: [("",)]}
    for title in had:
        if own_sheets.get(title) != had[title]:
            del book[title]
    for title in COLUMNS:
        page = book[title] if original else book.create_sheet(title)
        _fill(
            page, original.sheets[title] if original else Sheet(1, {}, {}, []), rows[title], stamp
        )
    for title in (title for title in own_sheets if title not in book):
        page = book.create_sheet(title)
        for cells in own_sheets[title]:
            page.append(cells)
    book.properties.lastModifiedBy = None  # or the next editor's changes could go under this name
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _fill(page: Any, old: Sheet, rows: list[tuple[int | None, Row]], stamp: str) -> None:
    ours, columns = COLUMNS[page.title], dict(old.columns)
    for name in (*ours, STAMP, *{name: 0 for _, row in rows for name in row}):
        if name not in columns:
            columns[name] = page.max_column + 1 if columns else 1
            _head(page.cell(old.header, columns[name]), name, ours.get(name, 20))
    stamped = page.cell(old.header, columns.pop(STAMP), STAMP + stamp)
    page.column_dimensions[stamped.column_letter].hidden = True

    kept, end = {number for number, _ in rows}, max([old.header, *old.rows])
    gone = [n for n, row in old.rows.items() if n not in kept and row.get("exercise", "x").strip()]
    alignment = Alignment(vertical="top", wrap_text=page.title == EXPLANATIONS)
    for line, row in (*rows, *((line, {}) for line in gone)):
        if is_new := line is None:
            line = end = end + 1
        for name, column in columns.items():
            cell = page.cell(line, column)
            # openpyxl saves formulas without their values, so Vidra's columns get plain values.
            if name in ours or (cell.data_type != "f" and row.get(name, "") != _text(cell)):
                _put(cell, row.get(name, ""), is_number=name in NUMBERS or name not in ours)
            if is_new:
                cell.alignment = alignment
    if not old.columns:
        page.freeze_panes = "C2"
    page.auto_filter.ref = f"A{old.header}:{page.cell(end, page.max_column).coordinate}"


def _text(cell: Any) -> str:
    return "" if cell.value is None else str(cell.value)


def _head(cell: Any, name: str, width: int) -> None:
    tables.set_text(cell, name)
    tables.style_header(cell)
    cell.parent.column_dimensions[cell.column_letter].width = width


def _put(cell: Any, text: str, *, is_number: bool) -> None:
    if is_number and (value := number(text)) is not None and f"{value:.10g}" == text:
        cell.value = value
    else:
        tables.set_text(cell, text)
