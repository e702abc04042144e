"""What a student wrote and drew for a person to mark."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from autograder.intake import explanations
from autograder.model.assignment import Assignment
from autograder.model.otter_assignment import UNNAMED_SECTIONS, OtterAssignment
from autograder.model.work import Cell, Work

BRACKET = re.compile(r"<!-- (BEGIN|END) QUESTION -->")  # otter's, around a manual question
UNWRITTEN = re.compile(r"_?Type your answer here, replacing this text\._?|\.\.\.|grader\.check\(.*")
FIGURE_NAME = re.compile(r"\[#([0-9a-f]{10})\]")  # where a figure stands in an answer
MAX_FIGURE_BYTES = 8 * 2**20  # of one student's, together


def collect(work: Work, assignment: Assignment) -> tuple[dict[str, str], dict[str, str]]:
    """The answers by exercise, from this file or else from another, and the figures in them."""
    answers: dict[str, str] = {}
    figures: dict[str, str] = {}
    for version in (work, *work.rivals):
        if isinstance(assignment, OtterAssignment):
            given = {
                line.strip()
                for cell in assignment.notes.handout
                for line in cell.source.split("\n")
            }
            for question, span in _sections(version.cells, assignment):
                if question not in answers and (answer := _answer(version, span, given, figures)):
                    answers[question] = answer
        else:
            answers = explanations.collect(version, assignment) | answers
    return answers, figures


def figures_in(answer: str, figures: Mapping[str, str]) -> list[str]:
    return [figures[name] for name in FIGURE_NAME.findall(answer) if name in figures]


def bracketed(cells: Sequence[Cell]) -> Iterator[range]:
    """The closing bracket is in the first cell after a question."""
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


def _sections(cells: Sequence[Cell], assignment: OtterAssignment) -> Iterator[tuple[str, range]]:
    """Between the nearest cells that are as handed out, so a deleted bracket loses nothing."""
    handout = assignment.notes.handout
    if not handout:
        for name, span in zip(UNNAMED_SECTIONS, bracketed(cells), strict=False):
            yield name, span[1:] or span  # less the question's own text
    if not assignment.notes.manual:
        return
    given, own = (["".join(cell.source.split()) for cell in side] for side in (handout, cells))
    blocks = SequenceMatcher(None, given, own, autojunk=len(cells) > 2000).get_matching_blocks()
    now = {old + n: new + n for old, new, size in blocks for n in range(size)}
    for name, question in assignment.notes.manual.items():
        first = max((new for old, new in now.items() if old <= question.first), default=0)
        end = min((new for old, new in now.items() if old >= question.end), default=len(cells))
        yield name, range(first, end)


def _answer(work: Work, span: range, given: Collection[str], figures: dict[str, str]) -> str:
    """A figure is named by its content, so that another one is marked again."""
    texts, names = [], []
    for at in span:
        cell = work.cells[at]
        lines = unbracketed(cell.source).split("\n")
        own = [
            x
            for x in lines
            if not x.strip() or not (x.strip() in given or UNWRITTEN.fullmatch(x.strip()))
        ]
        if "".join(own).strip():
            texts.append("\n".join(lines if cell.is_code else own).strip())
        for figure in work.figures.get(at + 1, ()):
            name = hashlib.sha256(figure.encode()).hexdigest()[:10]
            names.append(f"[#{name}]")
            if sum(map(len, figures.values())) + len(figure) <= MAX_FIGURE_BYTES:
                figures[name] = figure
    text = "\n\n".join(texts)[: explanations.MAX_LENGTH]
    return "\n\n".join(filter(None, [text, " ".join(dict.fromkeys(names[:50]))]))
