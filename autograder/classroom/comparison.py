"""Compares a class's code, and cuts out the similar stretches for the report."""

from collections.abc import Callable, Sequence

from autograder.classroom import similarity
from autograder.model.assignment import Assignment
from autograder.report import notebook
from autograder.report.similar import MAX_EXCERPTS, SimilarWorks, excerpt


class Comparison:
    """Keeps only fingerprints. The code of the few that are shown is fetched again at the end."""

    def __init__(self, assignment: Assignment) -> None:
        template, solution = notebook.template_and_solution(assignment)
        self._given = {line.strip() for line in template}
        self._expected = similarity.fingerprint(solution, self._given)
        self._prints: dict[str, similarity.Fingerprint] = {}
        self._works: set[str] = set()

    def add(self, student: str, code: Sequence[str], work: str) -> None:
        """A team shares one work, and its first member stands for it."""
        if work not in self._works:
            self._works.add(work)
            self._prints[student] = similarity.fingerprint("\n".join(code).split("\n"), self._given)

    def groups(self, code_of: Callable[[str], Sequence[str]]) -> list[SimilarWorks]:
        def shown(group: similarity.Group) -> SimilarWorks:
            first = list(group.shares)[:MAX_EXCERPTS]
            lines = {student: self._prints[student].lines_with(group.shared) for student in first}
            return SimilarWorks(group.shares, {s: excerpt(code_of(s), lines[s]) for s in first})

        knows_template = any(self._given)
        found = similarity.groups(self._prints, self._expected, knows_template=knows_template)
        return list(map(shown, found))
