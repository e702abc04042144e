"""The page that a student reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.intake import written
from autograder.model.assignment import Assignment
from autograder.model.doubt import Doubt
from autograder.model.grade import Grade, Hold
from autograder.model.located import is_choice
from autograder.model.message import Catalogue, Message
from autograder.model.result import Outcome, PartResult, Result
from autograder.report import pages
from autograder.report.notes import Note, Notes
from autograder.report.titles import title_text

MAX_PRIORITIES = 3
SHOWN = (Outcome.FAILED, Outcome.NOT_ATTEMPTED)


@dataclass(frozen=True)
class Priority:
    """Something to fix, and the points that it costs in all parts together."""

    part: str
    text: str
    points: float


class Feedback:
    def __init__(self, assignment: Assignment, words: Catalogue, result: Result) -> None:
        self._assignment, self._words, self._result = assignment, words, result
        self.note = Notes(assignment, words, result)
        # By a mistake's identity: the first part that has it, and its message there.
        self._first_shown = {
            check.message.identity: (part, check.message)
            for part in result.parts[::-1]
            for check in part.checks
            if check.message and check.outcome in SHOWN
        }

    def html(self, name: str, grade: Grade | None = None, *, is_embedded: bool = False) -> str:
        """`is_embedded` gives only the body, for a page with its own title and score."""
        page = "feedback_body" if is_embedded else "feedback"
        template = pages.environment().get_template(f"{page}.html.j2")
        sums = self.breakdown(grade) if grade else []
        if grade and sums and not is_embedded:
            sums += self._total(grade)
        return template.render(
            assignment=self._assignment,
            result=self._result,
            words=self._words,
            say=self._words.text,
            feedback=self,
            name=name,
            grade=grade,
            sums=sums,
        )

    def breakdown(self, grade: Grade) -> list[str]:
        """The steps that lead to the total. Empty if the automatic score is the only one."""
        steps = self._steps(grade)
        is_set_by_hand = grade.total is not None and not self._result.parts
        return steps if len(steps) > 1 or is_set_by_hand else []

    def _total(self, grade: Grade) -> list[str]:
        if grade.total is None:
            return []
        key = "sum.provisional" if grade.holds else "sum.final"
        return [self._words.text(key, score=grade.total, points=grade.out_of)]

    def comment(self, grade: Grade, maximum: float | None, *, has_file: bool = False) -> str:
        """A comment for an LMS. The total is first, as the rest is folded away.

        The total is scaled to `maximum`, or given in percent if that is None.
        """
        say, own = self._words.text, {"score": grade.total, "points": grade.out_of}
        if grade.total is None:
            lines = []
        elif maximum is None:
            lines = [say("sum.percent", percent=round(grade.scaled(100), 1), **own)]
        else:
            lines = [say("sum.final", score=round(grade.scaled(maximum), 2), points=maximum)]
            lines += [say("sum.scaled", **own)] if maximum != grade.out_of else []
        steps = self.breakdown(grade) if lines else self._steps(grade)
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
            title = title_text(item, self._words)
            lines.append(
                say("sum.override", title=title, score=override.value, reason=override.reason)
            )
        return lines

    def exercises(self) -> dict[str, list[PartResult]]:
        """The results of each exercise that has a part or a written answer."""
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
        """Tells the student why the grade is held, without revealing points."""
        notes = list(map(str, self.doubts(doubts)))
        return [self._words.text("page.held_note"), *notes] if notes else []

    def text(self, grade: Grade | None) -> str:
        """The whole feedback as plain text."""
        say = self._words.text
        blocks = [say("title")]
        if grade:
            steps = self.breakdown(grade)
            blocks.append("\n".join(steps + self._total(grade) if steps else self._steps(grade)))
        for part in self._result.parts:
            score = grade.parts.get(part.id, part.score) if grade else part.score
            points = say("page.points", score=score, points=part.points)
            blocks += [f"{say(f'part.{part.id}')}: {points}", *map(str, self.notes(part))]
        return "\n\n".join(blocks)

    def notes(self, part: PartResult) -> list[Note]:
        """A note for each distinct mistake or blank answer in this part."""
        told = {c.message.identity: c for c in part.checks if c.message and c.outcome in SHOWN}
        return [
            self.note(check.message, part.id if check.outcome is Outcome.FAILED else "")
            for check in told.values()
            if check.message
        ]

    def blockers(self, part: PartResult) -> list[str]:
        """The parts to fix first: this part builds on them, or loses points to their mistakes."""
        found = set[str]()
        met = (c.message for c in part.checks if c.outcome is not Outcome.NOT_ATTEMPTED)
        for message in filter(None, met):
            found.update(message.params.get("rests_on", ()))
            if told := self._first_shown.get(message.identity):
                found.add(told[0].id)
        return [other.id for other in self._result.parts if other.id in found - {part.id}]

    def priorities(self, grade: Grade | None) -> list[Priority]:
        """The mistakes that cost the most."""
        costs = defaultdict[tuple[str, str], float](float)
        for part in self._result.parts:
            lost = [(check.message, check.points) for check in part.checks if check.message]
            if lost and (part.is_all_or_nothing or not part.attempted):
                lost = [(lost[0][0], part.points)]
            for message, points in () if grade and part.id in grade.overrides else lost:
                first_part, told = self._first_shown.get(message.identity, (part, message))
                if not told.key.startswith("doubt."):  # a doubt may not be the student's fault
                    costs[first_part.id, self._in_brief(first_part, told)] += points
        found = [Priority(*key, round(cost, 2)) for key, cost in costs.items() if cost]
        return sorted(found, key=lambda priority: -priority.points)[:MAX_PRIORITIES]

    def _in_brief(self, part: PartResult, message: Message) -> str:
        if not part.attempted:
            return self._words.text("page.left_blank")
        if is_choice(message):
            return self._words.text("page.other_choice")
        return self._words(message).text.strip()

    def other_failures(self) -> list[Note]:
        """Failed statements that no part has shown."""
        shown = [message.params.get("place") for message in self._result.diagnoses]
        return [self.note(m) for m in self._result.failures if m.params["place"] not in shown]

    def title(self, check: str) -> str:
        key = f"check.{check}"
        return self._words.text(key) if key in self._words.entries else check
