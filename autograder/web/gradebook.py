"""The gradebook of an activity, in the database."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from pydantic import TypeAdapter

from autograder.gradebook import events, scoring
from autograder.gradebook.state import Gradebook, GradedAttempt, GradingRules, Ledger, Move
from autograder.gradebook.store import GradebookStore
from autograder.model.doubt import Acceptance
from autograder.model.grade import MISSING, WAITING, Grade, Mark, Override
from autograder.model.message import Message
from autograder.model.text import folded
from autograder.web import outbox
from autograder.web.models import (
    GRADE,
    RESULT,
    Activity,
    Attempt,
    Change,
    Member,
    Standing,
    columns_of,
    offered,
)
from autograder.web.roles import CourseRole

# The records that the JSON and text columns hold.
GIVEN, OVERRIDES = TypeAdapter(dict[str, tuple[Mark, ...]]), TypeAdapter(dict[str, Override])
ACCEPTED, WHY = TypeAdapter(tuple[Acceptance, ...]), TypeAdapter(tuple[Message, ...])
SUMMARY = TypeAdapter(GradedAttempt)
FEW = 200  # up to this many students are named in the query; for more, all are read


def _text[Record](kind: TypeAdapter[Record], record: Record) -> str:
    return kind.dump_json(record, exclude_defaults=True).decode()


@contextmanager
def locked(activity: Activity) -> Iterator[GradebookTables]:
    """Nobody else changes the activity or its grades until the block ends."""
    with transaction.atomic():
        yield GradebookTables(Activity.objects.select_for_update().get(pk=activity.pk))


class GradebookTables(GradebookStore):
    def __init__(self, activity: Activity) -> None:
        self.activity, self.assignment = activity, activity.assignment()
        self._rules = activity.grading_rules
        self._members: dict[str, int] = {}  # the primary key of each loaded student
        self._standings: dict[str, int] = {}

    def load(self, students: Collection[str] | None = None) -> Gradebook:
        """None loads every student who has handed in, or has a mark or an override."""
        members = Member.objects.filter(course=self.activity.course_id).defer("recent_uploads")
        standings = Standing.objects.filter(activity=self.activity)
        if students is not None and len(students) <= FEW:
            members = members.filter(subject__in=students)
            standings = standings.filter(member__in=members)
        attempts = defaultdict(list)
        summarised = Attempt.objects.filter(standing__in=standings).exclude(summary="")
        for standing, summary in summarised.values_list("standing", "summary"):
            attempts[standing].append(SUMMARY.validate_json(summary))
        columns = "member", "pk", "given", "overrides", "accepted", "grade"
        rows, ledgers = {row[0]: row[1:] for row in standings.values_list(*columns)}, {}
        for member in members:
            if member.pk in rows if students is None else member.subject in students:
                self._members[member.subject] = member.pk
                ledgers[member.subject] = self._ledger(member, rows.get(member.pk), attempts)
        return Gradebook(self._rules, ledgers)

    def _ledger(self, member: Member, row: Any, attempts: dict[int, list[GradedAttempt]]) -> Ledger:
        if not row:
            return Ledger(member.enrolment(self.activity))
        self._standings[member.subject], given, overrides, accepted, grade = row
        return Ledger(
            member.enrolment(self.activity),
            tuple(attempts[row[0]]),
            GIVEN.validate_python(given),
            OVERRIDES.validate_python(overrides),
            ACCEPTED.validate_python(accepted),
            GRADE.validate_python(grade) if grade else None,
        )

    def ledger_of(self, member: Member) -> Ledger:
        return self.load([member.subject]).ledgers[member.subject]

    def history(self, member: Member | None = None) -> list[Move]:
        changes = Change.objects.filter(standing__activity=self.activity)
        changes = changes.filter(standing__member=member) if member else changes
        rows = changes.values_list(
            "at", "standing__member__subject", "before", "after", "why", "by"
        )
        return [Move(*row[:4], WHY.validate_python(row[4]), row[5]) for row in rows]

    def _save(self, old: Gradebook, new: Gradebook, moves: list[Move]) -> None:
        if new.rules != old.rules:
            self._save_rules(new.rules)
        pairs = {s: (old.ledgers[s], own) for s, own in new.ledgers.items()}
        changed = {student: (was, now) for student, (was, now) in pairs.items() if was != now}
        for student in changed.keys() - self._standings.keys():
            row = Standing.objects.create(activity=self.activity, member_id=self._members[student])
            self._standings[student] = row.pk
        for student, (was, now) in changed.items():
            self._save_entries(self._standings[student], was, now)
        grades = {self._standings[s]: (was.grade, now.grade) for s, (was, now) in changed.items()}
        outbox.flag_changed(grades)
        # A whole class may move at once, and the ORM would take twice as long as all the rest.
        with connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE web_standing SET grade = %s, counted = %s WHERE id = %s",
                [(_text(GRADE, new), new.attempt, pk) for pk, (_, new) in grades.items() if new],
            )
            cursor.executemany(
                'INSERT INTO web_change (standing_id, "at", "before", "after", why, "by")'
                " VALUES (%s, %s, %s, %s, %s, %s)",
                list(map(self._row, moves)),
            )

    def _row(self, move: Move) -> tuple[Any, ...]:
        standing = self._standings[move.student]
        at = connection.ops.adapt_datetimefield_value(move.at)
        return standing, at, move.before, move.after, _text(WHY, move.why), move.by

    @staticmethod
    def _save_entries(standing: int, old: Ledger, new: Ledger) -> None:
        if (old.marks, old.overrides, old.accepted) != (new.marks, new.overrides, new.accepted):
            Standing.objects.filter(pk=standing).update(
                given=GIVEN.dump_python(new.marks, mode="json"),
                overrides=OVERRIDES.dump_python(new.overrides, mode="json"),
                accepted=ACCEPTED.dump_python(new.accepted, mode="json"),
            )
        for attempt in (one for one in new.attempts if one not in old.attempts):
            row = Attempt.objects.filter(standing=standing, number=attempt.number)
            row.update(summary=_text(SUMMARY, attempt))

    def _save_rules(self, rules: GradingRules) -> None:
        self._rules = rules
        Activity.objects.filter(pk=self.activity.pk).update(**columns_of(rules))
        outbox.send_postponed(self.activity)


def follow_roster(member: Member) -> None:
    """Updates a member's grades: a new code or e-mail may change their extension or variant."""
    for activity in Activity.objects.filter(
        standings__member=member, assignment_name__in=offered()
    ):
        with locked(activity) as book:
            why = (Message("why.roster"),)
            book.apply(
                events.Enrolled(member.subject, member.enrolment(activity), by="LMS", why=why)
            )


def summarise_old_attempts() -> None:
    """Fills in `summary` for attempts stored before migration 0004. No grade changes."""
    old = Attempt.objects.filter(summary="").exclude(result="")
    for pk in list(old.values_list("pk", flat=True)):
        row = Attempt.objects.get(pk=pk)
        attempt = GradedAttempt.of(row.number, row.submitted_at, RESULT.validate_json(row.result))
        old.filter(pk=pk).update(summary=_text(SUMMARY, attempt))


def waiting(activity: Activity) -> QuerySet[Attempt]:
    """The attempts that are waiting to be graded."""
    return Attempt.objects.filter(standing__activity=activity, result="", due_at__isnull=False)


def class_list(activity: Activity) -> list[tuple[Member, Standing | None, Grade]]:
    """Every student of the course, and those who have left it with work."""
    standings = {s.member_id: s for s in activity.standings.defer("given", "overrides", "accepted")}
    out_of = scoring.out_of(activity.assignment(), activity.policy)
    rows, in_queue = [], set(waiting(activity).values_list("standing__member", flat=True))
    for member in Member.objects.filter(course=activity.course_id, role=CourseRole.LEARNER):
        if not (standing := standings.get(member.pk)) and not member.is_enrolled:
            continue
        grade = (standing and standing.settled) or Grade(member.person(activity), MISSING, out_of)
        if grade.status == MISSING and member.pk in in_queue:
            grade = replace(grade, status=WAITING)
        rows.append((member, standing, grade))
    return sorted(rows, key=lambda row: folded(row[0].name))
