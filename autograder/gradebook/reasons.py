"""What a row of the history says: what was entered, and what that did to the grade."""

from collections.abc import Iterator

from autograder.gradebook import marks
from autograder.gradebook.state import GradingRules, Ledger
from autograder.model.grade import Grade, Hold, kind_of
from autograder.model.message import Message


def of_entries(old: Ledger, new: Ledger, rules: GradingRules) -> Iterator[Message]:
    for exercise, given in new.marks.items():
        for mark in (mark for mark in given if mark not in old.marks.get(exercise, ())):
            points = marks.points_of(mark, exercise, rules)
            key = "why.unmarked" if points is None else "why.marked"
            yield Message(
                key, {"item": exercise, "value": points, "reason": _in_brackets(mark.comment)}
            )
            yield from _conflict(mark.conflict)
    for item in sorted(old.overrides.keys() | new.overrides.keys()):
        if not (override := new.overrides.get(item)):
            yield Message("why.withdrawn_from", {"item": item})
        elif override != old.overrides.get(item):
            params = {"item": item, "value": override.value, "reason": override.reason}
            yield Message(f"why.override_of_{kind_of(item)}", params)
            yield from _conflict(override.conflict)
    for one in (one for one in new.accepted if one not in old.accepted):
        yield Message(
            "why.accepted", {"group": one.doubt.group, "reason": _in_brackets(one.reason)}
        )
    for one in (one for one in old.accepted if one not in new.accepted):
        yield Message("why.unaccepted", {"group": one.doubt.group})


def _in_brackets(text: str) -> str:
    return f" ({text})" if text else ""


def _conflict(text: str) -> list[Message]:
    return [Message("why.note", {"text": text})] if text else []


def _amounts(grade: Grade) -> dict[tuple[str, str], float]:
    """The components of the total, by kind and item."""
    return (
        {("part", part): score for part, score in grade.parts.items()}
        | {("explanation", key): mark.points or 0 for key, mark in grade.marks.items()}
        | {("penalty", ""): grade.penalty, ("maximum", ""): grade.out_of}
    )


def of_grade(old: Grade, new: Grade) -> Iterator[Message]:
    if old.status != new.status:
        yield Message(f"status.{new.status}")
    elif new.total is not None:
        if old.attempt and old.attempt != new.attempt:
            yield Message("why.counts", {"n": new.attempt})
        before, after = _amounts(old), _amounts(new)
        for kind, item in after | before:
            if (was := before.get((kind, item), 0)) != (now := after.get((kind, item), 0)):
                yield Message(f"why.{kind}", {"item": item, "old": was, "new": now})
    if old.on_scale and new.on_scale and old.on_scale != new.on_scale:
        yield Message("why.grade", {"old": old.on_scale, "new": new.on_scale})
    yield from _of_holds(old, new)


def _of_holds(old: Grade, new: Grade) -> Iterator[Message]:
    before, after = ({doubt.group for doubt in grade.doubts} for grade in (old, new))
    gone = before - after - {one.doubt.group for one in new.accepted}
    yield from (Message("why.doubt_gone", {"group": group}) for group in sorted(gone))
    yield from (Message("why.doubt", {"group": group}) for group in sorted(after - before))
    for key, these, others in (("why.released", old, new), ("why.held", new, old)):
        holds = (hold for hold in these.holds if hold not in (*others.holds, Hold.DOUBT))
        yield from (Message(key, {"hold": str(hold)}) for hold in holds)
