"""Tells the gradebook what this run has found: the policy, each student's work, and their marks."""

import getpass
import time
from contextlib import suppress
from dataclasses import replace

from autograder.classroom import notices
from autograder.classroom.accepting import AcceptRequest
from autograder.classroom.gradebook_file import GradebookFile, LastSeen
from autograder.classroom.marking.marks import Marks
from autograder.classroom.matching import Entry
from autograder.classroom.setup import GradingSetup
from autograder.classroom.store import StoredResult
from autograder.gradebook import deadlines, events
from autograder.gradebook.state import Enrolment, GradedAttempt, GradingRules, Ledger, Move
from autograder.model.grade import MISSING, Grade
from autograder.model.message import Message
from autograder.model.notice import Notice
from autograder.report import tables


def current_user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "vidra"


class Recording:
    def __init__(
        self, setup: GradingSetup, book: GradebookFile, marks: Marks, decision: AcceptRequest | None
    ) -> None:
        self._setup, self._book, self._marks, self._decision = setup, book, marks, decision
        self._user, self._known, self._start = current_user(), set(book.seen), len(book.history())
        self.notices: list[Notice] = []
        seen = book.load(()).rules
        rules = GradingRules(assignment=setup.assignment.name, policy=setup.policy)
        if rules != seen:
            why = (Message("why.settings"),)
            book.apply(events.RulesChanged(rules, seen, by=self._user, why=why))

    def enter(self, entry: Entry, record: StoredResult | None) -> Grade:
        last = self._book.seen.get(entry.key)
        self._book.seen[entry.key] = now = self._seen_now(entry, record, last)
        self._book.apply(self._attempted(entry, record, last, now))
        # A new override was typed before this run, so it is for the work that the last run showed.
        entered = list(self._marks.entered(entry, self._ledger(entry), (last or now).work))
        decided = self._decision.event_for(entry, self._user) if self._decision else []
        for event in (*entered, *decided):
            try:
                self._book.apply(event)
            except events.Declined as declined:  # the row stays, to be tried again next run
                if declined.reason != "unchanged":
                    item = getattr(event, "item", "") or getattr(event, "exercise", "")
                    detail = notices.about(self._setup.staff_words, item, declined.message)
                    self.notices.append(Notice("not_taken", entry.student, detail))
        self._marks.show(entry, ledger := self._ledger(entry))
        assert ledger.grade
        return ledger.grade

    def _ledger(self, entry: Entry) -> Ledger:
        return self._book.load([entry.key]).ledgers[entry.key]

    def _seen_now(
        self, entry: Entry, record: StoredResult | None, last: LastSeen | None
    ) -> LastSeen:
        """The work keeps its last known id if this run did not grade it."""
        work = last.work if last else MISSING
        if record and not record.result.fault:
            work = record.result.work_id
        elif work == MISSING and (record or entry.person.has_handed_in):
            work = "unseen"
        timed = self._timed_files(entry, last) or (record.basis.submission if record else "")
        return LastSeen(record.basis if record else None, work, timed)

    def _timed_files(self, entry: Entry, last: LastSeen | None) -> str:
        """The digest of the files that an earlier run saw with the same hand-in time.

        Other files with that time mean that the roster is out of date. Empty until the deadline,
        since the time does not matter before it.
        """
        policy, ledger = self._setup.policy, self._book.ledger_of(entry.key)
        due, at = deadlines.own_deadline(entry.person, policy), entry.person.submitted_at
        if not (last and ledger and at and due) or time.time() <= policy.instant(due):
            return ""
        files = last.timed or (last.basis.submission if last.basis else "")
        return files if ledger.enrolment.person.submitted_at == at else ""

    def _attempted(
        self, entry: Entry, record: StoredResult | None, last: LastSeen | None, now: LastSeen
    ) -> events.Attempted:
        """An export has only the latest files, so they are always the one attempt."""
        attempt = GradedAttempt(1, None, now.work)
        if record:
            answers = {key: tables.for_excel(x) for key, x in record.result.explanations.items()}
            is_time_old = now.timed != record.basis.submission
            attempt = GradedAttempt.of(1, None, record.result)
            attempt = replace(attempt, work=now.work, answers=answers, is_time_old=is_time_old)
        old, new = last and last.basis, now.basis
        causes = old.differences(new) if old and new else ["submission"] if new else []
        why = tuple(Message(f"why.{cause}") for cause in causes or ["roster"])
        enrolment = Enrolment(entry.person, entry.own_codes, entry.mismatch, entry.is_code_unsure)
        return events.Attempted(entry.key, enrolment, attempt, by=self._user, why=why)

    def moves(self) -> dict[str, Move]:
        """This run's grade changes, combined into one per student known from earlier runs."""
        found: dict[str, Move] = {}
        for move in self._book.history()[self._start :]:
            if first := found.get(move.student):
                move = replace(move, before=first.before, why=(*first.why, *move.why))
            if move.student in self._known:
                found[move.student] = move
        return found
