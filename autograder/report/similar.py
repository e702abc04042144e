"""A group of similar works, as the report shows it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from markupsafe import escape

from autograder.report.listing import Line

MAX_CELLS, MAX_LINES = 2, 80  # of one work
MAX_EXCERPTS = 6  # of one group

Excerpt = dict[int, list[Line]]  # by cell


@dataclass(frozen=True)
class SimilarWorks:
    shares: dict[str, float]  # each student's highest overlap with another member
    excerpts: dict[str, Excerpt]  # for the first `MAX_EXCERPTS` students


def excerpt(code: Sequence[str], shared: Collection[int]) -> Excerpt:
    """Quotes the cells with the most `shared` lines. Those are numbered from 0 across all cells."""
    lines = [
        (cell, number, text)
        for cell, source in enumerate(code, 1)
        for number, text in enumerate(source.split("\n"), 1)
    ]
    cells = dict(Counter(lines[at][0] for at in shared if at < len(lines)).most_common(MAX_CELLS))
    near = sorted({at + step for at in shared for step in (-1, 0, 1)})
    found = defaultdict(list)
    for at in [at for at in near if 0 <= at < len(lines) and lines[at][0] in cells][:MAX_LINES]:
        cell, number, text = lines[at]
        found[cell].append(Line(number, escape(text), at in shared))
    return dict(found)
