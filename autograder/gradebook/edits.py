"""Applies a person's edit to the gradebook, or raises `Declined` with the reason."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from autograder.gradebook import deadlines, events, marks, scoring
from autograder.gradebook.counting import Counting, is_doubted, used
from autograder.gradebook.events import Declined
from autograder.gradebook.merging import merged
from autograder.gradebook.state import Gradebook, GradingRules, Ledger
from autograder.model.assignment import Assignment
from autograder.model.grade import DAYS_LATE, TOTAL, Mark, Override
from autograder.model.result import Status


def current_mark(ledgers: list[Ledger], exercise: str, answer: str) -> Mark | None:
    """The mark that any of these students has for this answer."""
    return marks.given_for(answer, (m for one in ledgers for m in one.marks.get(exercise, ())))


def _fields(mark: Mark | None) -> dict[str, Any]:
    """The fields to merge. Points and rubric items are one field, so two markers' never add up."""
    mark = mark or Mark("")
    return {"score": (mark.points, mark.items), "comment": mark.comment, "conflict": mark.conflict}


def mark(book: Gradebook, event: events.Marked) -> dict[str, Ledger]:
    exercise, answer = event.exercise, event.mark.answer
    if not (question := book.rules.policy.explanations.get(exercise)):
        raise Declined("no_question")
    current = current_mark([book.ledgers[s] for s in event.students], exercise, answer)
    fields, conflicts = merged(_fields(event.seen), _fields(event.mark), _fields(current))
    if conflicts:
        raise Declined("marked_meanwhile", by=current.by if current else "")
    points, items = fields.pop("score")
    if not 0 <= (points or 0) <= question.points:
        raise Declined("range", most=question.points)
    if not book.rules.rubrics.get(exercise, {}).keys() >= set(items):
        raise Declined("no_item")
    new, changed = Mark(answer, points, items=items, by=event.by, **fields), {}
    for student in event.students:
        ledger = book.ledgers[student]
        own = marks.given_for(answer, given := ledger.marks.get(exercise, ()))
        if _fields(own) != _fields(new):
            given = *(other for other in given if other is not own), new
            changed[student] = replace(ledger, marks=ledger.marks | {exercise: given})
    if not changed:
        raise Declined("unchanged")
    return changed


def _overrides_to_keep(ledger: Ledger, part: str, work: str) -> tuple[Override, ...]:
    """This part's overrides that decided a doubt in another attempt, which must stay decided."""
    current = ledger.overrides.get(part)
    every = (*current.earlier, replace(current, earlier=())) if current else ()
    doubted = {one.work for one in ledger.attempts if is_doubted(one, part)} - {work}
    return tuple(one for one in every if one.work in doubted)


def override(assignment: Assignment, book: Gradebook, event: events.Overridden) -> Ledger:
    ledger, item, new = book.ledgers[event.student], event.item, event.override
    if new:
        most = scoring.overridable(assignment, book.rules.policy).get(item)
        counted = Counting(assignment, book.rules, ledger).counted()
        if most is None or not 0 <= new.value <= most:
            raise Declined("range", most=most or 0)
        if item != TOTAL and counted.status != Status.GRADED:
            raise Declined("no_work")
        if item == DAYS_LATE and not book.rules.policy.late:
            raise Declined("no_penalty")
        # Days late are set for the last attempt, which may then become the one that counts.
        target = (used(ledger) or [counted])[-1] if item == DAYS_LATE else counted
        new = replace(new, work=new.work or target.work)
        new = replace(new, earlier=_overrides_to_keep(ledger, item, new.work))
    current = ledger.overrides.get(item)
    new, conflicts = merged(event.seen, new, current)
    if conflicts:
        raise Declined("overridden_meanwhile")
    if new == current:
        raise Declined("unchanged" if current else "no_override")
    others = {key: value for key, value in ledger.overrides.items() if key != item}
    return replace(ledger, overrides=others | ({item: new} if new else {}))


def acceptance(ledger: Ledger, event: events.Accepted) -> Ledger:
    named = {(one.doubt, one.work) for one in event.acceptances}
    in_force = {(one.doubt, one.work) for one in ledger.accepted}
    if event.is_undo:
        accepted = tuple(one for one in ledger.accepted if (one.doubt, one.work) not in named)
    else:
        fresh = (one for one in event.acceptances if (one.doubt, one.work) not in in_force)
        accepted = *ledger.accepted, *fresh
    if accepted == ledger.accepted:
        raise Declined("unchanged")
    return replace(ledger, accepted=accepted)


def _value_at(keys: tuple[str, ...], fields: Any) -> object:
    return _value_at(keys[1:], fields.get(keys[0], "–")) if keys else fields


def rules(assignment: Assignment, book: Gradebook, event: events.RulesChanged) -> GradingRules:
    old = book.rules
    sides = (r.chosen_settings for r in (event.seen, event.rules, old))
    fields, conflicts = merged(*sides)
    if conflicts:
        theirs = (f"{'.'.join(keys[-2:])} = {_value_at(keys, fields)}" for keys in conflicts)
        raise Declined("set_meanwhile", settings="; ".join(theirs))
    try:
        new = GradingRules.model_validate(fields)
    # Such as a late penalty after a colleague removed the deadline.
    except ValidationError as error:
        raise Declined("set_meanwhile", settings="deadline") from error
    new = new.model_copy(update={"policy": assignment.with_own_marking(new.policy)})
    if new == old.model_copy(update={"released_at": None}):
        raise Declined("unchanged")
    if new.release == "deadline" and not new.policy.deadline:
        raise Declined("no_deadline")
    for ledger in book.ledgers.values() if new.rubrics != old.rubrics else ():
        for exercise, given in ledger.marks.items():
            if any(item not in new.rubrics.get(exercise, {}) for m in given for item in m.items):
                raise Declined("item_in_use")
    return new.model_copy(update={"released_at": deadlines.class_release(new, old, event.at)})
