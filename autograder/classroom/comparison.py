"""Compares a class's code, and cuts out the similar stretches for the report."""

from collections.abc import Callable

from autograder.classroom import similarity
from autograder.model.assignment import Assignment
from autograder.report import notebook
from autograder.report.overview import Excerpt


class Comparison:
    """Keeps only fingerprints. The code of the few pairs is fetched again at the end."""

    def __init__(self, assignment: Assignment) -> None:
        template, solution = notebook.template_and_solution(assignment)
        self._given = {line.strip() for line in template}
        self._expected = similarity.fingerprint(solution, self._given)
        self._prints: dict[str, similarity.Fingerprint] = {}
        self._works: set[str] = set()

    def add(self, student: str, lines: list[str], work: str) -> None:
        """A team shares one work, and its first member stands for it."""
        if work not in self._works:
            self._works.add(work)
            self._prints[student] = similarity.fingerprint(lines, self._given)

    def pairs(self, lines_of: Callable[[str], list[str]]) -> list[tuple[float, Excerpt, Excerpt]]:
        def excerpt(pair: similarity.Pair, side: int) -> Excerpt:
            return Excerpt(pair.works[side], lines_of(pair.works[side]), pair.lines[side])

        found = similarity.similar_pairs(
            self._prints, self._expected, knows_template=any(self._given)
        )
        return [(pair.share, excerpt(pair, 0), excerpt(pair, 1)) for pair in found]
