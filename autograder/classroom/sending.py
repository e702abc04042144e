"""`vidra upload`: shows what would change in Moodle, posts that, and reads it back."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import batched
from pathlib import Path

from autograder.classroom.deliveries import Deliveries
from autograder.classroom.summary import label
from autograder.lms.moodle import tokens
from autograder.lms.moodle.activity import MoodleAssignment
from autograder.lms.moodle.posting import ExistingFeedback, Post, Poster
from autograder.lms.moodle.site import in_parallel, site_of
from autograder.lms.roster import GradeUpdate
from autograder.model.grade import is_same
from autograder.report.tables import written

BATCH = 25  # grades in one request


class Sending:
    """The caller must hold the output folder's lock."""

    def __init__(
        self,
        out: Path,
        activity: MoodleAssignment,
        changes: dict[str, GradeUpdate],
        replaced: Collection[str],
    ) -> None:
        self._activity, self._deliveries = activity, Deliveries(out)
        self._site = tokens.signed_in(site_of(activity.url))
        self._poster = Poster(self._site, activity)
        self._replaced = replaced
        self._hidden: list[str] = []  # students whose existing feedback Moodle does not show
        self.failures: list[str] = []
        self.posts = list(filter(None, in_parallel(self._post, changes.items())))
        self._deliveries.write()

    def _post(self, item: tuple[str, GradeUpdate]) -> Post | None:
        student, change = item
        delivery, participant = self._deliveries[student], self._activity.participants[student]
        if self._activity.reopens and not change.is_final:
            return None  # a comment alone would close the attempt, with no grade
        if not (existing := self._poster.existing(student)):
            is_ours = delivery.arrived and delivery.arrived.saved_at == participant.graded_at
            if not is_ours and student not in self._replaced:
                self._hidden.append(student)
                return None
        post = Post(student, change, existing or ExistingFeedback())
        if self._poster.is_there(post):
            delivery.confirm(participant.grade, self._digest(change), participant.graded_at)
            return None
        return post

    def _digest(self, change: GradeUpdate) -> str:
        """Empty while comments are off in Moodle, so that the comment is sent once they are on."""
        return change.digest if self._activity.takes_comments else ""

    def _who(self, student: str) -> str:
        return label(student, self._activity.participants[student].person)

    def preview(self) -> Iterator[str]:
        activity = self._activity
        if self._hidden:
            yield (
                "\n  Left out: Moodle does not show their unreleased feedback, which someone else"
                " may have added to. To overwrite it, add --replace STUDENT."
            )
            yield from (f"    {self._who(student)}" for student in sorted(self._hidden))
        for name, is_on in (("comments", activity.takes_comments), ("files", activity.takes_files)):
            if self.posts and not is_on:
                yield f'\nThe assignment takes no {name}: turn on its "Feedback {name}".'
        if not self.posts:
            yield "\nThere is nothing to upload."
            return
        yield f"\nTo {activity.title}, out of {activity.maximum:g} ({activity.url}):"
        for post in self.posts:
            old, new = activity.participants[post.student].grade.points, post.change.points
            change = f"{written(old) or 'no grade'} -> {written(new)}"
            summary = "feedback only" if old == new else change
            yield f"    {self._who(post.student)}: {summary}"

    def send(self) -> Iterator[str]:
        sent = []
        for batch in batched(self.posts, BATCH, strict=False):
            for post in batch:  # record first, so an interrupted run knows its own grades
                may_replace = post.student in self._replaced
                self._deliveries[post.student].offer(
                    post.change.points, "", may_replace=may_replace
                )
            self._deliveries.write()
            sent += self._poster.save(batch)
        now = self._poster.read_back([post.student for post in sent])
        for post in self.posts:
            delivery = self._deliveries[post.student]
            points, saved_at = now.get(post.student, (None, 0))
            if post.student not in now:
                delivery.offered.pop()
                self._fail(post, "their grade or work changed in Moodle meanwhile")
            elif saved_at and is_same(points, post.change.points):
                shown = replace(delivery.seen, points=points, changed_at=saved_at)
                delivery.confirm(shown, self._digest(post.change), saved_at)
            else:
                self._fail(post, "Moodle did not take the grade; it may be locked or overridden")
        self._deliveries.write()
        yield f"Uploaded and read back: {len(self.posts) - len(self.failures)}."
        if self._activity.has_workflow:
            yield "Students see them once you release them in Moodle's marking workflow."

    def _fail(self, post: Post, cause: str) -> None:
        self.failures.append(f"    {self._who(post.student)}: {cause}")
