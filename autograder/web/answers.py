"""The written answers to one question, shared out among those who mark them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from autograder.gradebook import marks
from autograder.gradebook.state import Gradebook, Ledger
from autograder.model.grade import Mark
from autograder.web.models import Activity, MarkingClaim, Member

CLAIM_LIFE = timedelta(minutes=15)


@dataclass
class Answer:
    """One distinct answer. All students who wrote it are marked together."""

    key: str
    text: str
    students: dict[str, int] = field(default_factory=dict)  # each with an attempt's number
    mark: Mark | None = None
    awaited: Mark | None = None  # set while a student's grade is held for this answer


def _key(text: str) -> str:
    return hashlib.sha256(marks.normalised(text).encode()).hexdigest()[:20]


def _written(ledger: Ledger, exercise: str) -> Iterator[tuple[str, int]]:
    return ((attempt.answers.get(exercise, ""), attempt.number) for attempt in ledger.attempts)


def collected(book: Gradebook, exercise: str) -> dict[str, Answer]:
    """The answers that a grade is waiting for, and all marked answers of any attempt."""
    found: dict[str, Answer] = {}
    most = book.rules.policy.explanations[exercise].points
    for student, ledger in book.ledgers.items():
        counted = ledger.grade.marks.get(exercise) if ledger.grade else None
        for text, number in _written(ledger, exercise):
            own = marks.given_for(text, ledger.marks.get(exercise, ()))
            is_counted = counted and marks.normalised(counted.answer) == marks.normalised(text)
            is_open = counted and is_counted and (counted.points is None or counted.points > most)
            if text or own or is_open:
                answer = found.setdefault(key := _key(text), Answer(key, text))
                answer.students[student], answer.mark = number, answer.mark or own
                answer.awaited = counted if is_open else answer.awaited
    return {key: answer for key, answer in found.items() if answer.mark or answer.awaited}


class Reservations:
    """Each marker reserves one answer, which the others skip. Use it under the activity's lock."""

    def __init__(self, activity: Activity, exercise: str, marker: Member) -> None:
        self._place = {"activity": activity, "exercise": exercise, "member": marker}
        live = MarkingClaim.objects.filter(activity=activity, exercise=exercise)
        self._own: QuerySet[MarkingClaim] = live.filter(member=marker)
        others = live.filter(until__gt=timezone.now()).exclude(member=marker)
        self.of_others = dict(others.values_list("answer", "member__name"))

    def next_open(self, answers: dict[str, Answer], after: str) -> Answer | None:
        keys = list(answers)
        start = keys.index(after) + 1 if after in answers else 0
        ordered = (answers[key] for key in keys[start:] + keys[:start])
        return next((a for a in ordered if a.awaited and a.key not in self.of_others), None)

    def take(self, answer: Answer | None) -> None:
        self._own.delete()
        if answer:
            until = timezone.now() + CLAIM_LIFE
            MarkingClaim.objects.create(**self._place, answer=answer.key, until=until)
