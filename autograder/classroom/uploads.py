"""Collects what may go back to the LMS, and writes the upload folder."""

from pathlib import Path

from autograder.classroom.matching import Entry
from autograder.intake.handins import HandIn
from autograder.lms import canvas_export, moodle_export
from autograder.lms.roster import Roster, Upload, Verdict
from autograder.model.grade import Grade
from autograder.model.result import Status
from autograder.model.storage import save
from autograder.report.feedback import Feedback

FILES = ("worksheet.csv", "gradebook.csv", "feedback.zip")
ROSTER_WANTED = {
    moodle_export.SOURCE: ("worksheet.csv", "Moodle's grading worksheet"),
    canvas_export.SOURCE: ("gradebook.csv", "Canvas's gradebook CSV"),
}


class Parcel:
    def __init__(self, roster: Roster | None) -> None:
        self._roster = roster
        self._verdicts: dict[str, Verdict] = {}
        self._pages: dict[str, tuple[HandIn, Path, str]] = {}
        self._withheld: set[str] = set()
        self._sources: set[str] = set()

    def add(self, entry: Entry, grade: Grade, feedback: Feedback | None, page: Path) -> None:
        """A held grade and a fault of ours tell the student nothing. A refused file tells why."""
        is_told = grade.is_final or not (grade.holds or grade.status == Status.GRADER_ERROR)
        hand_in = entry.hand_in
        if not (hand_in and entry.doubt):
            comment = "\n".join(feedback.summary(grade)) if feedback and is_told else ""
            self._verdicts[entry.person.id] = Verdict(grade, comment)
        if not hand_in or not feedback or not hand_in.source:
            return
        self._sources.add(hand_in.source)
        # Canvas knows an anonymous student even where we cannot.
        is_anonymous = hand_in.number.startswith("anon_") and grade.holds == ("unmatched",)
        if is_told or is_anonymous:
            text = feedback.text(grade) if hand_in.source == canvas_export.SOURCE else ""
            self._pages[hand_in.student] = hand_in, page, text
        else:
            self._withheld.add(hand_in.student)  # from the whole team

    def write(self, folder: Path) -> Upload:
        upload = self._roster.upload(self._verdicts) if self._roster else Upload()
        for source in sorted(self._sources)[:1]:
            file, wanted = ROSTER_WANTED[source]
            if file not in upload.files:
                upload.steps.append(f"To upload the grades, run again with {wanted} as --roster.")
            pages = [p for key, p in self._pages.items() if key not in self._withheld]
            pages = [page for page in pages if page[0].source == source]
            if pages:
                is_moodle = source == moodle_export.SOURCE
                files = (
                    moodle_export.feedback(p[:2] for p in pages)
                    if is_moodle
                    else canvas_export.feedback(pages)
                )
                upload.files |= files.files
                upload.steps += files.steps
        for name in FILES:
            if name in upload.files:
                save(folder / name, upload.files[name])
            else:
                (folder / name).unlink(missing_ok=True)  # an earlier run's, and now out of date
        return upload
