"""Compares a class's code, and cuts out the similar stretches for the report."""

from collections.abc import Callable, Collection, Mapping, Sequence

from autograder.classroom import similarity
from autograder.classroom.similarity import Fingerprint
from autograder.model.assignment import Assignment
from autograder.report import notebook
from autograder.report.similar import MAX_EXCERPTS, SimilarWorks, excerpt

Code = Sequence[str]  # by cell


class Comparison:
    def __init__(self, assignment: Assignment) -> None:
        template, solution = notebook.template_and_solution(assignment)
        self._given = {line.strip() for line in template}
        self._expected = similarity.fingerprint(solution, self._given)

    def fingerprint(self, code: Code) -> Fingerprint:
        return similarity.fingerprint("\n".join(code).split("\n"), self._given)

    def groups(
        self,
        prints: Mapping[str, Fingerprint],
        code_of: Callable[[Collection[str]], Mapping[str, Code]],
    ) -> list[SimilarWorks]:
        """Finds similar work. `code_of` is called only for the few students whose code is shown."""
        found = similarity.groups(prints, self._expected, knows_template=any(self._given))
        shown = [list(group.shares)[:MAX_EXCERPTS] for group in found]
        code = code_of([student for students in shown for student in students])
        return [
            SimilarWorks(
                group.shares,
                {s: excerpt(code[s], prints[s].lines_with(group.shared)) for s in students},
            )
            for group, students in zip(found, shown, strict=True)
        ]
