"""CSV and xlsx files in which users' text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

lazy import openpyxl
lazy from openpyxl.cell import WriteOnlyCell
lazy from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
lazy from openpyxl.utils import get_column_letter

Cell = str | float | None

MAX_EXCEL_TEXT = 32_000


def as_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe stops that."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def written(cell: Cell) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else f"{round(cell, 4):.10g}"


def raw_csv(rows: Iterable[Iterable[str]], separator: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\r\n").writerows(rows)
    return buffer.getvalue()


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    return raw_csv([as_text(c) if isinstance(c, str) else written(c) for c in row] for row in rows)


def for_excel(text: str) -> str:
    """Cleans and shortens text, so that it reads back from a workbook unchanged."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "", unicodedata.normalize("NFC", text))
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_ ", text)[:MAX_EXCEL_TEXT]


def set_text(cell: Any, text: str) -> None:
    """Fills an openpyxl cell, which would otherwise take "=1+1" for a formula."""
    cell.value = for_excel(text) or None
    cell.data_type = "s" if cell.value else "n"


def style_header(cell: Any) -> None:
    cell.font = Font(name="Calibri", size=11, bold=True)
    cell.fill = PatternFill("solid", fgColor="E9EDF3")


def xlsx(title: str, widths: Mapping[str, int], rows: Sequence[Sequence[Cell]]) -> bytes:
    """A workbook of one sheet. `widths` maps each header to the width of its column."""

    def text_cell(text: str) -> Any:
        set_text(cell := WriteOnlyCell(sheet), text)
        return cell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "C2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{len(rows) + 1}"
    for column, width in enumerate(widths.values(), 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    header = list(map(text_cell, widths))
    for cell in header:
        style_header(cell)
        cell.border, cell.alignment = Border(bottom=Side("thin")), Alignment(wrap_text=True)
    sheet.append(header)
    for row in rows:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
