"""Collects what may go back to the LMS, and writes the upload folder."""

from pathlib import Path

from autograder.classroom.matching import Entry
from autograder.lms import canvas_export, moodle_export
from autograder.lms.roster import Letter, Roster, Upload, Verdict
from autograder.model.grade import Grade, Hold
from autograder.model.result import Status
from autograder.model.storage import save
from autograder.report.feedback import Feedback

FILES = ("worksheet.csv", "gradebook.csv", "feedback.zip")
# For each kind of export: how feedback goes back, the file of grades, and the roster that it needs.
ROUTES = {
    moodle_export.SOURCE: (moodle_export.feedback, "worksheet.csv", "Moodle's grading worksheet"),
    canvas_export.SOURCE: (canvas_export.feedback, "gradebook.csv", "Canvas's gradebook CSV"),
}


class Parcel:
    def __init__(self, roster: Roster | None) -> None:
        self._roster = roster
        self._verdicts: dict[str, Verdict] = {}
        self._letters: dict[str, Letter | None] = {}  # by hand-in; None where it is withheld
        self._source = ""

    def add(self, entry: Entry, grade: Grade, feedback: Feedback, page: str) -> None:
        """A held grade and a fault of ours give no feedback. A refused file or a doubt says why."""
        is_told = grade.is_final or not (grade.holds or grade.status == Status.GRADER_ERROR)
        hand_in = entry.hand_in
        if not (hand_in and entry.mismatch):
            awaits_only_us = set(grade.holds) <= {Hold.DOUBT, Hold.UNMARKED, Hold.ANSWER_CHANGED}
            lines = feedback.held_for(grade.doubts) if awaits_only_us else []
            comment = "\n".join(feedback.summary(grade) if is_told else lines)
            self._verdicts[entry.person.id] = Verdict(grade, comment)
        if not hand_in or not hand_in.source:
            return
        self._source = self._source or hand_in.source
        # Canvas knows an anonymous student even where we cannot.
        is_told |= hand_in.number.startswith("anon_") and grade.holds == (Hold.UNMATCHED,)
        letter = None
        if hand_in.student not in self._letters:
            text = feedback.text(grade) if hand_in.source == canvas_export.SOURCE else ""
            letter = Letter(hand_in, page.encode(), text)
        elif self._letters[hand_in.student]:  # a team's page must hold nothing personal
            letter = Letter(hand_in, feedback.html(hand_in.name).encode(), "")
        self._letters[hand_in.student] = letter if is_told else None

    def write(self, folder: Path) -> Upload:
        upload = self._roster.upload(self._verdicts) if self._roster else Upload()
        if self._source:
            send_back, file, roster = ROUTES[self._source]
            if file not in upload.files:
                upload.steps.append(f"To upload the grades, run again with {roster} as --roster.")
            letters = [x for x in self._letters.values() if x and x.hand_in.source == self._source]
            if letters:
                feedback = send_back(letters)
                upload.files |= feedback.files
                upload.steps += feedback.steps
        for name in FILES:
            if name in upload.files:
                save(folder / name, upload.files[name])
            else:
                (folder / name).unlink(missing_ok=True)  # an earlier run's, and now out of date
        return upload
