"""The rows of `marks.xlsx`, merged from all its copies. Each copy gives only its edited cells."""

import math
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from autograder.classroom.marking import writing
from autograder.classroom.marking.copies import Copies
from autograder.classroom.marking.workbook import (
    COLUMNS,
    CONFLICT,
    EXPLANATIONS,
    OVERRIDES,
    Row,
    Workbook,
    digest,
)
from autograder.classroom.matching import Entry
from autograder.classroom.setup import GradingSetup
from autograder.gradebook import scoring
from autograder.gradebook.marks import normalised
from autograder.gradebook.merging import merged
from autograder.model.errors import UserError
from autograder.model.storage import save
from autograder.model.text import folded, number

Key = tuple[str, str, str]  # the sheet, the student, and the exercise or item
ITEM = {EXPLANATIONS: "exercise", OVERRIDES: "item"}
AMOUNT = {EXPLANATIONS: "points", OVERRIDES: "value"}
# The columns that markers edit.
TYPED = ("points", "comment", "value", "reason", "for work", CONFLICT)


def as_cell(amount: float | None) -> str:
    return "" if amount is None else f"{amount:.10g}"


class Rows:
    def __init__(self, out: Path, setup: GradingSetup, entries: list[Entry]) -> None:
        questions = setup.policy.explanations.items()
        self._maximums = {
            EXPLANATIONS: {exercise: question.points for exercise, question in questions},
            OVERRIDES: scoring.overridable(setup.assignment, setup.policy),
        }
        self._say = setup.staff_words.text
        self._names = {entry.key: entry.person.name for entry in entries}
        self._ids = {alias.casefold(): entry.key for entry in entries for alias in entry.aliases}
        self.copies = Copies(out)
        latest = self.copies.latest
        self._written = self._read(latest)
        self.by_key = {key: dict(row) for key, row in self._written.items()}
        self.outdated: dict[Key, list[Row]] = defaultdict(list)  # marks of since-changed answers
        self.authors: dict[Key, str] = {}  # who edited each row in this run, if the copy says
        self.notes = self.copies.notes
        self._own_sheets = dict(latest.own_sheets) if latest and self.copies.new else {}
        for copy in self.copies.new:
            self._take_in(copy)

    def _row_numbers(self, book: Workbook | None) -> dict[Key, int]:
        """The row number of each key. A student's file name, code or e-mail becomes their id."""
        found: dict[Key, int] = {}
        if not book:
            return found
        for title, sheet in book.sheets.items():
            for line, row in sheet.rows.items():
                student, item = (
                    row["student"].strip(),
                    _matching_name(row[ITEM[title]], self._maximums[title]),
                )
                if student not in self._names:
                    student = self._ids.get(student.casefold(), student)
                if title == EXPLANATIONS and not item:  # the instructor's own row, such as a sum
                    continue
                if found.setdefault((title, student, item), line) != line:
                    where = f"{book.path}, {title}, row {line}"
                    raise UserError(f"{where}: a second row for {student} and {item}")
        return found

    def _read(self, book: Workbook | None) -> dict[Key, Row]:
        found = {}
        for key, line in self._row_numbers(book).items():
            title, student, item = key
            row = {CONFLICT: ""} | (book.sheets[title].rows[line] if book else {})
            typed = row[AMOUNT[title]].strip()
            amount = {AMOUNT[title]: as_cell(number(typed)) or typed}
            found[key] = row | {"student": student, ITEM[title]: item} | amount
        return found

    def _take_in(self, copy: Workbook) -> None:
        received = self.copies.original_of(copy)
        seen, edited, lines = self._read(received), self._read(copy), self._row_numbers(copy)
        is_current = received and received is self.copies.latest
        siblings = [] if is_current else list(map(self._read, self.copies.siblings(copy)))
        kept = []
        # Deleting an answer's row changes nothing. Deleting an override's row withdraws it.
        absent = (key for key in {**seen, **self.by_key} if key[0] == OVERRIDES)
        for key in dict.fromkeys([*edited, *absent]):
            old, new = seen.get(key), edited.get(key)
            is_repeat = any(
                _by_hand(key, new) == _by_hand(key, other.get(key)) for other in siblings
            )
            if _typed(key, old) != _typed(key, new) and not is_repeat:
                if new:
                    self._check(f"{copy.path}, {key[0]}, row {lines[key]}", key, new)
                self._merge(key, old, new, f" ({copy.author})" if copy.author else "")
                self.authors[key] = copy.author
            elif _by_hand(key, new) != _by_hand(key, self._written.get(key)):
                kept.append(" ".join(key[1:]))
        if kept:
            self.notes.append(
                f"{copy.path} is an older copy, so {len(kept)} later entries stay as they are"
                f" ({', '.join(kept[:5])}). To change them, use {self.copies.path} as it is now."
            )
        self._merge_own_sheets(received, copy)

    def _check(self, where: str, key: Key, row: Row) -> None:
        title, student, item = key
        most, typed = self._maximums[title].get(item, math.inf), row[AMOUNT[title]]
        if title == OVERRIDES and not student:
            raise UserError(f"{where}: an override needs the student's id or Neptun code")
        if title == OVERRIDES and item not in self._maximums[title]:
            raise UserError(f"{where}: the item must be one of {', '.join(self._maximums[title])}")
        if typed and ((amount := number(typed)) is None or not 0 <= amount <= most):
            allowed = f"from 0 to {most:g}" if most < math.inf else "of points"
            raise UserError(f"{where}: {typed!r} is not a number {allowed}")
        if title == OVERRIDES and typed and not row["reason"].strip():
            raise UserError(f"{where}: an override needs a reason")
        # A name that belongs to another student reveals a mistyped id.
        name, owner = row["name"], self._names.get(student, row["name"])
        known = map(folded, self._names.values())
        if folded(name) not in ("", folded(owner)) and folded(name) in known:
            raise UserError(f"{where}: the student {student} is {owner}, not {name}")

    def _merge(self, key: Key, old: Row | None, new: Row | None, author: str) -> None:
        """Applies a copy's edit of one row. Clashing edits go in the conflict column."""
        current, seen, edited = self.by_key.get(key), _typed(key, old), _typed(key, new)
        if new and key[0] == EXPLANATIONS:
            new = new | {"answer": (old or new)["answer"]}
            if current and normalised(current["answer"]) != normalised(new["answer"]):
                self.outdated[key].append(new)
                return
        if seen and edited and edited.get(AMOUNT[key[0]]) != seen.get(AMOUNT[key[0]]):
            edited.pop(CONFLICT, None)  # entering a new value resolves the conflict
        cells, conflicts = merged(seen, edited, _typed(key, current))
        if cells is None and not conflicts and key[0] == OVERRIDES:
            self.by_key.pop(key, None)
            return
        cells, notes = dict(cells or edited or {}), []
        for keys in conflicts:
            if not (keys and edited):
                notes.append(self._say("conflict.emptied", author=author))
            elif keys[0] in TYPED:
                value = edited.get(keys[0], "–")
                notes.append(
                    self._say("conflict.other", author=author, column=keys[0], value=value)
                )
            else:  # in a column of the instructor's own
                cells[keys[0]] = f"{cells.get(keys[0], '')} | {edited.get(keys[0], '')}"
        cells[CONFLICT] = "; ".join(filter(None, (cells.get(CONFLICT), *notes)))
        shown = current or new or {}
        self.by_key[key] = shown | dict.fromkeys(_typed(key, shown) or (), "") | cells

    def _merge_own_sheets(self, received: Workbook | None, copy: Workbook) -> None:
        seen, edited = received.own_sheets if received else {}, copy.own_sheets
        self._own_sheets, conflicts = merged(seen, edited, self._own_sheets)
        for title in (title for (title,) in conflicts if title in edited):
            self._own_sheets[other := f"{title[:18]} {digest(copy.content)}"] = edited[title]
            self.notes.append(f"Two copies changed the sheet {title}; the second is now {other}.")

    def save(self) -> None:
        copies, latest = self.copies, self.copies.latest
        if copies.is_stale():
            raise UserError(f"{copies.path} was saved just now; run the command again")
        if latest and latest.stamp and not copies.new and self.by_key == self._written:
            content = latest.content
        else:
            content = self._new_version(
                next((c for c in copies.new if c.path == copies.path), latest)
            )
        try:
            save(copies.path, content, durable=True)
        except PermissionError:  # Excel on Windows locks an open file
            self.notes.append(
                f"{copies.path} is open: your marks are in, but it shows no new work."
            )

    def _new_version(self, original: Workbook | None) -> bytes:
        copies, lines = self.copies, self._row_numbers(original)
        own_sheets = self._own_sheets if copies.new or not original else original.own_sheets
        keys = sorted(self.by_key, key=lambda key: key[::-1])
        rows = {t: [(lines.get(k), self.by_key[k]) for k in keys if k[0] == t] for t in COLUMNS}
        stamp = digest(repr([original and digest(original.content), rows, own_sheets]).encode())
        content = writing.updated(original, rows, own_sheets, stamp)
        received = copies.original_of(original) if original in copies.new and original else None
        known = {row for book in (original, received) if book for row in book.own_rows()}
        for book in filter(None, (copies.latest, *copies.new)):
            if not known.issuperset(book.own_rows()):
                self.notes.append(f"Some rows of your own stay only in {copies.archive_path(book)}")
        copies.keep(stamp, content)
        return content


def _typed(key: Key, row: Row | None) -> Row | None:
    """The non-empty cells that markers edit. None for an override that has no row."""
    ours = COLUMNS[key[0]].keys() - TYPED
    cells = {name: text for name, text in (row or {}).items() if text and name not in ours}
    return cells if row or key[0] == EXPLANATIONS else None


def _by_hand(key: Key, row: Row | None) -> Row:
    """As `_typed`, without "for work", which Vidra fills in itself."""
    return {name: text for name, text in (_typed(key, row) or {}).items() if name != "for work"}


def _matching_name(typed: str, names: Collection[str]) -> str:
    """The entry of `names` that matches in any letter case, or else the text as typed."""
    typed = typed.strip()
    if typed in names:
        return typed
    return next((name for name in names if name.lower() == typed.lower()), typed)
