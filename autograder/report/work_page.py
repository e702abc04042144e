"""One student's page for staff: their feedback beside their notebook."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from autograder import __version__
from autograder.intake import written
from autograder.model.assignment import Assignment
from autograder.model.grade import Grade
from autograder.model.located import marked_by
from autograder.model.message import Catalogue
from autograder.model.result import Result
from autograder.report import grade_tables, listing, mistakes, pages
from autograder.report.feedback import Feedback

FOLD = re.compile(r"(?:# %%.*\n)?# @title\b *(.*)")  # a notebook hides such a cell's code
# This call follows an exercise's written answer.
CHECK = re.compile(r"""\.check\(["'](.+?)["']\)""")
SCRIPT_CELL = re.compile(r"\n(?=# %%)")


@dataclass(frozen=True)
class NotebookBlock:
    """A cell, or a script from one `# %%` to the next. A text cell has only its heading."""

    cell: int
    heading: str
    source: str
    skipped: int  # the script's lines above it
    notes: dict[int, list[str]]  # what is wrong, by line

    @property
    def fold(self) -> str | None:
        found = FOLD.match(self.source)
        return found[1] if found else None

    @property
    def lines(self) -> list[listing.Line]:
        return [
            listing.Line(number, line.html, number in self.notes)
            for number, line in enumerate(listing.numbered(self.source), self.skipped + 1)
        ]


def _notes(result: Result, words: Catalogue) -> dict[int, dict[int, list[str]]]:
    """The texts of mistakes, doubts and errors, by cell and line."""
    doubts = [doubt.message for doubt in result.doubts]
    own = [mistake.message for mistake in mistakes.of_student("", result)]
    found: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for message in (*own, *doubts, *result.failures):
        for place in marked_by(message):
            found[place.cell][place.line].append(words(message).text)
    return found


def _blocks(result: Result, words: Catalogue) -> Iterator[NotebookBlock]:
    notes = _notes(result, words)
    for cell, whole in enumerate(result.code, 1):
        skipped = 0
        for source in SCRIPT_CELL.split(whole) if result.is_script else [whole]:
            end = skipped + source.count("\n") + 1
            own = {n: texts for n, texts in sorted(notes[cell].items()) if skipped < n <= end}
            yield NotebookBlock(cell, result.headings.get(cell, ""), source.rstrip(), skipped, own)
            skipped = end


def _answers(
    result: Result, blocks: list[NotebookBlock]
) -> dict[int, list[tuple[str, str, list[str]]]]:
    """The written answers, by the index of the block that checks their exercise, or the end."""
    checks = {name: at for at, block in enumerate(blocks) for name in CHECK.findall(block.source)}
    found = defaultdict(list)
    for exercise, text in result.explanations.items():
        figures = written.figures_in(text, result.figures)
        found[checks.get(exercise, len(blocks))].append((exercise, text, figures))
    return dict(found)


def _notebook(result: Result, words: Catalogue, earlier: str) -> Markup:
    """The notebook as HTML. Colouring is slow, so it is copied from the `earlier` page if
    unchanged.
    """
    blocks = list(_blocks(result, words))
    shown = {"blocks": blocks, "answers": _answers(result, blocks), "is_script": result.is_script}
    titles = [words.text(f"exercise.{exercise}") for exercise in result.explanations]
    inputs = repr((__version__, words.language, shown, titles))
    fence = f"<!-- {hashlib.sha256(inputs.encode()).hexdigest()[:16]} -->"
    if len(pieces := earlier.split(fence)) == 3:
        html = pieces[1]
    else:
        template = pages.environment().get_template("report/cells.html.j2")
        html = template.render(shown, say=words.text)
    return Markup(f"{fence}{html}{fence}")


def context(
    assignment: Assignment, words: Catalogue, result: Result, grade: Grade, earlier: str = ""
) -> dict[str, Any]:
    """For `report/work.html.j2`."""
    feedback = Feedback(assignment, words, result).html(grade.person.name, grade, is_embedded=True)
    return {
        "grade": grade,
        "result": result,
        "standing": grade_tables.state(grade, words),
        "feedback": Markup(feedback),
        "notebook": _notebook(result, words, earlier),
    }


def html(context: dict[str, Any], words: Catalogue, file_name: str) -> str:
    template = pages.environment().get_template("code.html.j2")
    return template.render(context, file_name=file_name, words=words, say=words.text)
