"""The page that a student reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from autograder.intake import written
from autograder.model.assignment import Assignment
from autograder.model.doubt import Doubt
from autograder.model.grade import Grade, Hold, kind_of
from autograder.model.message import Catalogue, Message
from autograder.model.result import Outcome, PartResult, Result
from autograder.report import pages

EVIDENCE = ("statement", "expected", "got")


@dataclass(frozen=True)
class Note:
    """A message in words, with its evidence."""

    id: str
    text: str
    hint: str
    where: str
    quoted: str
    reading: str
    params: dict[str, Any]
    evidence: list[tuple[str, str]]  # of a test: each piece under its label

    def __str__(self) -> str:
        where = f"{self.where}: {self.quoted}" if self.where else ""
        evidence = (f"{label}\n{shown}" for label, shown in self.evidence)
        text, hint = (marked.replace("`", "") for marked in (self.text, self.hint))
        return "\n".join(filter(None, (text, *evidence, where, hint, self.reading)))


def item_title(item: str, words: Catalogue) -> str:
    """Of what an override sets."""
    return words.text(f"part.{item}" if kind_of(item) == "part" else f"sum.{item}")


class Feedback:
    def __init__(self, assignment: Assignment, words: Catalogue, result: Result) -> None:
        self._assignment, self._words, self._result = assignment, words, result

    def html(self, name: str, grade: Grade | None = None, *, is_embedded: bool = False) -> str:
        template = pages.environment().get_template("feedback.html.j2")
        context = {"assignment": self._assignment, "result": self._result, "say": self._words.text}
        return template.render(
            context,
            language=self._words.language,
            feedback=self,
            name=name,
            grade=grade,
            is_embedded=is_embedded,
        )

    def summary(self, grade: Grade) -> list[str]:
        """How the total came about, in a few lines."""
        lines = self._steps(grade)
        if grade.total is not None and len(lines) > bool(self._result.parts):
            key = "sum.provisional" if grade.holds else "sum.final"
            lines.append(self._words.text(key, score=grade.total, points=grade.out_of))
        return lines

    def comment(self, grade: Grade, maximum: float | None, *, has_file: bool = False) -> str:
        """For an LMS, which folds away all but its start. Without its maximum, in percent."""
        say, lines, own = self._words.text, [], {"score": grade.total, "points": grade.out_of}
        steps = self._steps(grade)
        if grade.total is not None:
            if maximum is None:
                lines.append(say("sum.percent", percent=round(grade.scaled(100), 1), **own))
            else:
                lines.append(
                    say("sum.final", score=round(grade.scaled(maximum), 2), points=maximum)
                )
                lines += [say("sum.scaled", **own)] if maximum != grade.out_of else []
            steps = steps if len(steps) > bool(self._result.parts) else []
        return "\n".join([*lines, *steps, *([say("sum.file")] if has_file else [])])

    def _steps(self, grade: Grade) -> list[str]:
        say, result = self._words.text, self._result
        lines = [str(self.note(result.cause))] if result.cause else []
        if result.total is not None:
            score, points = self._assignment.total(result.total), self._assignment.points
            lines.append(say("sum.automatic", score=score, points=points))
        if Hold.FOREIGN_CODE in grade.holds:
            lines.append(say("sum.foreign_code", typed=result.typed_code or "–"))
        for exercise, mark in grade.marks.items():
            title = say(f"exercise.{exercise}")
            key = "sum.marked" if mark.answer or mark.points else "sum.no_answer"
            key = "sum.unmarked" if mark.points is None else key
            lines.append(say(key, title=title, score=mark.points, comment=mark.comment).strip())
        for reason in dict.fromkeys(acceptance.reason for acceptance in grade.accepted):
            lines.append(say("sum.accepted", reason=reason).strip())
        if grade.penalty:
            lines.append(say("sum.penalty", days=grade.days_late, score=grade.penalty))
        for item, override in grade.overrides.items():
            title = item_title(item, self._words)
            lines.append(
                say("sum.override", title=title, score=override.value, reason=override.reason)
            )
        return lines

    def exercises(self) -> dict[str, list[PartResult]]:
        """Those with a part or a written answer."""
        result, exercise_of = self._result, {p.id: p.exercise for p in self._assignment.parts}
        listed = (*self._assignment.exercises, *result.explanations) if result.parts else ()
        found: dict[str, list[PartResult]] = {exercise: [] for exercise in listed}
        for part in result.parts:
            if part.id in exercise_of:
                found[exercise_of[part.id]].append(part)
        return found

    def figures(self, exercise: str) -> list[str]:
        return written.figures_in(self._result.explanations[exercise], self._result.figures)

    def doubts(self, doubts: Iterable[Doubt]) -> list[Note]:
        return [self.note(m) for m in {repr(d.message): d.message for d in doubts}.values()]

    def held_for(self, doubts: Iterable[Doubt]) -> list[str]:
        """Why the grade waits for a person, with no word of the points."""
        notes = list(map(str, self.doubts(doubts)))
        return [self._words.text("page.held_note"), *notes] if notes else []

    def text(self, grade: Grade | None) -> str:
        """The whole feedback, for where a page cannot go."""
        say = self._words.text
        blocks = [say("title"), *(["\n".join(self.summary(grade))] if grade else [])]
        for part in self._result.parts:
            score = grade.parts.get(part.id, part.score) if grade else part.score
            points = say("page.points", score=score, points=part.points)
            blocks += [f"{say(f'part.{part.id}')}: {points}", *map(str, self.notes(part))]
        return "\n\n".join(blocks)

    def notes(self, part: PartResult) -> list[Note]:
        """One for each mistake that shows first in this part, and for what is left blank."""
        told = (Outcome.FAILED, Outcome.NOT_ATTEMPTED)
        checks = [check for check in part.checks if check.outcome in told]
        messages = {repr(check.message): check for check in checks}.values()
        return [
            self.note(check.message, part.id if check.outcome is Outcome.FAILED else "")
            for check in messages
            if check.message
        ]

    def blockers(self, part: PartResult) -> list[str]:
        """The titles of the parts that show the mistakes for which this one lost points."""
        met = [check.message for check in part.checks if check.outcome is Outcome.SKIPPED]
        return [
            self._words.text(f"part.{other.id}")
            for other in self._result.parts
            if any(c.outcome is Outcome.FAILED and c.message in met for c in other.checks)
        ]

    def note(self, message: Message, part: str = "") -> Note:
        wording, place = self._words(message), message.params.get("place")
        is_about_subject = part and not message.key.startswith(("form.", "run.", "doubt."))
        section = self._assignment.subsection(message.key, part.partition(".")[0])
        reading = ""
        if section and is_about_subject:
            reading = f"{section}. {self._words.text(f'section.{section}')}"
        where, quoted = self.where(place), self._quote(place)
        pieces = EVIDENCE if message.key.startswith(("case.", "check.")) else ()
        evidence = [
            (
                self._words.text(f"page.{piece}"),
                message.params[piece] or self._words.text("page.nothing"),
            )
            for piece in pieces
            if message.params.get(piece) or (piece != "statement" and piece in message.params)
        ]
        text, params = wording.text.strip(), message.params
        return Note(message.key, text, wording.hint, where, quoted, reading, params, evidence)

    def other_failures(self) -> list[Note]:
        """Failed statements that no part has shown."""
        shown = [message.params.get("place") for message in self._result.diagnoses]
        return [self.note(m) for m in self._result.failures if m.params["place"] not in shown]

    def where(self, place: dict[str, int] | None) -> str:
        if not place or not self._quote(place):
            return ""
        return self._words.text(
            "page.line" if self._result.is_script else "page.cell_line", **place
        )

    def _quote(self, place: dict[str, int] | None) -> str:
        return self._result.line_at(**place) if place else ""

    def title(self, check: str) -> str:
        key = f"check.{check}"
        return self._words.text(key) if key in self._words.entries else check
