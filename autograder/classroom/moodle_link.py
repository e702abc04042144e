"""An output folder's link to a Moodle assignment: what is fetched, and where it is kept."""

from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path

from pydantic import TypeAdapter

from autograder.classroom.last_run import Request
from autograder.lms.moodle import fetching, tokens
from autograder.lms.moodle.activity import FORMAT, MoodleAssignment, Participants
from autograder.lms.moodle.site import site_of
from autograder.model.errors import UserError
from autograder.model.policy import DEFAULT_ZONE, Policy
from autograder.model.storage import read_stored, save

DOWNLOADS = "moodle"
ACTIVITY = TypeAdapter(MoodleAssignment)


class Fetch(Enum):
    NOTHING = auto()
    ALL_BUT_WORK = auto()
    ALL = auto()


class MoodleLink:
    """Does nothing if the request names files, not a Moodle address."""

    def __init__(self, out: Path, request: Request, fetch: Fetch, *, is_new: bool) -> None:
        self._out, self._path = out, out / "records" / "lms" / "moodle.json"
        self._fetched: list[str] = []
        self.participants: Participants | None = None
        if not request.moodle:
            if fetch is Fetch.ALL_BUT_WORK:
                raise UserError(f"{out} was graded from files; upload those in {out / 'upload'}")
        elif request.roster:
            raise UserError("Moodle lists the students itself; leave out --roster")
        elif is_new and (out / "records" / "ledger").exists():
            raise UserError(f"{out} holds work from files; use another --out")
        else:
            activity, is_current = self._activity(request.moodle, fetch), fetch is not Fetch.NOTHING
            self.participants = Participants(activity, out / DOWNLOADS, is_current=is_current)

    def _activity(self, url: str, fetch: Fetch) -> MoodleAssignment:
        kept = read_stored(self._path, ACTIVITY, FORMAT)
        if fetch is Fetch.ALL:
            site = tokens.signed_in(site_of(url))
            activity = fetching.read(site, url)
            new = fetching.download(site, activity, self._out / DOWNLOADS)
            self._fetched.append(
                f"From Moodle: {activity.title}, {len(activity.participants)} students,"
                f" {len(activity.submissions)} submissions, {new} new files."
            )
            return activity
        if not kept:
            raise UserError(f"{self._path} is missing or damaged; run: vidra regrade {self._out}")
        if fetch is Fetch.NOTHING:
            return kept
        activity = fetching.read(tokens.signed_in(site_of(url)), url)
        if new := sum(
            kept.submissions.get(key) != one for key, one in activity.submissions.items()
        ):
            note = f"New in Moodle, and not graded yet: {new}. Run: vidra regrade {self._out}"
            self._fetched.append(note)
        return activity.with_work_of(kept)

    def notes(self, policy: Policy) -> Iterator[str]:
        yield from self._fetched
        due = self.participants and self.participants.activity.deadline
        if due and policy.deadline and abs(policy.instant(policy.deadline) - due.timestamp()) > 60:
            local = due.astimezone(policy.timezone or DEFAULT_ZONE)
            yield f"The policy's deadline counts, in place of Moodle's {local:%Y-%m-%d %H:%M}."

    def keep(self) -> None:
        """Stores the fetched assignment. Call it only after its submissions are graded."""
        if self.participants:
            save(self._path, ACTIVITY.dump_json(self.participants.activity), durable=True)
