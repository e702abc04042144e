"""Decides what goes back to the LMS, and writes the upload folder."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.classroom.deliveries import Deliveries
from autograder.classroom.matching import Entry
from autograder.lms.canvas import export as canvas_export
from autograder.lms.moodle import export as moodle_export
from autograder.lms.roster import FeedbackFile, GradeUpdate, LmsGrade, Roster, UploadFiles
from autograder.model.grade import Grade, Hold, is_same
from autograder.model.message import Message
from autograder.model.notice import Notice
from autograder.model.result import Status
from autograder.model.storage import save
from autograder.report.feedback import Feedback

FILES = ("worksheet.csv", "gradebook.csv", "feedback.zip")
# For each kind of export: how feedback goes back, and the roster that its grades need.
ROUTES = {
    moodle_export.SOURCE: (moodle_export.feedback, "Moodle's grading worksheet"),
    canvas_export.SOURCE: (canvas_export.feedback, "Canvas's gradebook CSV"),
}


@dataclass(frozen=True)
class Outgoing:
    changes: dict[str, GradeUpdate]  # by the student's id in the LMS
    steps: list[str]
    notices: list[Notice]


def _gets_feedback(grade: Grade) -> bool:
    """Held grades and grader faults get no feedback. A refused file does, to say why."""
    return grade.is_final or not (grade.holds or grade.status == Status.GRADER_ERROR)


class Uploads:
    """`replaced` are the students whose LMS grade may be overwritten, whoever gave it.

    `earlier` has each student's earlier totals, as shares of the maximum.
    """

    def __init__(
        self,
        roster: Roster | None,
        out: Path,
        replaced: Collection[str],
        earlier: Mapping[str, list[float]],
    ) -> None:
        self._roster, self._folder, self._deliveries = roster, out / "upload", Deliveries(out)
        self._replaced, self._earlier = replaced, earlier
        self._changes: dict[str, GradeUpdate] = {}
        self._notices: list[Notice] = []
        self._feedback_files: dict[str, FeedbackFile] = {}  # by hand-in
        self._withheld: set[str] = set()  # hand-ins with an author who may not get feedback yet
        self._due: set[str] = set()  # hand-ins whose feedback the LMS may lack
        self._source, self._has_grades = "", False

    def add(self, entry: Entry, grade: Grade, feedback: Feedback, page: str) -> None:
        hand_in, gets_feedback = entry.hand_in, _gets_feedback(grade)
        is_matched = not (hand_in and entry.mismatch)
        shown = self._roster.grade_of(entry.person.id) if self._roster and is_matched else None
        if shown:
            self._has_grades = True
            file = page.encode() if self._roster and self._roster.takes_files else b""
            change = self._change(entry, grade, feedback, file, shown)
            gets_feedback &= self._queue(entry, change, shown)
        if not hand_in or hand_in.source not in ROUTES:
            return
        self._source = self._source or hand_in.source
        # Canvas can deliver feedback to an anonymous student whom the roster cannot match.
        gets_feedback |= hand_in.number.startswith("anon_") and grade.holds == (Hold.UNMATCHED,)
        if not gets_feedback:
            self._withheld.add(hand_in.student)
        if not shown or entry.person.id in self._changes:
            self._due.add(hand_in.student)
        is_shared = (
            hand_in.student in self._feedback_files
        )  # a team's page must hold nothing personal
        needs_text = hand_in.source == canvas_export.SOURCE
        text = feedback.text(None if is_shared else grade) if needs_text else ""
        page = feedback.html(hand_in.name) if is_shared else page
        self._feedback_files[hand_in.student] = FeedbackFile(hand_in, page.encode(), text)

    @staticmethod
    def _change(
        entry: Entry, grade: Grade, feedback: Feedback, page: bytes, shown: LmsGrade
    ) -> GradeUpdate:
        points = shown.points
        if grade.is_final:
            points = min(round(grade.scaled(shown.maximum), 2), shown.maximum)
        if _gets_feedback(grade):
            has_file = bool(page and entry.hand_in and entry.hand_in.source)
            comment = feedback.comment(grade, shown.maximum, has_file=has_file)
            return GradeUpdate(points, grade.is_final, comment, page)
        awaits_only_us = set(grade.holds) <= {Hold.DOUBT, Hold.UNMARKED, Hold.ANSWER_CHANGED}
        lines = feedback.held_for(grade.doubts) if awaits_only_us else []
        return GradeUpdate(points, False, "\n".join(lines), b"")

    def _queue(self, entry: Entry, change: GradeUpdate, shown: LmsGrade) -> bool:
        """Queues the update unless the LMS has it. False if the LMS's state forbids sending it."""
        assert self._roster
        roster, student = self._roster, entry.person.id
        is_live, may_replace = roster.is_live, student in self._replaced
        earlier = (share * shown.maximum for share in self._earlier.get(student, ()))
        delivery = self._deliveries.of(f"{roster.column} {student}".strip(), shown, earlier)
        # A roster older than the last one is ignored, unless just fetched or let in by --replace.
        is_trusted = roster.is_current if is_live else may_replace
        if delivery.is_newer_than(shown) and not is_trusted:
            if not is_live:
                self._notices.append(Notice("old_grades", entry.student))
            return False
        delivery.see(shown)
        is_same_grade = is_same(change.points, shown.points)
        both = {"theirs": shown.points, "ours": change.points}
        if not change.comment or delivery.has(change):
            return True
        # A teacher's grade stays. If it equals Vidra's, the feedback may still go.
        if not (delivery.is_ours or may_replace or (is_same_grade and change.is_final)):
            if change.is_final:
                self._notices.append(Notice("kept", entry.student, Message("detail.kept", both)))
            return False
        if shown.obstacle:
            self._notices.append(Notice(shown.obstacle, entry.student))
            return False
        if not is_live:  # a file may be uploaded at any time, so record it now
            if any(not is_same(sent.points, change.points) for sent in delivery.offered):
                self._notices.append(Notice("second_upload", entry.student))
            delivery.offer(change.points, change.digest, may_replace=may_replace)
        if shown.points is not None and not is_same_grade:
            detail = Message("detail.replaces", both)
            self._notices.append(Notice("replaces", entry.student, detail))
        self._changes[student] = replace(change, points=shown.points) if is_same_grade else change
        return True

    def write(self) -> Outgoing:
        self._deliveries.write()  # first, so that no grade reaches the LMS unrecorded
        upload = self._roster.upload(self._changes) if self._roster else UploadFiles()
        if self._source:
            send_back, roster = ROUTES[self._source]
            if not self._has_grades:
                upload.steps.append(f"To upload the grades, run again with {roster} as --roster.")
            due = self._due - self._withheld
            own = (x for x in self._feedback_files.values() if x.hand_in.source == self._source)
            if files := [x for x in own if x.hand_in.student in due]:
                feedback = send_back(files)
                upload.files |= feedback.files
                upload.steps += feedback.steps
        if self._has_grades and not upload.steps:
            upload.steps.append(
                "Nothing to upload. When you have released a held grade, run again."
            )
        for name in FILES:
            if name in upload.files:
                save(self._folder / name, upload.files[name])
            else:
                (self._folder / name).unlink(missing_ok=True)  # left by an earlier run
        return Outgoing(self._changes, upload.steps, self._notices)
