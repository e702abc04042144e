"""`marks.xlsx` as a file: its sheets' rows, and a copy of every version that was saved."""

import hashlib
from pathlib import Path

from autograder.lms import sheets
from autograder.model.errors import UserError
from autograder.model.storage import save
from autograder.report import tables

# Each sheet's headers, with the width of their columns.
EXPLANATIONS, OVERRIDES = "Explanations", "Overrides"
COLUMNS = {
    EXPLANATIONS: {
        "student": 14, "name": 22, "exercise": 9, "answer": 70, "rubric": 40, "out of": 7,
        "points": 8, "comment": 35, "earlier points": 13, "earlier answer": 50,
    },
    OVERRIDES: {"student": 14, "name": 22, "item": 14, "value": 8, "reason": 70, "for work": 12},
}  # fmt: skip

Rows = dict[str, dict[str, str]]  # the cells by header, under words that tell where the row is


class Workbook:
    def __init__(self, out: Path) -> None:
        self._path, self._copies = out / "marks.xlsx", out / "records" / "marks"
        self._content = b""
        self.rows: dict[str, Rows] = {title: {} for title in COLUMNS}
        if not self._path.exists() and (self._copies / "latest.xlsx").exists():
            save(self._path, (self._copies / "latest.xlsx").read_bytes())
        if self._path.exists():
            self._content = self._path.read_bytes()
            book = sheets.worksheets(self._path)
            self.rows = {title: self._read(title, book.get(title)) for title in COLUMNS}

    def _read(self, title: str, table: sheets.Table | None) -> Rows:
        headers = COLUMNS[title]
        for at, row in enumerate(table.rows[: sheets.HEADER_SEARCH] if table else ()):
            columns = {name: i for name in headers if (i := sheets.column(row, name)) is not None}
            if table and len(columns) == len(headers):
                return {
                    f"{self._path}, {title}, row {n}": {k: cells[i] for k, i in columns.items()}
                    for n, cells in table.below(at)
                }
        raise UserError(f"{self._path} needs a sheet {title} with the columns {', '.join(headers)}")

    def is_stale(self) -> bool:
        return self._path.exists() and self._path.read_bytes() != self._content

    def save(self, rows: dict[str, list[list[tables.Cell]]]) -> None:
        """The instructor's own file, with its formatting, stays for as long as no cell changes."""
        if self.is_stale():
            raise UserError(f"{self._path} was saved just now; run the command again")
        if self._content:
            version = hashlib.sha256(self._content).hexdigest()[:12]
            save(self._copies / f"{version}.xlsx", self._content, durable=True)
        old = [[list(row.values()) for row in self.rows[title].values()] for title in COLUMNS]
        new = [[list(map(tables.written, row)) for row in rows[title]] for title in COLUMNS]
        if new != old or not self._content:
            book = (tables.Sheet(t, COLUMNS[t], rows[t], wraps=t == EXPLANATIONS) for t in COLUMNS)
            self._content = tables.xlsx(book)
            save(self._path, self._content, durable=True)
        save(self._copies / "latest.xlsx", self._content, durable=True)
