"""A stand-in for one Canvas assignment, with Canvas's rules for attempts, lateness and imports."""

import csv
import io
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

EXTENSION = "https://canvas.instructure.com/lti/submission"


@dataclass
class Submission:
    entered: float | None = None
    submitted_at: datetime | None = None
    attempt: int = 0


class Canvas:
    def __init__(self, due=None, percent_per_day=0, attempts=None, groups=(), points=100):
        self.due, self.percent_per_day, self.attempts = due, percent_per_day, attempts
        self.groups, self.points = dict(groups), points
        self.submissions = defaultdict(Submission)

    def score(self, user):
        """After the late policy, which needs a submission, and takes a share of the maximum."""
        own = self.submissions[user]
        late = (own.submitted_at - self.due).total_seconds() if own.submitted_at and self.due else 0
        deducted = self.points * self.percent_per_day / 100 * max(0, math.ceil(late / 86400))
        return None if own.entered is None else max(0, own.entered - deducted)

    def grade(self, user, points):
        """A grade reaches the whole group."""
        group = self.groups.get(user)
        for member in [u for u, g in self.groups.items() if g == group] or [user]:
            self.submissions[member].entered = points

    def export(self, names):
        rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HF (9)"]]
        rows.append(["    Points Possible", "", "", "", "", self.points])
        rows += [
            [name, user, f"TST{user}", "", "L", self.score(user)] for user, name in names.items()
        ]
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue()

    def take_import(self, path):
        """Every cell that differs from the present score is saved, a blank too."""
        rows = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))[2:]
        cells = {row[1]: float(row[-1]) if row[-1] else None for row in rows}
        for user, points in [(u, p) for u, p in cells.items() if p != self.score(u)]:
            self.grade(user, points)

    def take_score(self, score):
        """The status and the text of the answer."""
        own, extension = self.submissions[score["userId"]], score.get(EXTENSION, {})
        at = score.get("submission", {}).get("submittedAt")
        at = at and datetime.fromisoformat(at)
        if extension.get("new_submission", True) and (not at or at != own.submitted_at):
            if self.attempts is not None and own.attempt >= self.attempts:
                return 422, {"errors": {"message": "No attempt is left"}}
            own.submitted_at, own.attempt = at or datetime.now(UTC), own.attempt + 1
        if not (extension.get("prioritize_non_tool_grade") and own.entered is not None):
            own.entered = score["scoreGiven"] * self.points / score["scoreMaximum"]
        return 200, {"resultUrl": "result"}
