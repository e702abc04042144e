"""Finds the failures that may have cost a part its points, and the doubts among them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from autograder.grading.flow import Flow
from autograder.grading.obstacles import Obstacles
from autograder.grading.verdict import Verdict
from autograder.model.assignment import Part
from autograder.model.doubt import Cause, Doubt
from autograder.model.failure import Failure
from autograder.model.finding import Finding, Undecided
from autograder.sandbox.program import Program, Statement

MAX_FAILURES = 200  # only the first failures of a part are examined


class DoubtFinder:
    """`seen_passing` are the parts that passed their checks in the student's saved notebook."""

    def __init__(self, program: Program, flow: Flow, seen_passing: Collection[str]) -> None:
        self._program, self._flow, self._seen_passing = program, flow, seen_passing
        self._obstacles = Obstacles(program)

    def with_doubts(self, part: Part, verdict: Verdict) -> Verdict:
        """Add the doubts to a verdict.

        A finding caused by the environment is reworded to say so.
        """
        if not verdict.lost:
            return verdict
        failures = islice(self._failures(part, bool(verdict.failed_public_checks)), MAX_FAILURES)
        met = [doubt for pair in failures if (doubt := self._obstacles.doubt(*pair))]
        named = [doubt for doubt in met if doubt.cause is not Cause.WORKED]
        if verdict.failed_public_checks and part.id in self._seen_passing:
            met.append(Doubt(Cause.WORKED))
        doubts, findings = named or met[:1], dict(verdict.findings)
        for check, found in verdict.findings.items():
            if isinstance(found, Undecided) and verdict.cost(check):
                doubts.append(_of_undecided(found))
            for told in (doubt.message for doubt in named):
                if found and found.is_failure_at(told.params["place"]):
                    findings[check] = Finding(told.key, name=part.id, **told.params)
        return replace(verdict, findings=findings, doubts=tuple(dict.fromkeys(doubts)))

    def _failures(
        self, part: Part, is_malformed: bool
    ) -> Iterator[tuple[Failure, Statement | None]]:
        program = self._program
        called = {part.id, *self._flow.names_behind(part.defines)}
        for name in sorted(called & program.failed_calls.keys()):
            yield from ((failure, None) for failure in dict.fromkeys(program.failed_calls[name]))
        for statement in self._suspects(part, is_malformed) if program.failed else ():
            failure = program.failed[statement]
            cause = program.cause(failure.missing_name) if failure.missing_name else None
            yield cause or failure, statement

    def _suspects(self, part: Part, is_malformed: bool) -> Iterator[Statement]:
        """The failed statements that may have cost the part its points.

        If the answer is malformed, that is any that touches it. Otherwise it is only one that
        should have given the answer, or something it needs, its final value.
        """
        changes = self._program.changes.items()
        last_set = {name: statement.place for statement, names in changes for name in names}
        watched = self._flow.needed_by_checks(part.defines) & last_set.keys()
        for statement in self._flow.touching(part.defines, self._program.failed):
            meant_to_set = watched.intersection(statement.outline.binds)
            if is_malformed or any(last_set[name] <= statement.place for name in meant_to_set):
                yield statement


def _of_undecided(finding: Undecided) -> Doubt:
    key, params = finding.message.key, finding.message.params
    if key == "case.undecided":
        return Doubt(Cause.BOUNDARY, params["case"], error=params.get("reason", ""))
    return Doubt(Cause.UNDECIDED, error=key)
