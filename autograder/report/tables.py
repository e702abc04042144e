"""CSV and xlsx files in which users' text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

lazy import xlsxwriter

Cell = str | float | None

MAX_EXCEL_TEXT = 32_000


@dataclass(frozen=True)
class OutputSheet:
    title: str
    widths: dict[str, int]  # by header
    rows: list[list[Cell]]
    wraps: bool = False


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
    """Text that comes back from a workbook as it went in."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "", unicodedata.normalize("NFC", text))
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_ ", text)[:MAX_EXCEL_TEXT]


def xlsx(sheets: Iterable[OutputSheet]) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        head = {"bold": True, "bottom": 1, "bg_color": "#E9EDF3", "text_wrap": True}
        bold = book.add_format(head)
        for sheet in sheets:
            page = book.add_worksheet(sheet.title)
            style = book.add_format({"valign": "top", "text_wrap": sheet.wraps})
            for index, (header, width) in enumerate(sheet.widths.items()):
                page.set_column(index, index, width, style)
                page.write_string(0, index, header, bold)
            for line, row in enumerate(sheet.rows, 1):
                for index, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        page.write_string(line, index, for_excel(cell))
                    elif isinstance(cell, int | float):
                        page.write_number(line, index, cell)
            page.freeze_panes(1, 2)
            page.autofilter(0, 0, len(sheet.rows), len(sheet.widths) - 1)
    return buffer.getvalue()
