"""A student's code as lines of text, and which lines feed which.

This works on the text alone, which is enough: it only chooses what the feedback quotes.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from autograder.model.failure import Place

MAX_LINE, MAX_LINES = 500, 200  # limits: characters per line, and lines per statement
NO_CODE = re.compile(r'(?s)""".*?"""|\'\'\'.*?\'\'\'|(?<![\'"])#[^\n\'"]*(?=\n|$)|(?m:^ *#[^\n]*)')
IMPORT = re.compile(r"\s*(import|from) ")
TARGETS = re.compile(r"\s*(?:for (.*?) in |(?!def )([^=(]*?)[-+*/|&]?=(?!=))")
NAME = re.compile(r"(?<![.\w])[^\W\d]\w*")
STEPS_BACK, MAX_LEADING = 2, 12

type Lines = dict[Place, str]


def code_lines(cell: list[str], first: Place, end: int | None) -> Lines:
    """A statement's lines, from `first` up to line `end`, without comments and imports."""
    own = cell[first.line - 1 : end and max(end - 1, first.line)]
    text = "\n".join(line[:MAX_LINE] for line in own[:MAX_LINES])
    code = NO_CODE.sub(lambda found: "\n" * found[0].count("\n"), text)
    return {
        Place(first.cell, number): line
        for number, line in enumerate(code.split("\n"), first.line)
        if line.strip() and not IMPORT.match(line)
    }


@dataclass(eq=False)
class Clause:
    """A simple statement or the head of a block, with the lines that continue it."""

    places: list[Place]
    text: str
    function: str  # the enclosing top-level function, if any

    @property
    def sets(self) -> set[str]:
        found = TARGETS.match(self.text)
        return set(NAME.findall(found[1] or found[2])) if found else set()


def _clauses(lines: Lines) -> list[Clause]:
    found, depth, function = list[Clause](), 0, ""
    for place, text in lines.items():
        if depth > 0 and found[-1].places[0].cell == place.cell:
            found[-1].places.append(place)
            found[-1].text += text
        else:
            if not text[0].isspace():
                function = "".join(re.findall(r"^def (\w+)", text))
            found.append(Clause([place], text, function))
            depth = 0
        depth += sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
    return found


def _feeders(clause: Clause, clauses: list[Clause]) -> Iterator[Clause]:
    """The clauses that last set its names, the helpers it calls, and its function's callers."""
    wanted = set(NAME.findall(clause.text))
    yield from (other for other in clauses if other.function in wanted - {clause.function})
    yield from (other for other in clauses if _calls(other, clause.function))
    for other in reversed(clauses[: clauses.index(clause)]):
        if other.function in (clause.function, "") and other.sets & wanted:
            wanted -= other.sets
            yield other


def _calls(clause: Clause, function: str) -> bool:
    is_other = bool(function) and clause.function != function
    return is_other and function in NAME.findall(clause.text)


def leading_to(marked: Collection[Place], lines: Lines) -> list[Place]:
    """The lines of the marked statements, then of the statements that feed them, nearest first."""
    clauses = _clauses(lines)
    found = [clause for clause in clauses if not set(clause.places).isdisjoint(marked)]
    for _ in range(STEPS_BACK):
        fed = {other.places[0]: other for clause in found for other in _feeders(clause, clauses)}
        found = [*found, *(one for one in fed.values() if one not in found)][:MAX_LEADING]
    return [place for clause in found for place in clause.places][:MAX_LEADING]


def only_caller(place: Place, lines: Lines) -> list[Place]:
    """The only call of the helper that holds this line, since its arguments may be the mistake."""
    clauses = _clauses(lines)
    function = next((clause.function for clause in clauses if place in clause.places), "")
    callers = [c.places[0] for c in clauses if c.function and _calls(c, function)]
    return callers if len(callers) == 1 else []
