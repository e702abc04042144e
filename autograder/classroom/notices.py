"""What needs the instructor's attention, the gravest first."""

from collections.abc import Iterator, Mapping

from autograder.classroom import grades
from autograder.classroom.marks import Marks
from autograder.classroom.matching import Entry
from autograder.model.grade import Grade
from autograder.model.message import Message
from autograder.model.policy import Policy
from autograder.model.result import Result

ORDER = (
    "grader_error", "unmatched", "ambiguous", "foreign_code", "unreadable",
    "answer_changed", "unmarked", "unchecked_code",
    "days_late", "stray_marks", "stray_extension", "no_time", "draft", "locked", "missing",
    "several_files", "replaces",
)  # fmt: skip


def _notice(kind: str, student: str, detail: str = "") -> Message:
    return Message(f"notice.{kind}", {"student": student, "detail": detail})


def of_student(entry: Entry, grade: Grade, result: Result | None) -> Iterator[Message]:
    student = entry.student
    for hold in grade.holds:
        details = {entry.doubt: ", ".join(entry.candidates)}
        details["foreign_code"] = f'"{result.typed_code if result else ""}"'
        yield _notice(hold, student, details.get(hold, ""))
    if result and result.typed_code is not None and not entry.own_codes and not entry.doubt:
        yield _notice("unchecked_code", student, f'"{result.typed_code}"')
    if grades.TOTAL in grade.overrides:
        return
    if not result:
        yield from [] if entry.doubt else [_notice("missing", student)]
    elif result.fault:
        yield _notice("grader_error", student, result.fault)
    elif result.cause:
        yield Message("notice.unreadable", {"student": student, "cause": result.cause})
    elif result.passed_over:
        yield _notice("several_files", student, f"{result.file} > {', '.join(result.passed_over)}")


def of_class(
    entries: list[Entry], settled: Mapping[str, Grade], marks: Marks, policy: Policy
) -> Iterator[Message]:
    """Settings and marks that would otherwise be ignored without a word."""
    known = {name for grade in settled.values() for name in grades.identifiers(grade.person)}
    for who in policy.extensions:
        if who.casefold() not in known:
            yield _notice("stray_extension", who)
    marked = {s for s, own in marks.explanations.items() if any(m.points for m in own.values())}
    overridden = {student for student, own in marks.overrides.items() if own}
    stray = (marked - {e.author for e in entries}) | (overridden - {e.key for e in entries})
    yield from (_notice("stray_marks", student) for student in sorted(stray))
    for student, grade in settled.items():
        is_untimed = not grade.person.submitted_at and grades.DAYS_LATE not in grade.overrides
        if policy.late and grade.parts and is_untimed and grade.person.is_late is None:
            yield _notice("no_time", student)


def in_order(notices: list[Message]) -> list[Message]:
    return sorted(notices, key=lambda notice: ORDER.index(notice.key.removeprefix("notice.")))
