"""Everything after grading: the policy, then the pages, tables and upload files."""

import base64
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom import matching, notices
from autograder.classroom.accepting import AcceptRequest
from autograder.classroom.comparison import Code, Comparison
from autograder.classroom.gradebook_file import GradebookFile
from autograder.classroom.marking.marks import Marks
from autograder.classroom.matching import Entry
from autograder.classroom.recording import Recording
from autograder.classroom.setup import GradingSetup
from autograder.classroom.similarity import Fingerprint
from autograder.classroom.store import Store, StoredResult
from autograder.classroom.uploads import Outgoing, Uploads
from autograder.gradebook.state import Move
from autograder.intake.handins import file_name
from autograder.model.errors import UserError
from autograder.model.grade import Grade
from autograder.model.notice import Notice
from autograder.model.result import NOTHING, Result
from autograder.model.storage import save
from autograder.model.text import folded
from autograder.report import grade_tables, overview, work_page
from autograder.report.feedback import Feedback


@dataclass(frozen=True)
class Publication:
    grades: dict[str, Grade]
    notices: list[Notice]
    moves: list[Move]
    outgoing: Outgoing


class Publisher:
    """Keeps one full result in memory at a time, and of the others only what the tables need."""

    def __init__(
        self,
        setup: GradingSetup,
        out: Path,
        store: Store,
        marks: Marks,
        book: GradebookFile,
        comparison: Comparison,
        replaced: Collection[str],
    ):
        self._setup, self._out = setup, out
        self._store, self._marks, self._book = store, marks, book
        self._comparison = comparison
        self._uploads = Uploads(setup.roster, out, replaced, book.earlier_shares())
        self._rows: dict[str, overview.StudentRow] = {}
        # By hand-in, with its first author's id: a team has one hand-in.
        self._fingerprints: dict[str, tuple[str, Fingerprint]] = {}
        self._notices: list[Notice] = []

    def publish(self, entries: list[Entry], decision: AcceptRequest | None) -> Publication:
        if self._setup.assignment.is_personal and self._setup.roster:
            entries = matching.with_codes_checked(entries, dict(self._typed_codes(entries)))
        recording = Recording(self._setup, self._book, self._marks, decision)
        for entry in sorted(entries, key=lambda e: (folded(e.person.name), e.student)):
            record = self._record(entry)
            self._add(entry, record, recording.enter(entry, record))
        # Save the workbook first, or a crash in between would tie new overrides to unseen work.
        self._marks.rows.save()
        self._book.write()
        grades = {student: row.grade for student, row in self._rows.items()}
        self._write_tables(grades)
        upload = self._uploads.write()
        of_class = notices.of_class(self._setup, entries, grades, self._marks.rows)
        noticed = notices.in_order([*self._notices, *recording.notices, *of_class, *upload.notices])
        self._write_report(entries, noticed)
        moved = recording.moves()
        moves = [replace(moved[e.key], student=e.student) for e in entries if e.key in moved]
        return Publication(grades, noticed, moves, upload)

    def _typed_codes(self, entries: list[Entry]) -> Iterator[tuple[str, str]]:
        for record in filter(None, (self._record(entry) for entry in entries)):
            if record.result.typed_code is not None and not record.result.is_blank:
                yield record.student, record.result.typed_code

    def _record(self, entry: Entry) -> StoredResult | None:
        if not entry.hand_in:
            return None
        if not (record := self._store.load(entry.hand_in.student)):
            raise UserError(f"{self._store.folder} changed during the run; run the command again")
        return record

    def _add(self, entry: Entry, record: StoredResult | None, grade: Grade) -> None:
        result = record.result if record else None
        self._write_pages(entry, result, grade)
        self._rows[entry.student] = overview.StudentRow.of(
            entry.student, grade, result, file_name(entry.student), self._save_figures(result)
        )
        self._notices += notices.of_student(self._setup.staff_words, entry, grade, result)
        if record and (code := record.result.code) and record.student not in self._fingerprints:
            self._fingerprints[record.student] = entry.student, self._comparison.fingerprint(code)

    def _write_pages(self, entry: Entry, result: Result | None, grade: Grade) -> None:
        setup, name, file = self._setup, entry.person.name, f"{file_name(entry.student)}.html"
        feedback = Feedback(setup.assignment, setup.student_words, result or NOTHING)
        page = feedback.html(name, grade) if result else ""
        self._uploads.add(entry, grade, feedback, page)
        if result:
            save(self._out / "feedback" / file, page)
            self._write_staff_page(file_name(entry.student), result, grade)

    def _write_staff_page(self, name: str, result: Result, grade: Grade) -> None:
        path, words = self._out / "code" / f"{name}.html", self._setup.staff_words
        earlier = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        context = work_page.context(self._setup.assignment, words, result, grade, earlier)
        save(path, work_page.html(context, words, name))

    def _save_figures(self, result: Result | None) -> dict[str, str]:
        """Returns each figure's URL. SVGs stay data URLs: as files they could run scripts."""
        addresses = dict(result.figures if result else {})
        for name, url in addresses.items():
            kind, _, content = url.removeprefix("data:image/").partition(";base64,")
            with suppress(ValueError):
                if kind.isalpha():
                    save(self._out / "figures" / f"{name}.{kind}", base64.b64decode(content))
                    addresses[name] = f"figures/{name}.{kind}"
        return addresses

    def _write_tables(self, grades: dict[str, Grade]) -> None:
        assignment, words = self._setup.assignment, self._setup.staff_words
        save(self._out / "grades.csv", grade_tables.csv_text(assignment, grades))
        save(self._out / "grades.xlsx", grade_tables.workbook(assignment, grades, words))

    def _write_report(self, entries: list[Entry], noticed: list[Notice]) -> None:
        def code_of(students: Collection[str]) -> dict[str, Code]:
            records = {e.student: self._record(e) for e in entries if e.student in students}
            return {student: one.result.code if one else () for student, one in records.items()}

        similar = self._comparison.groups(dict(self._fingerprints.values()), code_of)
        words = self._setup.staff_words
        context = overview.context(self._setup.assignment, self._rows, noticed, similar, words)
        save(self._out / "report.html", overview.html(context, words))
