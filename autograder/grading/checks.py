"""Loads an assignment's otter test files, and runs their cases against one student."""

import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.model.assignment import Assignment, Part
from autograder.model.errors import GraderFault, UserError, where
from autograder.model.finding import Finding, NotAttempted
from autograder.model.message import Message
from autograder.model.result import CheckResult, Outcome, PartResult
from autograder.model.settings import line_of
from autograder.model.text import read_text
from autograder.probes.student import ENV_KEY, Student

SUPPORT = "support"  # the package of code that an assignment's hidden tests share


@dataclass(frozen=True, eq=False)
class Check:
    part: str
    case: Any  # otter's TestCase
    file: Path

    @property
    def id(self) -> str:
        return str(self.case.name)


Findings = dict[Check, Finding | None]  # None where the check passes


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] == SUPPORT]:
            del sys.modules[name]


def _load_part(assignment: Assignment, part: Part) -> list[Check]:
    from otter.test_files import ExceptionTestFile  # takes seconds, so only when it is needed

    checks = []
    for visibility in ("public", "hidden"):
        file = assignment.test_file(part, visibility)
        try:
            tests = ExceptionTestFile.from_string(read_text(file), str(file))
        except Exception as error:
            raise UserError(where(error, assignment.folder, file)) from error
        if tests.name != part.id:
            raise UserError(f"{file}: `name` must be {part.id!r}")
        if any(case.hidden != (visibility == "hidden") for case in tests.test_cases):
            raise UserError(f"{file}: every case here needs hidden={visibility == 'hidden'}")
        if any(case.points is None for case in tests.test_cases):
            raise UserError(f"{file}: every case needs its points, even if they are 0")
        checks += [Check(part.id, case, file) for case in tests.test_cases]
    if len({check.id for check in checks}) < len(checks):
        raise UserError(f"{file}: every case here and in its public twin needs a name of its own")
    if (points := sum(check.case.points for check in checks)) != part.points:
        settings = assignment.folder / "assignment.toml"
        raise UserError(
            f"{settings}:{line_of(settings, part.id)}: {part.id} is worth {part.points:g} points,"
            f" but the cases in {file} and its public twin add up to {points:g}"
        )
    return checks


def load(assignment: Assignment) -> list[Check]:
    with _importable(assignment.folder):
        return [check for part in assignment.parts for check in _load_part(assignment, part)]


def _finding(check: Check, student: Student) -> Finding | None:
    try:
        check.case.body.call_func({ENV_KEY: student})
    except Finding as finding:
        return finding
    except AssertionError as error:
        return Finding("check.failed", name=check.id, text=check.case.failure_message or str(error))
    except GraderFault:
        raise
    except Exception as error:
        raise GraderFault(
            f"a test crashed at {where(error, check.file.parents[1], check.file)}"
        ) from error
    return None


def run(checks: list[Check], student: Student) -> Findings:
    # All public checks go first, so that their error texts cannot carry a hidden input.
    findings: Findings = dict.fromkeys(checks)
    for check in sorted(checks, key=lambda check: bool(check.case.hidden)):
        student.has_seen_hidden_input |= check.case.hidden
        findings[check] = _finding(check, student)
    return findings


def results(findings: Findings) -> tuple[PartResult, ...]:
    told: set[Hashable] = set()
    parts: dict[str, list[CheckResult]] = {}
    for check, finding in findings.items():
        message: Message | None = None
        outcome = Outcome.PASSED
        if finding:
            outcome = Outcome.SKIPPED if finding.identity in told else Outcome.FAILED
            outcome = Outcome.NOT_ATTEMPTED if isinstance(finding, NotAttempted) else outcome
            message = finding.message
            told.add(finding.identity)
        result = CheckResult(check.id, check.case.points, outcome, message, check.case.hidden)
        parts.setdefault(check.part, []).append(result)
    return tuple(PartResult(part, tuple(results)) for part, results in parts.items())
