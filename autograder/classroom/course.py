"""What stays the same for a whole class: the assignment, the policy, the roster and the words."""

from dataclasses import dataclass
from pathlib import Path

from autograder.lms import recognise
from autograder.lms.roster import Roster
from autograder.model import assignment as assignments
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Catalogue
from autograder.model.policy import Policy, read_policy
from autograder.report import catalogues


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
    language: str = "hu",
    report_language: str | None = None,
    root: Path | None = None,
) -> Course:
    policy = read_policy(policy_file)
    assignment = assignments.load(name, language, is_personal=policy.variants, root=root)
    if unknown := policy.explanations.keys() - set(assignment.exercises):
        known = ", ".join(assignment.exercises)
        raise UserError(f"{policy_file}: explanations.{min(unknown)}: the exercises are {known}")
    return Course(
        assignment,
        policy,
        recognise.roster(roster_file, assignment, policy, column) if roster_file else None,
        catalogues.load(assignment),
        catalogues.load(assignment, language=report_language),
        policy_file,
        roster_file,
    )
