"""What a student wrote and drew for a person to mark."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from autograder.intake import explanations
from autograder.model.assignment import Assignment
from autograder.model.otter_assignment import UNNAMED_SECTIONS, OtterAssignment
from autograder.model.work import Cell, Work

BRACKET = re.compile(r"<!-- (BEGIN|END) QUESTION -->")  # otter's marker for a manual question
UNWRITTEN = re.compile(
    r"(?m)^(_?Type your answer here, replacing this text\._?|\.\.\.|grader\.check\(.*) *$"
)
FIGURE_NAME = re.compile(r"\[#([0-9a-f]{10})\]")  # a figure's placeholder in an answer
MIN_GIVEN = 15  # characters: a shorter handout text could occur in an answer by chance
MAX_FIGURES = 50  # in one answer
MAX_FIGURE_BYTES = 8 * 2**20  # for all of one student's figures


def collect(work: Work, assignment: Assignment) -> tuple[dict[str, str], dict[str, str]]:
    """The answers by exercise, and their figures. A missing one is sought in the other files."""
    answers: dict[str, str] = {}
    figures: dict[str, str] = {}
    for version in (work, *work.alternatives):
        if isinstance(assignment, OtterAssignment):
            given = {_squeezed(cell.source): cell for cell in assignment.notes.handout}
            for question, span in _sections(version, assignment):
                if question not in answers and (answer := _answer(version, span, given, figures)):
                    answers[question] = answer
        else:
            answers = explanations.collect(version, assignment) | answers
    return answers, figures


def figures_in(answer: str, figures: Mapping[str, str]) -> list[str]:
    return [figures[name] for name in FIGURE_NAME.findall(answer) if name in figures]


def bracketed(cells: Sequence[Cell]) -> Iterator[range]:
    """The cell ranges of the manual questions. Otter puts each end marker in the following cell."""
    start = None
    for at, cell in enumerate(cells):
        for bracket in () if cell.is_code else BRACKET.findall(cell.source):
            if start is not None:
                yield range(start, at)
            start = at if bracket == "BEGIN" else None
    if start is not None:
        yield range(start, len(cells))


def unbracketed(text: str) -> str:
    return BRACKET.sub("", text).strip()


def _squeezed(text: str) -> str:
    return "".join(unbracketed(text).split())


def _sections(work: Work, assignment: OtterAssignment) -> Iterator[tuple[str, range]]:
    """The cells of each manual question.

    They lie between the nearest unchanged handout cells, so a deleted marker loses no answer.
    """
    cells, handout = work.cells, assignment.notes.handout
    if not handout:
        for name, span in zip(UNNAMED_SECTIONS, bracketed(cells), strict=False):
            yield name, span[1:]
            # If the cells above were blank.
            yield name, range(span.start, min(span.stop + 1, len(cells)))
    if not assignment.notes.manual:
        return
    given, own = ([_squeezed(cell.source) for cell in side] for side in (handout, cells))
    blocks = SequenceMatcher(None, given, own, autojunk=len(cells) > 2000).get_matching_blocks()
    now = {old + n: new + n for old, new, size in blocks for n in range(size) if given[old + n]}
    for name, question in assignment.notes.manual.items():
        first = max((new for old, new in now.items() if old <= question.first), default=0)
        end = min((new for old, new in now.items() if old >= question.end), default=len(cells))
        yield name, range(first, end)


def _own_text(cell: Cell, handout: Mapping[str, Cell]) -> str:
    """The cell's text without any handout text, in case the answer was typed into a given cell."""
    text, squeezed = unbracketed(cell.source), _squeezed(cell.source)
    if squeezed in handout:
        return ""
    for key, given in () if cell.is_code else handout.items():
        if len(key) > MIN_GIVEN and key in squeezed and not given.is_code:
            text = text.replace(unbracketed(given.source), "", 1)
    return text.strip() if UNWRITTEN.sub("", text).strip() else ""


def _answer(work: Work, span: range, handout: Mapping[str, Cell], figures: dict[str, str]) -> str:
    """The student's text and figures.

    A figure is named by its hash, so a change needs a new mark.
    """
    names = []
    for figure in (figure for at in span for figure in work.figures.get(at + 1, ())):
        names.append(name := hashlib.sha256(figure.encode()).hexdigest()[:10])
        if sum(map(len, figures.values())) + len(figure) <= MAX_FIGURE_BYTES:
            figures[name] = figure
    text = "\n\n".join(filter(None, (_own_text(work.cells[at], handout) for at in span)))
    if len(text) > explanations.MAX_LENGTH:
        text = f"{text[: explanations.MAX_LENGTH]} […]"
    shown = " ".join(f"[#{name}]" for name in dict.fromkeys(names[:MAX_FIGURES]))
    return "\n\n".join(filter(None, [text, shown]))
