"""What the checks say of one part, under one reading of the notebook."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.judge.protocol import Check
from autograder.model.assignment import Part
from autograder.model.doubt import Doubt
from autograder.model.failure import Place
from autograder.model.finding import Finding, NotAttempted
from autograder.model.result import CheckResult, Outcome, PartResult

Findings = dict[Check, Finding | None]  # None where the check passes


@dataclass(frozen=True)
class Verdict:
    findings: Findings
    doubts: tuple[Doubt, ...] = ()
    before: Place | None = None  # the statement at which the reading stops, if it stops early
    is_superseded: bool = False  # that statement clearly replaces the answer
    is_all_or_nothing: bool = False

    def cost(self, check: Check) -> float:
        """The points lost if this check fails."""
        return sum(c.points for c in self.findings) if self.is_all_or_nothing else check.points

    @property
    def lost(self) -> float:
        costs = [self.cost(check) for check, found in self.findings.items() if found]
        return float(sum(costs[:1] if self.is_all_or_nothing else costs))

    @property
    def failed_public_checks(self) -> set[Check]:
        return {check for check, found in self.findings.items() if found and not check.is_hidden}


def results(parts: Sequence[Part], verdicts: Mapping[str, Verdict]) -> Iterator[PartResult]:
    """The parts' results, with each mistake reported by one check only.

    That check is in the part whose answer has the mistake, if possible. The other checks that raise
    the same finding count as skipped.
    """
    reporters: dict[Hashable, Check] = {}
    defines = {part.id: part.defines for part in parts}
    checks = [pair for verdict in verdicts.values() for pair in verdict.findings.items()]
    for check, found in sorted(checks, key=lambda pair: pair[0].number):
        if found:
            first = reporters.setdefault(found.identity, check)
            name = found.message.params.get("name")
            if name in defines[check.part] and name not in defines[first.part]:
                reporters[found.identity] = check

    def result(check: Check, finding: Finding | None) -> CheckResult:
        if not finding:
            return CheckResult(check.id, check.points, Outcome.PASSED, None, check.is_hidden)
        outcome = Outcome.FAILED if reporters[finding.identity] == check else Outcome.SKIPPED
        outcome = Outcome.NOT_ATTEMPTED if isinstance(finding, NotAttempted) else outcome
        return CheckResult(check.id, check.points, outcome, finding.message, check.is_hidden)

    for part in parts:
        if verdict := verdicts.get(part.id):
            ordered = sorted(verdict.findings.items(), key=lambda pair: pair[0].number)
            own = tuple(result(*pair) for pair in ordered)
            yield PartResult(part.id, own, verdict.before, part.is_all_or_nothing)
