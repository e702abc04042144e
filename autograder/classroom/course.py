"""What stays the same for a whole class: the assignment, the policy, the roster and the words."""

from dataclasses import dataclass
from pathlib import Path

from autograder.lms import recognise
from autograder.lms.roster import Roster
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Catalogue
from autograder.model.policy import Policy, read_policy
from autograder.report import catalogues
from autograder.sources import find


@dataclass(frozen=True)
class Course:
    assignment: Assignment
    policy: Policy
    roster: Roster | None
    student_words: Catalogue
    staff_words: Catalogue
    policy_file: Path | None
    roster_file: Path | None


def load(
    name: str,
    policy_file: Path | None = None,
    roster_file: Path | None = None,
    column: str | None = None,
    language: str | None = None,
    report_language: str | None = None,
    source: Path | None = None,
) -> Course:
    policy = read_policy(policy_file)
    assignment = find.load(name, language, is_personal=policy.variants, source=source)
    if unknown := [key for key in policy.explanations if key not in assignment.markable]:
        known = ", ".join(assignment.markable[:20]) or "none"
        raise UserError(f"{policy_file}: explanations.{unknown[0]}: the exercises are {known}")
    policy = assignment.with_own_marking(policy)
    return Course(
        assignment,
        policy,
        recognise.roster(roster_file, assignment, policy, column) if roster_file else None,
        catalogues.load(assignment),
        catalogues.load(assignment, language=report_language),
        policy_file,
        roster_file,
    )
