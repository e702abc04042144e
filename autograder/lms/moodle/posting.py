"""Saves grades and feedback in Moodle, keeping what the teacher has written or attached there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder.lms.moodle import comments, fetching
from autograder.lms.moodle.activity import MoodleAssignment, RemoteFile
from autograder.lms.moodle.site import Site, in_parallel
from autograder.lms.roster import FEEDBACK_FILE, GradeUpdate

OWN_FILE = f"/{FEEDBACK_FILE}"
NO_GRADE = -1


@dataclass(frozen=True)
class ExistingFeedback:
    """The feedback that Moodle has for a student."""

    comment: str = ""
    files: tuple[RemoteFile, ...] = ()


@dataclass(frozen=True)
class Post:
    student: str
    change: GradeUpdate
    existing: ExistingFeedback

    @property
    def comment(self) -> str:
        return comments.joined(self.change.comment, comments.teachers_part(self.existing.comment))


def _stamp(grade: fetching.Record) -> tuple[float | None, int]:
    return fetching.points_in(grade), fetching.graded_at(grade)


class Poster:
    def __init__(self, site: Site, activity: MoodleAssignment) -> None:
        self._site, self._activity = site, activity

    def existing(self, student: str) -> ExistingFeedback | None:
        """None if Moodle hides the feedback, as a marking workflow does until release."""
        activity, participant = self._activity, self._activity.participants[student]
        if not participant.graded_at:
            return ExistingFeedback()
        if activity.has_workflow and participant.workflow != "released":
            return None
        if (status := fetching.status_of(self._site, activity.id, student)) is None:
            return None
        plugins = status.get("feedback", {}).get("plugins", [])
        return ExistingFeedback(fetching.text_in(plugins, "comments"), fetching.files_in(plugins))

    def is_there(self, post: Post) -> bool:
        """Whether Moodle already has all of this. Each save notifies the student."""
        activity, page = self._activity, post.change.page
        own = [f for f in post.existing.files if (f.path, f.size) == (OWN_FILE, len(page))]
        return (
            post.change.points == activity.participants[post.student].grade.points
            and (not activity.takes_comments or post.comment == post.existing.comment)
            and (
                not (activity.takes_files and page)
                or any(self._site.download(file.url, file.size) == page for file in own)
            )
        )

    def _feedback(self, post: Post) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self._activity.takes_comments:
            fields["assignfeedbackcomments_editor"] = {"text": post.comment, "format": 1}
        if self._activity.takes_files and post.change.page:
            # The new files replace all that were there, so the teacher's go up again.
            theirs = (file for file in post.existing.files if file.path != OWN_FILE)
            files = {file.path: self._site.download(file.url, file.size) for file in theirs}
            fields["files_filemanager"] = self._site.draft(files | {OWN_FILE: post.change.page})
        return fields

    def _grades(self) -> dict[str, fetching.Record]:
        return fetching.by_user(fetching.listed(self._site, "grades", self._activity.id))

    def _changed_meanwhile(self, students: Sequence[str]) -> set[str]:
        """The students whose grade or work changed since it was fetched. Moodle does not check."""
        activity = self._activity
        since = max((work.changed_at for work in activity.submissions.values()), default=0) + 1
        renewed = {
            fetching.owner_of(row)
            for row in fetching.listed(self._site, "submissions", activity.id, since=since)
            if row["status"] != "new"
        }
        grades = self._grades()

        def has_changed(student: str) -> bool:
            seen, now = activity.participants[student], grades.get(student, {})
            is_regraded = bool(now) and _stamp(now) != (seen.grade.points, seen.graded_at)
            return is_regraded or seen.owner in renewed

        return set(filter(has_changed, students))

    def save(self, posts: Sequence[Post]) -> list[Post]:
        """Skips students whose grade or work changed meanwhile. Returns the posts sent."""
        feedback = in_parallel(self._feedback, posts)
        changed = self._changed_meanwhile([post.student for post in posts])
        grades = [
            self._grade(post) | {"plugindata": fields}
            for post, fields in zip(posts, feedback, strict=True)
            if post.student not in changed
        ]
        if grades:
            asked = {"assignmentid": self._activity.id, "applytoall": 0, "grades": grades}
            self._site.call("mod_assign_save_grades", **asked)
        return [post for post in posts if post.student not in changed]

    def read_back(self, students: Sequence[str]) -> dict[str, tuple[float | None, int]]:
        """Each student's points in Moodle, and the time of the last save."""
        activity = self._activity
        grades = self._grades()

        def unlisted(student: str) -> fetching.Record:
            """The list of grades omits reopened attempts, and students who joined a team later."""
            status = fetching.status_of(self._site, activity.id, student) or {}
            attempts = (status.get("feedback", {}), *status.get("previousattempts", ()))
            own = (attempt["grade"] for attempt in attempts if "grade" in attempt)
            return max(own, key=fetching.graded_at, default={})

        rows = in_parallel(lambda student: grades.get(student) or unlisted(student), students)
        return dict(zip(students, map(_stamp, rows), strict=True))

    def _grade(self, post: Post) -> dict[str, Any]:
        participant, points = self._activity.participants[post.student], post.change.points
        work = self._activity.submissions.get(participant.owner)
        return {
            "userid": post.student,
            "grade": NO_GRADE if points is None else points,
            "attemptnumber": work.attempt if work else -1,
            "addattempt": 0,
            "workflowstate": participant.workflow,
        }
