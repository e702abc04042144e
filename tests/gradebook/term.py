"""A term played at random against both stores: two instructors, three students and a moody LMS.

It sets Django up, so it runs in a process of its own: python -m tests.gradebook.term DATA [URL]
"""

import logging
import os
import random
import sys
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import requests
from django.utils import timezone

from autograder.classroom.gradebook_file import GradebookFile
from autograder.gradebook import events
from autograder.gradebook.state import GradedAttempt, GradingRules
from autograder.model.doubt import Acceptance, Cause, Doubt
from autograder.model.grade import Mark, Override
from autograder.model.message import Message
from autograder.model.result import CheckResult, Outcome, PartResult, Result, Status
from autograder.web import site
from tests.helpers import ASSIGNMENT

site.start(Path(sys.argv[1]), next(iter(sys.argv[2:]), None))
from django.test import RequestFactory  # noqa: E402

from autograder.web import gradebook, models, sender, uploads, worker  # noqa: E402
from autograder.web.lti import services  # noqa: E402
from autograder.web.views import common, student  # noqa: E402

START = datetime(2027, 3, 1, 12, tzinfo=UTC)
DEADLINE = START + timedelta(hours=1)
STUDENTS, INSTRUCTORS = ["anna", "bela", "cili"], ["Egyik", "Másik"]
CODE, CHOICE = "q2.function", "q1.reason"
POINTS = {part.id: part.points for part in ASSIGNMENT.parts}
ANSWERS = ["Mert zaj.", "mert  ZAJ.", "Nem tudom."]
WHY = (Message("why.settings"),)

WORKS = {
    "kind": [*["own"] * 5, "doubted", "doubted", "blank", "foreign", "foreign"],
    "score": [0, 9, 18],
    "choice": [True, False, None],
    "answer": [*ANSWERS, "", ""],
}
OVERRIDES = [
    ("total", 0),
    ("total", 105),
    ("total", 103),
    (CODE, 0),
    (CODE, 18),
    ("days_late", 0),
    ("days_late", 1),
]
MAXIMUM = "policy", "explanations", "q1", "points"
# Each is a path into the rules, and the values that it may take.
SETTINGS = {
    ("attempts",): [1, 3, 5],
    ("counts",): ["best", "last"],
    ("choices",): ["first", "any"],
    ("release",): ["now", "deadline", "never"],
    ("policy", "deadline"): [DEADLINE, DEADLINE + timedelta(days=1)],
    ("policy", "late"): [None, {"percent_per_day": 20, "max_percent": 100, "grace_minutes": 15}],
    ("policy", "extensions", "anna"): [DEADLINE + timedelta(days=2)],
    ("policy", "extensions", "bela"): [DEADLINE + timedelta(hours=3)],
    MAXIMUM: [2, 5, 10],
    ("rubrics", "q1", "a", "points"): [1, 4, -1],
}
# What may happen next, and how often.
STEPS = {
    "hand_in": 6, "the_queue_moves": 2, "mark": 5, "override": 3, "accept": 2, "change_rules": 5,
    "regrade": 1, "send": 4, "look_at_the_page": 3, "time_passes": 1,
}  # fmt: skip


def result_of(work, who, digest):
    def part(name, score, message=None):
        checks = [(score, Outcome.PASSED, None), (POINTS[name] - score, Outcome.FAILED, message)]
        return PartResult(name, tuple(CheckResult("x", *check) for check in checks))

    doubts = {
        "doubted": (Doubt(Cause.LIBRARY, "nowhere", (CODE,)),),
        "blank": (Doubt(Cause.NO_ANSWERS),),
    }
    unanswered = Message("form.missing", {"name": "q1_reason"}) if work["choice"] is None else None
    choice = part(CHOICE, POINTS[CHOICE] * bool(work["choice"]), unanswered)
    return Result(
        Status.GRADED,
        (choice, part(CODE, work["score"])),
        digest=digest,
        typed_code="MASE" if work["kind"] == "foreign" else who.upper(),
        explanations={"q1": work["answer"]} if work["answer"] and work["kind"] != "blank" else {},
        doubts=doubts.get(work["kind"], ()),
    )


def at(tree, path):
    return at(tree.get(path[0]), path[1:]) if path else tree


def with_value(rules, path, value):
    fields = rules.model_dump()
    at_end = fields
    for key in path[:-1]:
        at_end = at_end[key]
    at_end[path[-1]] = value
    return GradingRules.model_validate(fields)


def entered(book):
    return book.rules, {s: (x.marks, x.overrides, x.accepted) for s, x in book.ledgers.items()}


def standing(book):
    grades = {s: ledger.grade for s, ledger in book.ledgers.items() if ledger.grade}
    return {s: (g.total, g.holds, g.doubts, g.parts, g.on_scale) for s, g in grades.items()}


def rows(moves):
    return sorted((replace(move, at=START) for move in moves), key=lambda move: move.student)


class Term:
    def __init__(self, seed):
        self.pick = random.Random(seed).choice
        self.folder, self.now = tempfile.TemporaryDirectory(), START
        self.in_lms, self.lms_state, self.works, self.forms = {}, "up", {}, {}
        self.has_read = set()  # feedback that was held back until the deadline
        platform = models.Platform.objects.get_or_create(issuer="lms")[0]
        self.course = models.Course.objects.create(platform=platform)
        self.row = models.Activity.objects.create(
            course=self.course, assignment_name=ASSIGNMENT.name, line_item="http://lms.test/item"
        )
        self.members = {
            who: models.Member.objects.create(course=self.course, subject=who, name=who, code=who)
            for who in STUDENTS
        }
        real_apply = gradebook.GradebookTables.apply
        self.patches = [
            mock.patch.object(timezone, "now", lambda: self.now),
            mock.patch.object(requests, "request", self.answer_as_lms),
            mock.patch.object(services, "_authorised", lambda *_: {}),
            mock.patch.object(
                gradebook.GradebookTables, "apply", lambda *a: self.apply_to_both(real_apply, *a)
            ),
        ]
        for patch in self.patches:
            patch.start()

    @property
    def activity(self):
        return models.Activity.objects.get(pk=self.row.pk)

    def book(self):
        return gradebook.GradebookTables(self.activity).load()

    def file(self):
        return GradebookFile(Path(self.folder.name), ASSIGNMENT)

    def apply_to_both(self, real_apply, tables, event):
        """Every event of the service passes here, and is held to what each must promise."""
        before, file = tables.load(), self.file()
        try:
            preview = tables.preview(event)
        except events.Declined as declined:
            assert self.activity.feedback_words("hu")(declined.message).text
            raise
        assert self.book() == before
        moves = real_apply(tables, event)
        assert rows(moves) == rows(preview) == rows(file.apply(event))
        file.write()
        after, old = self.book(), standing(before)
        moved = {s for s, grade in standing(after).items() if s in old and grade != old[s]}
        assert moved <= {move.student for move in moves}
        for move in moves:
            assert move.by == event.by and move.why
            assert move.before == old.get(move.student, [None])[0]
            grade = after.ledgers[move.student].grade
            assert move.after == grade.total
            turned = {*grade.holds} ^ {*old.get(move.student, [0, ()])[1]}
            assert turned - {"doubt"} == {m.params["hold"] for m in move.why if "hold" in m.params}
        if isinstance(event, events.Marked | events.Overridden | events.Accepted):
            assert moves and entered(after) != entered(before)  # "Saved." is true
        if isinstance(event, events.RulesChanged):
            assert after.rules != before.rules
        return moves

    def enter(self, event):
        """Whether it was saved. If not, nothing at all has changed."""
        before = self.book()
        with gradebook.locked(self.row) as tables:
            try:
                tables.apply(replace(event, at=self.now))
            except events.Declined:
                assert self.book() == before
                return False
        return True

    def form_of(self, by):
        """What this instructor's page shows."""
        if self.pick([True, False]) or by not in self.forms:
            self.forms[by] = self.book()
        return self.forms[by]

    def begin(self):
        usual, file = self.book().rules, self.file()
        file.apply(events.RulesChanged(usual, GradingRules(), by="vidra"))
        file.write()
        late = SETTINGS["policy", "late"][self.pick([0, 1, 1])]
        rules = GradingRules(
            assignment=ASSIGNMENT.name,
            release=self.pick(["now", "deadline"]),
            policy={"deadline": DEADLINE, "late": late, "explanations": {"q1": {"points": 5}}},
            rubrics={"q1": {"a": {"text": "Említi a zajt", "points": 2}}},
        )
        assert self.enter(events.RulesChanged(rules, usual, by=INSTRUCTORS[0], why=WHY))
        for who, member in self.members.items():
            self.enter(events.Enrolled(who, member.enrolment(self.activity), by="LMS"))

    def time_passes(self):
        self.now += timedelta(minutes=self.pick([5, 65, 200, 1500]))

    def hand_in(self):
        who, work = self.pick(STUDENTS), {key: self.pick(WORKS[key]) for key in WORKS}
        fate = self.pick(["graded", "graded", "graded", "queued", "fault"])
        content, limit = f"{len(self.works):08}", self.book().rules.attempts
        try:
            attempt = uploads.store(
                self.activity, self.members[who], "a", content.encode(), self.now
            )
        except uploads.Rejected:
            return
        assert who not in self.has_read
        self.works[who, attempt.number] = work, result_of(work, who, content)
        live = models.Attempt.objects.filter(standing=attempt.standing_id)
        real = [self.works[who, a.number][0]["kind"] for a in live if a.result]
        waiting = live.filter(result="", due_at__isnull=False).count()
        assert waiting + real.count("own") + real.count("doubted") <= limit
        if fate != "queued":
            self.grade(attempt, is_fault=fate == "fault")

    def grade(self, attempt, is_fault=False):
        result = self.works[attempt.standing.member.subject, attempt.number][1]
        held = models.Attempt.objects.filter(pk=attempt.pk)
        worker.store_result(held, held.get(), Result.of_fault("x") if is_fault else result)

    def the_queue_moves(self):
        if attempt := gradebook.waiting(self.row).last():  # so some are graded out of order
            self.grade(attempt)

    def mark(self):
        by, answer = self.pick(INSTRUCTORS), self.pick(ANSWERS)
        points, items = self.pick([None, 0, 2, 5, 7]), self.pick([(), ("a",)])

        def marks(book):
            given = (m for ledger in book.ledgers.values() for m in ledger.marks.get("q1", ()))
            return [m for m in given if m.answer[:3].lower() == answer[:3].lower()]

        seen, current = marks(self.form_of(by))[:1], marks(self.book())[:1]
        old, theirs = (
            [(m.points, m.items) for m in side] or [(None, ())] for side in (seen, current)
        )
        mark, new = Mark(answer, points, items=items), [(points, items)]
        self.enter(events.Marked(tuple(STUDENTS), "q1", mark, next(iter(seen), None), by=by))
        is_allowed = (points or 0) <= self.book().rules.policy.explanations["q1"].points
        expected = new if old == theirs and is_allowed else theirs
        assert {(m.points, m.items) for m in marks(self.book())} | {*expected} == {*expected}
        assert marks(self.book()) or expected == [(None, ())]

    def override(self):
        by, who, (item, value) = map(self.pick, (INSTRUCTORS, STUDENTS, OVERRIDES))
        seen = self.form_of(by).ledgers[who].overrides.get(item)
        current = self.book().ledgers[who].overrides.get(item)
        new = self.pick([None, Override(value, f"{by} szerint")])
        is_saved = self.enter(events.Overridden(who, item, new, seen, by=by))
        now = self.book().ledgers[who].overrides.get(item)
        if is_saved:
            assert seen == current and (now and replace(now, work="", earlier=())) == new

    def accept(self):
        by, who, is_undo = map(self.pick, (INSTRUCTORS, STUDENTS, [False, False, True]))
        ledger = self.book().ledgers[who]
        work = next((a.work for a in ledger.attempts if a.number == ledger.grade.attempt), "")
        new = tuple(Acceptance(doubt, work) for doubt in ledger.grade.doubts)
        named = ledger.grade.accepted if is_undo else new
        assert self.enter(events.Accepted(who, named, is_undo, by=by)) == bool(named)

    def change_rules(self):
        by, path = self.pick(INSTRUCTORS), self.pick([*SETTINGS, MAXIMUM, MAXIMUM])
        value = self.pick(SETTINGS[path])
        seen, current = self.form_of(by).rules, self.book().rules
        self.enter(events.RulesChanged(with_value(seen, path, value), seen, by=by, why=WHY))
        is_untouched = at(seen.model_dump(), path) == at(current.model_dump(), path)
        expected = with_value(current, path, value) if is_untouched else current
        now = self.book().rules
        assert now == expected.model_copy(update={"released_at": now.released_at})
        if now != current and path[-1] in ("release", "deadline", "late"):
            self.has_read.clear()  # the instructor has opened it again for all
        elif now != current:
            self.has_read.discard(path[-1])

    def regrade(self):
        by, who, score = map(self.pick, (INSTRUCTORS, STUDENTS, WORKS["score"]))
        for old in self.book().ledgers[who].attempts[-1:]:
            work, result = self.works[who, old.number]
            result = result_of(work := work | {"score": score}, who, result.digest)
            self.works[who, old.number] = work, result
            new = GradedAttempt.of(old.number, old.submitted_at, result)
            assert self.enter(events.Regraded({who: [new]}, by=by, why=(Message("why.regrade"),)))

    def answer_as_lms(self, method, url, json, **_):
        """It may also take a score and lose its answer."""
        response = requests.Response()
        response.status_code, response._content = 200, b""
        if self.lms_state in ("up", "mute"):
            assert 0 <= json["scoreGiven"] <= json["scoreMaximum"]
            rules = self.activity.grading_rules
            own = max(rules.policy.deadline, rules.policy.extensions.get(json["userId"], START))
            assert rules.release == "now" or (rules.release == "deadline" and self.now > own)
            self.in_lms[json["userId"]] = json["scoreGiven"], json["scoreMaximum"]
            self.has_read |= {json["userId"]} & self.could_improve()
        if self.lms_state == "mute":
            raise requests.Timeout
        if self.lms_state == "down":
            response.status_code = 503
        if self.lms_state == "maintenance":
            response._content = b"<html>Karbantartas</html>"
        return response

    def could_improve(self):
        """Those who have real work in, where feedback is held back until the deadline."""
        book = self.book()
        graded = ((s, a.number) for s, ledger in book.ledgers.items() for a in ledger.attempts)
        real = {key[0] for key in graded if self.works[key][0]["kind"] in ("own", "doubted")}
        return real if book.rules.release == "deadline" else set()

    def send(self, state=None):
        self.lms_state = state or self.pick(["up", "up", "down", "maintenance", "mute"])
        self.now += timedelta(seconds=sender.LONGEST_WAIT)
        sender.send_due()

    def look_at_the_page(self):
        member = self.members[who := self.pick(STUDENTS)]
        visit = common.Visit(RequestFactory().get("/"), self.activity, member)
        with mock.patch.object(student.Feedback, "html"):
            shown = student.work_of(visit, member, self.book().ledgers[who])
        scored = [one.row.number for one in shown["attempts"] if one.score]
        if scored:
            self.has_read |= {who} & self.could_improve()
        for number in scored:  # a file that uses no attempt must tell nothing, until a person says
            is_real = self.works[who, number][0]["kind"] in ("own", "doubted")
            assert is_real or (shown["grade"].is_final and shown["grade"].attempt == number)

    def both_stores_agree(self):
        file, tables = self.file(), gradebook.GradebookTables(self.activity)
        assert file.load() == tables.load()
        assert rows(file.history()) == rows(tables.history())

    def sent_means_taken(self):
        for row in self.row.standings.select_related("member"):
            if (grade := row.settled) and grade.is_final and not row.is_unsent:
                assert self.in_lms[row.member.subject] == (grade.total, grade.out_of)

    def a_final_grade_is_the_right_one(self):
        """Worked out again from what was handed in, where no override or acceptance decides."""
        book = self.book()
        for who, ledger in book.ledgers.items():
            assert not ledger.grade.is_final or ledger.grade.total <= ledger.grade.out_of
            if ledger.grade.is_final and not ledger.overrides and not ledger.accepted:
                totals = list(self.totals(who, ledger, book.rules))
                expected = max(totals) if book.rules.counts == "best" else totals[-1]
                assert abs(ledger.grade.total - expected) < 0.011

    def totals(self, who, ledger, rules):
        policy, first = rules.policy, None
        for attempt in ledger.attempts:
            work = self.works[who, attempt.number][0]
            if work["kind"] in ("blank", "foreign"):
                continue
            first = work["choice"] if first is None or rules.choices == "any" else first
            raw = work["score"] + POINTS[CHOICE] * bool(first)
            for mark in ledger.marks.get("q1", ()):
                if work["answer"] and mark.answer[:3].lower() == work["answer"][:3].lower():
                    points = (mark.points or 0) + rules.rubrics["q1"]["a"].points * len(mark.items)
                    raw += min(max(points, 0), policy.explanations["q1"].points)
            overdue = attempt.submitted_at - max(policy.deadline, policy.extensions.get(who, START))
            is_late = policy.late and overdue > timedelta(minutes=15)
            yield raw * max(0, 1 + 0.2 * (-overdue // timedelta(days=1)) * bool(is_late))

    def end(self):
        rules = self.book().rules
        released = rules.model_copy(update={"release": "now"})
        self.enter(events.RulesChanged(released, rules, by=INSTRUCTORS[0], why=WHY))
        self.send("up")
        assert not self.row.standings.filter(is_unsent=True)
        self.sent_means_taken()

    def play(self, length):
        self.begin()
        for _ in range(length):
            step = self.pick([name for name, weight in STEPS.items() for _ in range(weight)])
            print(step, end=" ")
            getattr(self, step)()
            self.both_stores_agree()
            self.sent_means_taken()
            self.a_final_grade_is_the_right_one()
        self.end()
        for patch in self.patches:
            patch.stop()
        self.course.delete()
        self.folder.cleanup()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for seed in range(int(os.environ.get("TERMS", 20))):
        print(f"\nterm {seed}:", end=" ")
        Term(seed).play(80)
