"""Everything after grading: the policy, then the pages, tables and upload files."""

import json
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom import changes, grades, notices, uploads
from autograder.classroom.comparison import Comparison
from autograder.classroom.course import Course
from autograder.classroom.marks import Marks
from autograder.classroom.matching import Entry
from autograder.classroom.store import Record, Store
from autograder.intake.handins import file_name
from autograder.model.grade import Grade
from autograder.model.message import Message
from autograder.model.result import Result, Status
from autograder.model.storage import save
from autograder.model.text import folded
from autograder.report import grade_tables, gradescope, overview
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


def _settle(
    course: Course, entry: Entry, result: Result | None, marks: Marks, others: Set[str]
) -> Grade:
    student, person = entry.key, entry.person
    marks.adopt(student, {a for a in (entry.student, person.code, person.email) if a not in others})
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
    comparison, parcel = Comparison(assignment), uploads.Parcel(course.roster)
    rows, standings = {}, {}
    keys = {entry.key: entry.student for entry in entries}
    compared: dict[str, str] = {}
    noticed: list[Message] = []
    for entry in sorted(entries, key=lambda e: (folded(e.person.name), e.student)):
        student, name = entry.student, file_name(entry.student)
        record = records[entry.hand_in.student] if entry.hand_in else None
        result = record.result if record else None
        grade = _settle(course, entry, result, marks, keys.keys())
        rows[student] = overview.Row(grade, result, name)
        standings[entry.key] = changes.Standing.of(grade, record.basis if record else None)
        noticed += notices.of_student(entry, grade, result)
        whole = replace(record.result, code=store.code_of(record)) if record else NOTHING
        feedback = Feedback(assignment, course.student_words, whole)
        page = feedback.html(entry.person.name, grade) if record else ""
        parcel.add(entry, grade, feedback, page)
        if record:
            save(out / "feedback" / f"{name}.html", page)
        if record and whole.code:
            save(out / "code" / f"{name}.html", overview.code_page(entry.person.name, whole, words))
            if record.student not in compared:  # a team shares one hand-in
                comparison.add(student, whole.code_lines)
                compared[record.student] = student

    settled = {student: row.grade for student, row in rows.items()}
    save(out / "grades.csv", grade_tables.csv_text(assignment, settled))
    upload = parcel.write(out / "upload")
    noticed += [*notices.of_class(settled, keys, marks, course.policy), *upload.notices]
    noticed = notices.in_order(noticed)
    owned = {student: records[work] for work, student in compared.items()}
    pairs = comparison.pairs(lambda s: replace(NOTHING, code=store.code_of(owned[s])).code_lines)
    save(out / "report.html", overview.html(assignment, rows, noticed, pairs, words))
    marks.save({entry.key: entry.person.name for entry in entries})
    save(out / "grades.xlsx", grade_tables.workbook(assignment, settled, words))
    moves = [replace(move, student=keys[move.student]) for move in changes.record(out, standings)]
    return Publication(settled, noticed, moves, upload.steps)
