"""Collects the written explanations, which the notebook brackets with invisible markers."""

import keyword
import re
from collections.abc import Iterator

from autograder.model.assignment import Assignment
from autograder.model.work import Work

START = "<!-- explanation "
END = "<!-- /explanation -->"
# The instruction and the placeholder both lie between the markers, so an answer typed beside either
# is found.
INSTRUCTIONS = {
    "hu": "Néhány mondat elég. Kattintson duplán a következő cellára, és oda írja a válaszát.",
    "en": "A few sentences will do. Double-click the next cell, and write your answer there.",
}
PLACEHOLDERS = {
    "hu": "*Ide írja a magyarázatát.*",
    "en": "*Write your explanation here.*",
}
MAX_LENGTH = 10_000

# The handout has one fixed sentence between the end marker and the next heading.
CHECK_NOTE = re.compile(rf"{END}([\s#]*(A következő cella ellenőrzi|The next cell checks)[^.]*\.)?")
NEXT_SECTION = re.compile(
    rf"^(# )?##++ (.*\([\d.,]+ (pont|points)\)|Beadás|Handing in)$|{START}", re.MULTILINE
)
HEADING = re.compile(r"^#+ .*", re.MULTILINE)
JUPYTEXT_REGION = re.compile(r"<!-- #(end)?region.*")
# Prose in code: a triple-quoted string, a comment, a string alone on its line, or a sentence.
PROSE = re.compile(
    r"""(?s:\"{3}(.*?)\"{3}|'{3}(.*?)'{3})|^[ \t]*+#(?! ?%%)(.*)"""
    r"""|^(?:\w++ ?= ?|print\()?["']([^"'\n]{10,}+)["']\)?$"""
    rf"""|^(?!(?:{"|".join(keyword.kwlist)})\b)(\w++,? \w++,? \w.*)""",
    re.MULTILINE,
)


def start_marker(exercise: str) -> str:
    return f"{START}{exercise} -->"


def cell_id(exercise: str) -> str:
    return f"explanation-{exercise}"


def collect(work: Work, assignment: Assignment) -> dict[str, str]:
    """The written answers, by exercise.

    Any text that could be an answer is included: a marker can reject it only if they see it.
    """
    texts = "\n\n".join(cell.source for cell in work.cells if not cell.is_code)
    # An exported script keeps its text cells only as comments or strings.
    if work.is_script and not texts:
        texts = re.sub(r'^# ?(In\[.*\]:)?|"""', "", work.cells[0].source, flags=re.MULTILINE)
        texts = re.sub(r"^checker\.check.*", "", texts, flags=re.MULTILINE)
    with_code = "\n\n".join(cell.source for cell in work.cells[: 1 if work.is_script else None])
    # In a notebook without the markers, any text may explain any answer.
    is_own_making = not any(mark in texts for mark in (END, START)) and not work.is_script
    has_answers = any(
        name in cell.source for cell in work.cells for name in assignment.answer_names
    )
    everything = texts if is_own_making and has_answers and HEADING.sub("", texts).strip() else ""

    def candidates(exercise: str) -> Iterator[str]:
        yield _section(texts, exercise)
        yield "\n\n".join(cell.source for cell in work.cells if cell.id == cell_id(exercise))
        yield _prose(_own(_section(with_code, exercise)))
        yield everything

    found = {e: next(filter(None, map(_own, candidates(e))), "") for e in assignment.exercises}
    return {exercise: answer[:MAX_LENGTH] for exercise, answer in found.items() if answer}


def _section(text: str, exercise: str) -> str:
    """The text from an exercise's start marker to the next heading, even past the end marker."""
    _, marker, after = text.rpartition(start_marker(exercise))
    return NEXT_SECTION.split(after, 1)[0] if marker else ""


def _prose(code: str) -> str:
    return "\n".join("".join(groups).strip() for groups in PROSE.findall(code))


def _own(text: str) -> str:
    text = JUPYTEXT_REGION.sub("", CHECK_NOTE.sub("", text))
    for given in (*INSTRUCTIONS.values(), *PLACEHOLDERS.values()):
        text = text.replace(given, "").replace(given.strip("*"), "")
    return text.strip()
