"""The report: what needs the instructor, how the class did, and what to teach again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median
from typing import Any
from urllib.parse import quote

from autograder.intake import written
from autograder.model.assignment import Assignment
from autograder.model.failure import Place
from autograder.model.grade import Grade, Hold
from autograder.model.message import Catalogue
from autograder.model.notice import Notice
from autograder.model.result import CheckResult, Outcome, PartResult, Result
from autograder.report import doubts, mistakes, pages
from autograder.report.mistakes import Mistake
from autograder.report.similar import SimilarWorks

BINS = 10


@dataclass(frozen=True)
class StudentRow:
    """What the report needs of one student: far less than their whole result."""

    grade: Grade
    page: str = ""  # their page's URL-quoted name; empty if they handed in nothing
    blank: Collection[str] = ()  # the ids of the parts left blank
    mistakes: Sequence[Mistake] = ()
    explanations: Mapping[str, str] = field(default_factory=dict)
    doubted_lines: Mapping[Place, str] = field(default_factory=dict)
    figures: Mapping[str, str] = field(default_factory=dict)  # their addresses, by name

    @staticmethod
    def of(
        student: str, grade: Grade, result: Result | None, page: str, figures: Mapping[str, str]
    ) -> StudentRow:
        if not result:
            return StudentRow(grade)
        blank = [p.id for p in result.parts if not grade.parts.get(p.id) and not p.attempted]
        lines = {d.place: result.line_at(**vars(d.place)) for d in grade.doubts if d.place}
        own = mistakes.of_student(student, result)
        return StudentRow(grade, quote(page), blank, own, result.explanations, lines, figures)


def outline(result: Result) -> Result:
    """A much smaller result that gives the same report row and notices. Answers lose their text."""

    def quoted(cell: int, source: str) -> str:
        lines = enumerate(source.split("\n"), 1)
        return "\n".join(text if Place(cell, n) in places else "" for n, text in lines).rstrip()

    def failed_checks(part: PartResult) -> PartResult:
        failed = [check for check in part.checks if check.outcome is Outcome.FAILED]
        blank = [] if part.attempted else [CheckResult("", 0, Outcome.NOT_ATTEMPTED)]
        return PartResult(part.id, (*failed, *blank))

    places = {one.place for one in mistakes.of_student("", result)}
    places |= {doubt.place for doubt in result.doubts}
    return replace(
        result,
        parts=tuple(map(failed_checks, result.parts)),
        code=tuple(quoted(*cell) for cell in enumerate(result.code, 1)),
        explanations=dict.fromkeys(result.explanations, ""),
        headings={},
        failures=(),
        figures={},
    )


def _difficulty(assignment: Assignment, rows: Iterable[StudentRow]) -> list[dict[str, Any]]:
    """How the class did on each part, before late penalties."""
    graded = [row for row in rows if row.grade.parts]
    parts = [part for part in assignment.parts if part.points and graded]
    by_part = ([row.grade.parts.get(part.id, 0) for row in graded] for part in parts)
    return [
        {
            "id": part.id,
            "percent": 100 * fmean(scores) / part.points,
            "full": scores.count(part.points),
            "blank": sum(part.id in row.blank for row in graded),
        }
        for part, scores in zip(parts, by_part, strict=True)
    ]


def _distribution(rows: Iterable[StudentRow]) -> dict[str, Any]:
    percents = [row.grade.scaled(100) for row in rows if row.grade.total is not None]
    bins = [min(int(percent * BINS / 100), BINS - 1) for percent in percents]
    return {
        "n": len(percents),
        "mean": fmean(percents or [0.0]),
        "median": median(percents or [0.0]),
        "bins": [bins.count(index) for index in range(BINS)],
    }


def _answered(assignment: Assignment, rows: Iterable[StudentRow]) -> dict[str, int]:
    """How many wrote an answer, for each exercise that has any."""
    counts = dict.fromkeys(assignment.exercises, 0)
    for exercise in (exercise for row in rows for exercise in row.explanations):
        counts[exercise] = counts.get(exercise, 0) + 1
    return {exercise: count for exercise, count in counts.items() if count}


def _in_brief(kind: str, words: Catalogue) -> str:
    """The short label of a notice, a hold or a status."""
    keys = f"hold.{kind}", f"brief.{kind}"
    return words.text(next((key for key in keys if key in words.entries), f"status.{kind}"))


def _states(
    rows: Mapping[str, StudentRow], notices: Iterable[Notice], similar: Iterable[SimilarWorks]
) -> dict[str, list[str]]:
    """Each student's holds, or else their status, followed by the kinds of their notices."""
    noticed = defaultdict(list)
    for notice in notices:
        noticed[notice.student].append(notice.kind)
    for student in (student for group in similar for student in group.shares):
        noticed[student].append("similar")
    return {
        student: [*dict.fromkeys([*(row.grade.holds or [row.grade.status]), *noticed[student]])]
        for student, row in rows.items()
    }


def context(
    assignment: Assignment,
    rows: Mapping[str, StudentRow],
    notices: Sequence[Notice],
    similar: Sequence[SimilarWorks],
    words: Catalogue,
) -> dict[str, Any]:
    """For `report/class.html.j2`."""
    by_kind: dict[str, list[Notice]] = defaultdict(list)
    for notice in notices:
        by_kind[notice.kind].append(notice)
    themes = mistakes.themes((one for row in rows.values() for one in row.mistakes), words)
    themes_of = defaultdict(list)
    for index, theme in enumerate(themes):
        for student in theme.students:
            themes_of[student].append(index)
    states = _states(rows, notices, similar)
    in_use = dict.fromkeys(state for own in states.values() for state in own)
    return {
        "rows": rows,
        "notices": by_kind,
        "doubts": doubts.groups({student: row.grade for student, row in rows.items()}),
        "doubted": sum(Hold.DOUBT in row.grade.holds for row in rows.values()),
        "evidence": doubts.evidence,
        "similar": similar,
        "states": states,
        "in_use": in_use,
        "brief": {kind: _in_brief(kind, words) for kind in (*in_use, *by_kind)},
        "themes": themes,
        "themes_of": themes_of,
        "distribution": _distribution(rows.values()),
        "difficulty": _difficulty(assignment, rows.values()),
        "answered": _answered(assignment, rows.values()),
        "figures_in": written.figures_in,
    }


def html(context: dict[str, Any], words: Catalogue) -> str:
    template = pages.environment().get_template("report.html.j2")
    return template.render(context, words=words, say=words.text)
