"""From a student's attempts to their grade: which one counts, and whether they may make another."""

from dataclasses import replace
from datetime import datetime

from autograder.gradebook import deadlines, marks, scoring
from autograder.gradebook.state import Enrolment, GradedAttempt, GradingRules, Ledger
from autograder.model.assignment import Assignment
from autograder.model.doubt import Cause
from autograder.model.grade import DAYS_LATE, Grade, Mark, Override

NOT_THE_WORK = (Cause.NO_ANSWERS, Cause.OTHER_ASSIGNMENT)
MAX_SET_ASIDE = 10  # for one student; further such files do use attempts


def why_set_aside(attempt: GradedAttempt, enrolment: Enrolment) -> str:
    """Why this file does not count as an attempt, or "" if it does.

    Such a file uses up no attempt and freezes no answer, so it must get no feedback either.
    """
    causes = [doubt.cause for doubt in attempt.doubts if doubt.cause in NOT_THE_WORK]
    if causes and not any(attempt.answers.values()):
        return str(causes[0])
    return "foreign_code" if scoring.has_foreign_code(attempt, enrolment) else ""


def used(ledger: Ledger) -> list[GradedAttempt]:
    return [one for one in ledger.attempts if not why_set_aside(one, ledger.enrolment)]


def attempts_left(ledger: Ledger, rules: GradingRules, waiting: int) -> int:
    spent = max(len(used(ledger)), len(ledger.attempts) - MAX_SET_ASIDE)
    return max(0, rules.attempts - spent - waiting)


def why_barred(ledger: Ledger, rules: GradingRules, waiting: int, now: datetime) -> str:
    """Why the student may not hand in again, or "". `waiting` counts ungraded attempts."""
    person = ledger.enrolment.person
    if deadlines.is_closed(person, rules.policy, now):
        return "closed"
    if rules.release == "deadline" and used(ledger) and deadlines.is_released(person, rules, now):
        return "feedback_out"
    return "" if attempts_left(ledger, rules, waiting) else "no_attempts"


class Counting:
    def __init__(self, assignment: Assignment, rules: GradingRules, ledger: Ledger) -> None:
        self._assignment, self._rules, self._ledger = assignment, rules, ledger
        self._used = used(ledger)

    def grade(self) -> Grade:
        attempt = self.counted()
        return self._apply_policy(attempt, self._marks(attempt), self._overrides(attempt))

    def grade_of(self, attempt: GradedAttempt) -> Grade:
        """The grade of this attempt alone, with the marks and overrides entered for it."""
        own = {item: o for item, o in self._overrides(attempt).items() if o.work == attempt.work}
        return self._apply_policy(attempt, self._marks(attempt), own)

    def counted(self) -> GradedAttempt:
        """The attempt that counts. One that was set aside counts only if there is no other."""
        if self._rules.counts == "best" and len(self._used) > 1:
            return max(reversed(self._used), key=self._best_case)
        every, enrolment = self._ledger.attempts, self._ledger.enrolment
        foreign = [one for one in every if why_set_aside(one, enrolment) == "foreign_code"]
        return (self._used or foreign or every or [scoring.NO_ATTEMPT])[-1]

    def _best_case(self, attempt: GradedAttempt) -> tuple[float, int]:
        """Ranks an attempt by its best possible total, then by the fewest open marks and doubts."""
        questions, given = self._rules.policy.explanations, self._marks(attempt)
        unmarked = [exercise for exercise, mark in given.items() if mark.points is None]
        given |= {exercise: Mark("", questions[exercise].points) for exercise in unmarked}
        entered = self._overrides(attempt).items()
        doubted = {DAYS_LATE, *(part for doubt in attempt.doubts for part in doubt.parts)}
        decided = {item: o for item, o in entered if item in doubted and o.work == attempt.work}
        doubts, _ = scoring.open_doubts(attempt, decided, self._ledger.accepted)
        parts = (p for p in self._assignment.parts if any(p.id in doubt.parts for doubt in doubts))
        hoped = {part.id: Override(part.points, "") for part in parts} | decided
        return self._apply_policy(attempt, given, hoped).total or 0, -len(unmarked) - len(doubts)

    def _marks(self, attempt: GradedAttempt) -> dict[str, Mark]:
        return marks.for_attempt(self._ledger, attempt, self._rules)

    def _overrides(self, attempt: GradedAttempt) -> dict[str, Override]:
        """The overrides that apply to this attempt.

        An override entered for other work is kept, which holds the grade, unless it only decided a
        doubt about that work.
        """
        found, by_work = {}, {one.work: one for one in self._ledger.attempts}
        for item, latest in self._ledger.overrides.items():
            override = next((o for o in latest.earlier if o.work == attempt.work), latest)
            other = by_work.get(override.work)
            if other and other.number > attempt.number and item == DAYS_LATE:
                # The days were set for a later attempt. If that was a reduction, it caps this
                # attempt's days. If it was an increase, it applies to this attempt too.
                is_forgiven = override.value <= self._days_late(other)
                days = (
                    min(self._days_late(attempt), override.value) if is_forgiven else override.value
                )
                override = replace(override, value=days, work=attempt.work)
            elif other and other.work != attempt.work and is_doubted(other, item):
                continue
            found[item] = replace(override, earlier=())
        return found

    def _days_late(self, attempt: GradedAttempt) -> int:
        person = scoring.person_at(attempt, self._ledger.enrolment)
        return deadlines.days_late(person, self._rules.policy) or 0

    def _frozen(self, attempt: GradedAttempt) -> dict[str, GradedAttempt]:
        """For each choice question, the earlier attempt whose answer counts.

        The first answer is final, because its feedback gives the right one away.
        """
        earlier = [one for one in self._used if one.number < attempt.number]
        if not earlier or self._rules.choices != "first":
            return {}
        choices = self._assignment.choices.keys()
        questions = {p.id for p in self._assignment.parts if choices & p.defines}
        asked = questions & attempt.scores.keys()
        return {part: one for one in reversed(earlier) for part in one.answered if part in asked}

    def _apply_policy(
        self, attempt: GradedAttempt, given: dict[str, Mark], overrides: dict[str, Override]
    ) -> Grade:
        if frozen := self._frozen(attempt):
            scores = {part: source.scores[part] for part, source in frozen.items()}
            attempt = replace(attempt, scores=attempt.scores | scores)
        policy = self._rules.policy
        grade = scoring.apply_policy(
            self._assignment, policy, self._ledger, attempt, given, overrides
        )
        sources = {part: source.number for part, source in frozen.items()}
        return replace(grade, frozen=sources) if frozen else grade


def is_doubted(attempt: GradedAttempt, part: str) -> bool:
    return any(part in doubt.parts for doubt in attempt.doubts)
