"""What a whole class shares: the assignment, the policy, the roster and the message catalogues."""

from dataclasses import dataclass

from autograder.classroom.last_run import Request
from autograder.lms import recognise
from autograder.lms.canvas.gradebook import CanvasGradebook, read_groups
from autograder.lms.moodle.activity import Participants
from autograder.lms.roster import Roster
from autograder.model.assignment import Assignment
from autograder.model.errors import UserError
from autograder.model.message import Catalogue
from autograder.model.policy import Policy, read_policy
from autograder.report import catalogues
from autograder.sources import find


@dataclass(frozen=True)
class GradingSetup:
    assignment: Assignment
    policy: Policy
    roster: Roster | None
    student_words: Catalogue
    staff_words: Catalogue


def load_setup(request: Request, in_moodle: Participants | None) -> GradingSetup:
    policy = read_policy(request.policy, in_moodle.activity.deadline if in_moodle else None)
    assignment = find.load(
        request.assignment, request.lang, is_personal=policy.variants, source=request.root
    )
    if unknown := [key for key in policy.explanations if key not in assignment.markable]:
        known = ", ".join(assignment.markable[:20]) or "none"
        raise UserError(f"{request.policy}: explanations.{unknown[0]}: the exercises are {known}")
    policy = assignment.with_own_marking(policy)
    roster: Roster | None = in_moodle
    if request.roster:
        roster = recognise.roster(request.roster, assignment, policy, request.column)
    if request.groups:
        if not isinstance(roster, CanvasGradebook):
            raise UserError("--groups goes with Canvas's gradebook as --roster")
        roster.groups = read_groups(request.groups)
    words = catalogues.load(assignment), catalogues.load(assignment, language=request.report_lang)
    return GradingSetup(assignment, policy, roster, *words)
