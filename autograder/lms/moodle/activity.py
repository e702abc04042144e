"""A Moodle assignment as the web service shows it, and as an output folder keeps it."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from autograder.intake.files import File, is_litter, normal
from autograder.intake.handins import HandIn, file_name
from autograder.lms.moodle.site import site_of
from autograder.lms.roster import GradeUpdate, LmsGrade, Match, Roster, UploadFiles
from autograder.model.errors import UserError
from autograder.model.grade import Person

SOURCE = "moodle_site"
FORMAT = 1


def address(url: str) -> str:
    """The canonical address of an assignment, whichever of its tabs was open."""
    site, parts = site_of(url), urlsplit(url)
    module = parse_qs(parts.query).get("id", [""])[0]
    if not parts.path.endswith("/mod/assign/view.php") or not re.fullmatch("[0-9]+", module):
        raise UserError(f"give the address of an assignment: {site}/mod/assign/view.php?id=…")
    return f"{site}/mod/assign/view.php?id={module}"


def moment(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


@dataclass(frozen=True)
class RemoteFile:
    path: str
    size: int
    url: str
    changed_at: int


@dataclass(frozen=True)
class Submission:
    """A student's or a group's latest attempt that holds work."""

    attempt: int
    is_draft: bool
    changed_at: int
    files: tuple[RemoteFile, ...]
    text: str  # typed in place of a file

    def place(self, owner: str, file: RemoteFile) -> Path:
        """The download's relative path. Each version has its own, so none is fetched twice."""
        version = moment(max(self.changed_at, *(one.changed_at for one in self.files), 1))
        parts = (file_name(part) for part in file.path.split("/") if part)
        return Path(file_name(owner), f"{version:%Y%m%dT%H%M%SZ}", *parts)


@dataclass(frozen=True)
class Participant:
    person: Person  # whose id is Moodle's user id
    owner: str  # the id on their submission: their own, or their group's
    team: str
    grade: LmsGrade
    graded_at: int  # the time of their grade's record; 0 if there is none
    workflow: str  # their state in a marking workflow


@dataclass(frozen=True)
class MoodleAssignment:
    url: str
    id: int
    title: str
    maximum: float
    deadline: datetime | None
    takes_comments: bool
    takes_files: bool
    has_workflow: bool
    reopens: bool  # a new attempt opens whenever a grade or feedback is saved
    participants: dict[str, Participant] = field(default_factory=dict)
    submissions: dict[str, Submission] = field(default_factory=dict)  # by owner
    format: int = FORMAT

    def with_work_of(self, graded: MoodleAssignment) -> MoodleAssignment:
        """Current grades with the submissions that were graded. Newer work blocks its upload."""
        participants = dict(self.participants)
        for user, now in self.participants.items():
            if self.submissions.get(now.owner) != graded.submissions.get(now.owner):
                person = graded.participants.get(user, now).person
                grade = replace(now.grade, obstacle="new_work")
                participants[user] = replace(now, person=person, grade=grade)
        return replace(self, participants=participants, submissions=graded.submissions)


class Participants(Roster):
    is_live = True

    def __init__(self, activity: MoodleAssignment, downloads: Path, *, is_current: bool) -> None:
        super().__init__(one.person for one in activity.participants.values())
        self.activity, self._downloads, self.is_current = activity, downloads, is_current
        self.takes_files = activity.takes_files
        self._by_owner: dict[str, list[Participant]] = {}
        for one in activity.participants.values():
            self._by_owner.setdefault(one.owner, []).append(one)

    def hand_ins(self) -> list[HandIn]:
        found = []
        for owner, work in self.activity.submissions.items():
            files = [
                File(name, file.size, (self._downloads / work.place(owner, file)).read_bytes)
                for file in work.files
                if not is_litter(name := normal(file.path.lstrip("/")))
            ]
            if work.text:
                files.append(File("onlinetext.html", len(work.text.encode()), work.text.encode))
            if members := self._by_owner.get(owner):
                name = members[0].team or (
                    "Default group" if members[1:] else members[0].person.name
                )
                found.append(HandIn(owner, name, files.copy, self._downloads, SOURCE, owner))
        return found

    def match(self, hand_in: HandIn) -> Match:
        members = self._by_owner.get(hand_in.number, [])
        people, team = [one.person for one in members], members[0].team if members else ""
        # Everyone without a group shares one submission, but they need not have worked together.
        return Match(people, is_certain=bool(team) or len(people) == 1, team=team)

    def upload(self, changes: dict[str, GradeUpdate]) -> UploadFiles:
        return UploadFiles()  # no file: `vidra upload` posts them

    def grade_of(self, person: str) -> LmsGrade | None:
        found = self.activity.participants.get(person)
        return found.grade if found else None
