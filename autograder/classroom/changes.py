"""Why a grade moved."""

from collections.abc import Iterable, Iterator

from autograder.model.grade import Grade, kind_of
from autograder.model.message import Catalogue, Message


def has_moved(old: Grade, new: Grade) -> bool:
    return old.total != new.total or _is_regraded(old, new) or any(_decisions(old, new))


def _is_regraded(old: Grade, new: Grade) -> bool:
    return bool(old.on_scale and new.on_scale and old.on_scale != new.on_scale)


def _decisions(old: Grade, new: Grade) -> Iterator[Message]:
    """Doubts that came, went or were accepted."""
    accepted = [one for one in new.accepted if one not in old.accepted]
    for one in accepted:
        reason = f" ({one.reason})" if one.reason else ""
        yield Message("why.accepted", {"group": one.doubt.group, "reason": reason})
    before, after = ({doubt.group for doubt in grade.doubts} for grade in (old, new))
    gone = before - after - {one.doubt.group for one in accepted}
    yield from (Message("why.doubt_gone", {"group": group}) for group in sorted(gone))
    yield from (Message("why.doubt", {"group": group}) for group in sorted(after - before))


def _amounts(grade: Grade) -> dict[tuple[str, str], float]:
    """All that the total is made of, by kind and item."""
    return (
        {("part", part): score for part, score in grade.parts.items()}
        | {("explanation", key): mark.points or 0 for key, mark in grade.marks.items()}
        | {("penalty", ""): grade.penalty, ("maximum", ""): grade.out_of}
    )


def reasons(old: Grade, new: Grade) -> Iterator[Message]:
    for item in sorted(old.overrides.keys() | new.overrides.keys()):
        if not (override := new.overrides.get(item)):
            yield Message("why.withdrawn")
        elif override != old.overrides.get(item):
            yield Message(
                f"why.override_of_{kind_of(item)}",
                {"item": item, "value": override.value, "reason": override.reason},
            )
    yield from _decisions(old, new)
    if old.status != new.status:
        yield Message(f"status.{new.status}")
        return
    before, after = _amounts(old), _amounts(new)
    for kind, item in before | after:
        if (was := before.get((kind, item), 0)) != (now := after.get((kind, item), 0)):
            yield Message(f"why.{kind}", {"item": item, "old": was, "new": now})
    if _is_regraded(old, new):
        yield Message("why.grade", {"old": old.on_scale, "new": new.on_scale})


def in_words(why: Iterable[Message], words: Catalogue) -> str:
    return "; ".join(words(message).text for message in why)
