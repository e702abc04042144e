"""Reads an assignment from Moodle: its settings, participants, work and grades."""

import html
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

from autograder.intake import refusal
from autograder.lms.moodle.activity import (
    MoodleAssignment,
    Participant,
    RemoteFile,
    Submission,
    moment,
)
from autograder.lms.moodle.site import MoodleRefusal, Site, in_parallel
from autograder.lms.roster import LmsGrade
from autograder.model.errors import UserError
from autograder.model.grade import Person
from autograder.model.storage import save
from autograder.model.text import number

type Record = dict[str, Any]  # as Moodle sends it

LISTS = "submissions", "user_flags", "grades"
BY_A_GRADE = "automatic", "untilpass"  # reopen methods in which saving a grade opens an attempt


def listed(site: Site, what: str, assignment: int, **more: Any) -> list[Record]:
    """Fetches one of the `LISTS` of an assignment."""
    answer = site.call(f"mod_assign_get_{what}", assignmentids=[assignment], **more)
    if any(warning["warningcode"] == "1" for warning in answer.get("warnings", ())):
        raise UserError(f"Moodle does not let you see the {what}; sign in as a teacher")
    return [row for one in answer["assignments"] for row in one[what.replace("_", "")]]


def by_user(rows: list[Record]) -> dict[str, Record]:
    return {str(row["userid"]): row for row in rows}


def status_of(site: Site, assignment: int, user: str) -> Record | None:
    """One student's submission and feedback. Costs a request, which Moodle logs as a view."""
    asked = {"assignid": assignment, "userid": user}
    found: Record | None = site.call_if_permitted("mod_assign_get_submission_status", **asked)
    return found


def files_in(plugins: list[Record]) -> tuple[RemoteFile, ...]:
    return tuple(
        RemoteFile(f["filepath"] + f["filename"], f["filesize"], f["fileurl"], f["timemodified"])
        for plugin in plugins
        if plugin["type"] == "file"
        for area in plugin.get("fileareas", ())
        for f in area.get("files", ())
    )


def text_in(plugins: list[Record], kind: str) -> str:
    own = (plugin for plugin in plugins if plugin["type"] == kind)
    return "".join(field["text"] or "" for one in own for field in one.get("editorfields", ()))


def points_in(grade: Record) -> float | None:
    points = number(str(grade.get("grade")))
    return None if points is None or points < 0 else points


def graded_at(grade: Record) -> int:
    """At least 1 for any record: feedback files from a zip are saved without a timestamp."""
    return int(grade["timemodified"] or 1) if grade else 0


def owner_of(submission: Record) -> str:
    return str(submission["userid"] or f"group {submission['groupid']}")


def _settings(site: Site, url: str) -> Record:
    module_id, own = int(url.rpartition("=")[2]), {}
    try:
        found = site.call_if_permitted("core_course_get_course_module", cmid=module_id)
    except MoodleRefusal as refused:
        if refused.code not in ("invalidrecordunknown", "requireloginerror"):
            raise
        found = None
    if module := found and found["cm"]:
        own = {"courseids": [module["course"]], "includenotenrolledcourses": 1}
        if any(area["method"] for area in module.get("advancedgrading", ())):
            raise UserError(f"{url} is graded by a rubric or a guide; choose simple direct grading")
    courses = site.call("mod_assign_get_assignments", **own)["courses"]
    every = {one["cmid"]: one for course in courses for one in course["assignments"]}
    if module_id not in every:
        raise UserError(f"{url} is no assignment of a course that you teach")
    if every[module_id]["grade"] <= 0:
        raise UserError(f"{url} has no maximum grade; grade by points, not on a scale")
    return dict(every[module_id])


def _reopening(settings: Record) -> str:
    return "none" if settings["maxattempts"] == 1 else str(settings["attemptreopenmethod"])


def _users(site: Site, settings: Record) -> dict[str, Record]:
    def of_group(group: int) -> list[Record]:
        asked = {"assignid": settings["id"], "groupid": group, "filter": "", "includeenrolments": 0}
        return list(site.call("mod_assign_list_participants", **asked))

    if not (users := of_group(0)):  # with separate groups, a teacher may see only their own
        own = site.call_if_permitted(
            "core_group_get_activity_allowed_groups", cmid=settings["cmid"]
        )
        users = [user for group in (own or {}).get("groups", ()) for user in of_group(group["id"])]
    if not users:
        raise UserError(f"Moodle lists no students for {settings['name']}")
    return {str(user["id"]): user for user in users}


def _gradebook(site: Site, settings: Record) -> dict[str, Record]:
    """The gradebook report: by default the only source of ID numbers and of grades typed there."""
    report = site.call_if_permitted("gradereport_user_get_grade_items", courseid=settings["course"])
    return {
        str(user["userid"]): item | {"code": user.get("useridnumber")}
        for user in (report or {}).get("usergrades", ())
        for item in user["gradeitems"]
        if item.get("cmid") == settings["cmid"] and not item.get("itemnumber")
    }


class _Reading:
    def __init__(self, site: Site, settings: Record) -> None:
        self._site, self._settings = site, settings
        # One member's grade would close the team's attempt, and keep the others' grades out.
        self._reopens_teams = (
            bool(settings["teamsubmission"]) and _reopening(settings) in BY_A_GRADE
        )
        asked: list[Callable[[], Any]] = [
            partial(_gradebook, site, settings),
            partial(_users, site, settings),
            *(partial(listed, site, what, settings["id"]) for what in LISTS),
        ]
        self._gradebook, self.users, submissions, flags, grades = in_parallel(call, asked)
        self._flags, self._grades = by_user(flags), by_user(grades)
        self._latest = {owner_of(row): row for row in submissions}
        self._names = Counter(
            {u.get("groupid"): u.get("groupname") for u in self.users.values()}.values()
        )

    def _status(self, user: str) -> Record:
        return status_of(self._site, self._settings["id"], user) or {}

    def _work_and_grade(self, user: str, owner: str) -> tuple[Record, Record]:
        work = self._latest.get(owner, {})
        if work.get("status") == "reopened":  # the new attempt is empty, so the one before counts
            earlier = self._status(user).get("previousattempts", ())
            last: Record = max(earlier, key=lambda one: one["attemptnumber"], default={})
            return last.get("submission", {}), last.get("grade", {})
        if work and user not in self._latest:  # the list of grades omits who joined a team later
            own = self._grades.get(user) or self._status(user).get("feedback", {}).get("grade", {})
            return work, own
        return work, self._grades.get(user, {})

    def _deadline(self, user: str, handed_in: int) -> int:
        """Their own due date, or 0. An override costs a request, so only late work is checked."""
        usual = self._settings["duedate"]
        own = self._flags.get(user, {}).get("extensionduedate") or 0
        if usual and handed_in > max(usual, own):
            asked = {"assignid": self._settings["id"], "userid": user}
            found = self._site.call_if_permitted("mod_assign_get_participant", **asked) or {}
            overridden = found.get("duedate", usual) or handed_in  # 0: they have no deadline
            own = max(own, overridden if overridden != usual else 0)
        return int(own)

    def _team(self, user: Record) -> tuple[str, str]:
        """Who owns their submission, and the name of their team."""
        if not self._settings["teamsubmission"]:
            return str(user["id"]), ""
        if not (group := user.get("groupid")):
            return "group 0", ""
        name = user.get("groupname", "")
        is_unique = name and self._names[name] == 1  # a team is marked under its name
        return f"group {group}", html.unescape(name if is_unique else f"{name or 'group'} {group}")

    def participant(self, user: str) -> tuple[Participant, Submission | None]:
        settings, details, in_book = self._settings, self.users[user], self._gradebook.get(user, {})
        owner, team = self._team(details)
        work, grade = self._work_and_grade(user, owner)
        is_reopened = self._latest.get(owner, {}).get("status") == "reopened"
        is_draft = work.get("status") == "draft"
        has_work = is_draft or work.get("status") == "submitted"
        handed_in, points = work["timemodified"] if has_work else 0, points_in(grade)
        is_blind = settings["blindmarking"] and not settings["revealidentities"]
        person = Person(
            user,
            html.unescape(details["fullname"]),
            "" if is_blind else details.get("idnumber") or in_book.get("code") or "",
            details.get("email", ""),
            submitted_at=moment(handed_in),
            due_at=moment(self._deadline(user, handed_in)),
            has_handed_in=has_work and not is_draft,
            is_draft=is_draft,
            is_locked=bool(in_book.get("gradeislocked") or in_book.get("gradeisoverridden")),
        )
        shown = LmsGrade(
            points,
            settings["grade"],
            max(graded_at(grade), handed_in),
            obstacle="reopened" if is_reopened else "team_reopens" * self._reopens_teams,
        )
        workflow = self._flags.get(user, {}).get("workflowstate") or ""
        participant = Participant(person, owner, team, shown, graded_at(grade), workflow)
        if not has_work:
            return participant, None
        files, text = files_in(work["plugins"]), text_in(work["plugins"], "onlinetext")
        return participant, Submission(work["attemptnumber"], is_draft, handed_in, files, text)


def read(site: Site, url: str) -> MoodleAssignment:
    settings = _settings(site, url)
    enabled = {
        one["plugin"]
        for one in settings["configs"]
        if (one["subtype"], one["name"], str(one["value"])) == ("assignfeedback", "enabled", "1")
    }
    reading = _Reading(site, settings)
    found = in_parallel(reading.participant, reading.users)
    return MoodleAssignment(
        url,
        settings["id"],
        html.unescape(settings["name"]),
        settings["grade"],
        moment(settings["duedate"]),
        takes_comments="comments" in enabled,
        takes_files="file" in enabled,
        has_workflow=bool(settings["markingworkflow"]),
        reopens=_reopening(settings) == "automatic",
        participants={one.person.id: one for one, _ in found},
        submissions={one.owner: work for one, work in found if work},
    )


def download(site: Site, activity: MoodleAssignment, folder: Path) -> int:
    """Downloads the files that are not in the folder yet, and returns their number."""

    def fetch(path: Path) -> bool:
        with suppress(MoodleRefusal):  # only this student gets a fault; the next run retries
            save(path, site.download(wanted[path].url, wanted[path].size))
        return path.is_file()

    wanted = {
        path: file
        for owner, work in activity.submissions.items()
        if sum(file.size for file in work.files) <= refusal.MAX_UNPACKED
        for file in work.files
        if file.size <= refusal.MAX_FILE
        and not (path := folder / work.place(owner, file)).is_file()
    }
    return sum(in_parallel(fetch, wanted))
