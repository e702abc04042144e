"""The one way in which a grade changes. A preview is the same step, not stored."""

from collections.abc import Iterable
from dataclasses import replace

from autograder.gradebook import edits, events, reasons, scoring
from autograder.gradebook.counting import Counting
from autograder.gradebook.state import Gradebook, GradedAttempt, GradingRules, Ledger, Move
from autograder.model.assignment import Assignment
from autograder.model.grade import MISSING, Grade


def step(
    assignment: Assignment, book: Gradebook, event: events.GradeEvent
) -> tuple[Gradebook, list[Move]]:
    """Raises `Declined` for an entry that is wrong, changes nothing, or undoes a colleague's."""
    rules, touched = book.rules, _touched(assignment, book, event)
    if isinstance(event, events.RulesChanged):
        rules = edits.rules(assignment, book, event)
    ledgers, moves = dict(book.ledgers), []
    for student, ledger in touched.items():
        old = book.ledgers.get(student) or Ledger(ledger.enrolment)
        before = grade_of(assignment, book.rules, old)
        after = Counting(assignment, rules, ledger).grade()
        ledgers[student] = replace(ledger, grade=after)
        why = *reasons.of_entries(old, ledger, rules), *reasons.of_grade(before, after)
        if why or before.total != after.total:
            full_why = *event.why, *why
            moves.append(Move(event.at, student, before.total, after.total, full_why, event.by))
    return Gradebook(rules, ledgers), moves


def grade_of(assignment: Assignment, rules: GradingRules, ledger: Ledger) -> Grade:
    """The stored grade, or a "missing" one if there is none yet."""
    person = ledger.enrolment.person
    return ledger.grade or Grade(person, MISSING, scoring.out_of(assignment, rules.policy))


def _touched(
    assignment: Assignment, book: Gradebook, event: events.GradeEvent
) -> dict[str, Ledger]:
    """The affected ledgers, with the event applied but their grades not yet updated."""
    match event:
        case events.Enrolled(student, enrolment) | events.Attempted(student, enrolment):
            ledger = replace(book.ledgers.get(student) or Ledger(enrolment), enrolment=enrolment)
            new = [event.attempt] if isinstance(event, events.Attempted) else []
            return {student: _with_attempts(ledger, new)}
        case events.Regraded(attempts):
            return {s: _with_attempts(book.ledgers[s], new) for s, new in attempts.items()}
        case events.Marked():
            return edits.mark(book, event)
        case events.Overridden(student):
            return {student: edits.override(assignment, book, event)}
        case events.Accepted(student):
            return {student: edits.acceptance(book.ledgers[student], event)}
    return book.ledgers


def _with_attempts(ledger: Ledger, new: Iterable[GradedAttempt]) -> Ledger:
    by_number = {attempt.number: attempt for attempt in (*ledger.attempts, *new)}
    return replace(ledger, attempts=tuple(by_number[number] for number in sorted(by_number)))
