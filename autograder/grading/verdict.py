"""What the checks say of one part, under one reading of the notebook."""

from dataclasses import dataclass

from autograder.grading.checks import Check, Findings
from autograder.model.doubt import Doubt
from autograder.model.failure import Place


@dataclass(frozen=True)
class Verdict:
    findings: Findings
    doubts: tuple[Doubt, ...] = ()
    before: Place | None = None  # the statement at which the reading stops, if it stops early
    is_superseded: bool = False  # that statement clearly gives the answer anew

    @property
    def lost(self) -> float:
        return float(sum(check.case.points for check, found in self.findings.items() if found))

    @property
    def slips_of_form(self) -> set[Check]:
        return {check for check, found in self.findings.items() if found and not check.case.hidden}
