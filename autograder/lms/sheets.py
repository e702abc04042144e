"""Reads a CSV or xlsx file, as any spreadsheet program saves it, into rows of text."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

lazy import openpyxl

from autograder.model.errors import UserError
from autograder.model.text import decode, folded

MAX_BYTES = 50 * 2**20
MAX_ROWS = 100_000
HEADER_SEARCH = 30  # rows, for a title above the header
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[list[str]]  # as in the file, empty ones too
    separator: str = ","

    def find_header(self, *columns: Sequence[str]) -> int | None:
        """The index of the first row that has all these columns, each under any of its names."""
        for at, row in enumerate(self.rows[:HEADER_SEARCH]):
            if all(column(row, *names) is not None for names in columns):
                return at
        return None

    def below(self, header: int) -> list[tuple[int, list[str]]]:
        """The non-empty rows under a header, as wide as it, each with its number in the file."""
        width = len(self.rows[header])
        numbered = enumerate(self.rows[header + 1 :], header + 2)
        rows = [(number, row) for number, row in numbered if any(map(str.strip, row))]
        for number, row in rows:
            if any(map(str.strip, row[width:])):
                raise UserError(f"{self.path}, row {number}: more cells than the header has")
        return [
            (number, (row + [""] * width)[:width])
            for number, row in rows
            if list(map(folded, row)) != list(map(folded, self.rows[header]))
        ]


def column(header: list[str], *names: str) -> int | None:
    found = [folded(cell) for cell in header]
    return next((found.index(folded(name)) for name in names if folded(name) in found), None)


def worksheets(path: Path) -> dict[str, Table]:
    try:
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise UserError(f"{path} is a zip, but no xlsx workbook; submissions go as a PATH")
            if sum(member.file_size for member in archive.infolist()) > 10 * MAX_BYTES:
                raise UserError(f"{path} unpacks to more than {10 * MAX_BYTES // 2**20} MB")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        tables = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            cells = sheet.iter_rows(values_only=True)
            rows = [["" if cell is None else _text(cell) for cell in row] for row in cells]
            tables[sheet.title] = _table(path, rows)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is not an xlsx workbook that can be read ({error})") from error
    return tables


def _text(cell: object) -> str:
    return unicodedata.normalize("NFC", str(cell))


def _table(path: Path, rows: list[list[str]], separator: str = ",") -> Table:
    if len(rows) > MAX_ROWS and sum(map(any, rows)) > MAX_ROWS:
        raise UserError(f"{path} has more than {MAX_ROWS} rows")
    return Table(path, rows, separator)


def candidate_tables(path: Path) -> list[Table]:
    """Each sheet of a workbook, or a text file split by each separator. Callers pick by header."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 2**20} MB")
    content = path.read_bytes()
    if content.startswith(b"PK"):
        return list(worksheets(path).values())
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path} is an old .xls workbook; save it as .xlsx or CSV")
    text, tables = _text(decode(content)), []
    csv.field_size_limit(MAX_BYTES)
    for separator in SEPARATORS:
        lines = io.StringIO(text, newline="")
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        tables.append(_table(path, rows, separator))
    return sorted(tables, key=lambda table: -max(map(len, table.rows[:HEADER_SEARCH]), default=0))
