"""What the grader and the judge tell each other."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from autograder.model.assignment import Assignment
from autograder.model.failure import Failure
from autograder.model.finding import Finding, NotAttempted, Undecided
from autograder.model.message import Message
from autograder.model.otter_assignment import DESCRIPTION, OtterAssignment
from autograder.probes.student import Setup

FINDINGS = {kind.__name__: kind for kind in (Finding, NotAttempted, Undecided)}


def write_brief(assignment: Assignment) -> str:
    """Serialise what the judge needs to load the tests. It is the same for every language."""
    if isinstance(assignment, OtterAssignment):
        return json.dumps(str(assignment.folder))
    plain = assignment.model_copy(update={"language": "hu", "is_personal": False})
    return plain.model_dump_json(exclude={"wording"})


def read_brief(brief: str) -> Assignment:
    if isinstance(told := json.loads(brief), dict):
        return Assignment.model_validate(told)
    described = json.loads(Path(told, DESCRIPTION).read_bytes())
    return OtterAssignment.model_validate(described | {"root": told})


@dataclass(frozen=True)
class CheckContext:
    """Sent with the first of a series of checks that see the program in the same state."""

    setup: Setup
    sources: dict[int, str]  # the cells' code; empty if this judge already has it


@dataclass(frozen=True)
class Check:
    """One test case."""

    number: int
    part: str
    id: str
    points: float
    is_hidden: bool

    @property
    def full_name(self) -> str:
        return f"{self.part}/{self.id}"


@dataclass(frozen=True)
class Listing:
    checks: tuple[Check, ...] = ()
    error: str = ""  # why the tests cannot be loaded


@dataclass(frozen=True)
class Ruling:
    """The judge's decision on one check."""

    message: Message | None = None  # None where it passes
    kind: Literal["Finding", "NotAttempted", "Undecided"] = "Finding"
    is_redacted: bool = False  # details were left out, as the worker has seen hidden inputs
    # By function, or "" for the part.
    failures: dict[str, list[Failure]] = field(default_factory=dict)
    typed_code: str | None = None
    fault: str = ""

    @staticmethod
    def of(
        finding: Finding | None,
        is_redacted: bool,
        failures: Mapping[str, list[Failure]],
        typed_code: str | None,
    ) -> Ruling:
        kind: Any = next(
            (n for n, c in reversed(FINDINGS.items()) if isinstance(finding, c)), "Finding"
        )
        return Ruling(
            finding.message if finding else None, kind, is_redacted, dict(failures), typed_code
        )

    @property
    def finding(self) -> Finding | None:
        message = self.message
        return FINDINGS[self.kind](message.key, **message.params) if message else None


@dataclass(frozen=True)
class JudgeReply:
    """The judge's reply to the grader: a ruling, or a request that must be answered first."""

    ruling: Ruling | None = None
    reveals_inputs: bool = False  # test inputs are in the message, or in a file
    is_first: bool = False  # the first message of a new link
    about: str = ""  # a name: the judge asks why it is unset
