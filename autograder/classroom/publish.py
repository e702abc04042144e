"""Everything after grading: the policy, then the pages, tables and upload files."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom import changes, grades, notices, similarity, uploads
from autograder.classroom.course import Course
from autograder.classroom.marks import Marks
from autograder.classroom.matching import Entry
from autograder.classroom.store import Record, Store
from autograder.intake.handins import file_name
from autograder.model.grade import Grade
from autograder.model.message import Message
from autograder.model.result import Result, Status
from autograder.model.storage import save
from autograder.report import grade_tables, gradescope, notebook, overview
from autograder.report.feedback import Feedback

NOTHING = Result(Status.EMPTY)  # in place of the result of a student who handed in nothing


@dataclass(frozen=True)
class Publication:
    grades: dict[str, Grade]
    notices: list[Message]
    moves: list[changes.Move]
    steps: list[str]


def save_results(course: Course, out: Path, students: Iterable[str], result: Result) -> None:
    words = course.student_words
    document = gradescope.results(result, Feedback(course.assignment, words, result), words)
    text = json.dumps(document, ensure_ascii=False)
    for student in students:
        save(out / "results" / f"{file_name(student)}.json", text)


def _settle(course: Course, entry: Entry, result: Result | None, marks: Marks) -> Grade:
    student = entry.student
    if result and result.parts:
        marks.follow(student, result.explanations)
    entered = marks.explanations[student], marks.overrides[student]
    grade = grades.settle(
        course.assignment,
        course.policy,
        entry.person,
        result,
        *entered,
        entry.doubt,
        entry.own_codes,
    )
    if "days_late" in grade.holds:
        marks.ask_days_late(student)
    return grade


def publish(
    course: Course,
    out: Path,
    entries: list[Entry],
    records: Mapping[str, Record],
    store: Store,
    marks: Marks,
) -> Publication:
    assignment, words = course.assignment, course.staff_words
    comparison, parcel = _Comparison(course, store), uploads.Parcel(course.roster)
    rows, standings = {}, {}
    noticed: list[Message] = []
    for entry in sorted(entries, key=lambda e: (e.person.name.casefold(), e.student)):
        student, name = entry.student, file_name(entry.student)
        record = records[entry.hand_in.student] if entry.hand_in else None
        result = record.result if record else None
        grade = _settle(course, entry, result, marks)
        rows[student] = overview.Row(grade, result, name)
        standings[student] = changes.Standing.of(grade, record.basis if record else None)
        noticed += notices.of_student(entry, grade, result)
        whole = replace(record.result, code=store.code_of(record)) if record else NOTHING
        feedback = Feedback(assignment, course.student_words, whole)
        page = feedback.html(entry.person.name, grade) if record else ""
        parcel.add(entry, grade, feedback, page)
        if record:
            save(out / "feedback" / f"{name}.html", page)
        if record and whole.code:
            save(out / "code" / f"{name}.html", overview.code_page(entry.person.name, whole, words))
            comparison.add(student, record, whole)

    settled = {student: row.grade for student, row in rows.items()}
    save(out / "grades.csv", grade_tables.csv_text(assignment, settled))
    upload = parcel.write(out / "upload")
    noticed += [*notices.of_class(settled, marks, course.policy), *upload.notices]
    noticed = notices.in_order(noticed)
    save(out / "report.html", overview.html(assignment, rows, noticed, comparison.pairs(), words))
    marks.save({student: grade.person.name for student, grade in settled.items()})
    save(out / "grades.xlsx", grade_tables.workbook(assignment, settled, words))
    return Publication(settled, noticed, changes.record(out, standings), upload.steps)


class _Comparison:
    """Fingerprints each hand-in once, even where a team shares it."""

    def __init__(self, course: Course, store: Store) -> None:
        self._store = store
        template, solution = notebook.template_and_solution(course.assignment)
        self._given = {line.strip() for line in template}
        self._expected = similarity.fingerprint(solution, self._given)
        self._prints: dict[str, similarity.Fingerprint] = {}
        self._owners: dict[str, tuple[str, Record]] = {}

    def add(self, student: str, record: Record, whole: Result) -> None:
        self._owners[record.student] = student, record
        self._prints[record.student] = similarity.fingerprint(whole.code_lines, self._given)

    def pairs(self) -> list[tuple[float, overview.Excerpt, overview.Excerpt]]:
        def excerpt(pair: similarity.Pair, side: int) -> overview.Excerpt:
            student, record = self._owners[pair.works[side]]
            lines = replace(record.result, code=self._store.code_of(record)).code_lines
            return overview.Excerpt(student, lines, pair.lines[side])

        found = similarity.similar_pairs(self._prints, self._expected)
        return [(pair.share, excerpt(pair, 0), excerpt(pair, 1)) for pair in found]
