"""What needs the instructor's attention, the gravest first."""

from collections.abc import Iterator, Mapping, Sequence

from autograder.classroom.marking.rows import AMOUNT, Rows
from autograder.classroom.marking.workbook import EXPLANATIONS
from autograder.classroom.matching import Entry
from autograder.classroom.setup import GradingSetup
from autograder.gradebook import deadlines
from autograder.model.grade import DAYS_LATE, TOTAL, WAITING, Grade, Hold
from autograder.model.message import Catalogue, Message
from autograder.model.notice import Notice
from autograder.model.result import Result
from autograder.report.titles import title_message

ORDER = (
    "grader_error", "unreadable", "old_export", "old_grades", "second_upload", "new_work", "kept",
    "letter_grade", "reopened", "team_reopens", *Hold, "solution", "unchecked_code",
    "not_taken", "idle_override", "stray_marks", "stray_extension", "early_extension", "no_time",
    "missing", "several_files", "left_out", "replaces",
)  # fmt: skip


def about(words: Catalogue, item: str, text: str | Message) -> Message:
    return Message("detail.about", {"title": title_message(item, words), "text": text})


def _conflicts(words: Catalogue, grade: Grade) -> list[Message]:
    conflicts = {key: mark.conflict for key, mark in grade.marks.items()}
    conflicts |= {item: override.conflict for item, override in grade.overrides.items()}
    return [about(words, item, conflict) for item, conflict in conflicts.items() if conflict]


def of_student(
    words: Catalogue, entry: Entry, grade: Grade, result: Result | None
) -> Iterator[Notice]:
    student, typed = entry.student, Message("detail.typed", {"code": result and result.typed_code})
    # Doubts are listed by group.
    for hold in (hold for hold in grade.holds if hold is not Hold.DOUBT):
        details: dict[Hold | None, Sequence[str | Message]] = {
            entry.mismatch: [", ".join(entry.candidates)],
            Hold.FOREIGN_CODE: [typed],
            Hold.UNSURE_CODE: [typed],
            Hold.CONFLICT: _conflicts(words, grade),
        }
        yield from (Notice(hold, student, detail) for detail in details.get(hold) or [""])
    is_checked = entry.own_codes or entry.mismatch or entry.is_code_unsure
    if result and result.typed_code is not None and not is_checked:
        yield Notice("unchecked_code", student, typed)
    if result and result.is_solution:
        yield Notice("solution", student)
    if TOTAL in grade.overrides:
        return
    if grade.overrides and not grade.parts:
        for item in grade.overrides:
            yield Notice("idle_override", student, title_message(item, words))
    if not result:
        kind = "old_export" if grade.person.has_handed_in else "missing"
        yield from [] if entry.mismatch or grade.status == WAITING else [Notice(kind, student)]
    elif result.fault:
        yield Notice("grader_error", student, result.fault)
    elif result.cause:
        yield Notice("unreadable", student, result.cause)
    elif result.passed_over:
        files = {"file": result.file, "others": ", ".join(result.passed_over)}
        yield Notice("several_files", student, Message("detail.files", files))
    if result and result.left_out:
        yield Notice("left_out", student, ", ".join(result.left_out))


def of_class(
    setup: GradingSetup, entries: list[Entry], grades: Mapping[str, Grade], rows: Rows
) -> Iterator[Notice]:
    """Notices on settings and marks that would otherwise be ignored silently."""
    policy = setup.policy
    for who in deadlines.stray_extensions((entry.person for entry in entries), policy):
        yield Notice("stray_extension", who)
    yield from (Notice("early_extension", who) for who in deadlines.early_extensions(policy))
    authors, keys, stray = {e.author for e in entries}, {e.key for e in entries}, set()
    for (title, student, item), row in rows.by_key.items():
        if row[AMOUNT[title]] and student not in (authors if title == EXPLANATIONS else keys):
            stray.add(student)
        elif row.get("value") == "" and item != DAYS_LATE:  # Vidra adds these empty rows itself
            yield Notice("idle_override", student, title_message(item, setup.staff_words))
    yield from (Notice("stray_marks", student) for student in sorted(stray))
    for student, grade in grades.items():
        is_untimed = not grade.person.submitted_at and DAYS_LATE not in grade.overrides
        is_unflagged = grade.person.is_late is None and Hold.OLD_ROSTER not in grade.holds
        if policy.late and grade.parts and is_untimed and is_unflagged:
            yield Notice("no_time", student)


def in_order(notices: list[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda notice: ORDER.index(notice.kind))
