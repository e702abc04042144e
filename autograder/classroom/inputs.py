"""Everything that a result depends on. A result is reused while these stay the same."""

import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import metadata

from autograder.model import libraries
from autograder.model.assignment import PACKAGE, Assignment
from autograder.model.libraries import CORE_PACKAGES
from autograder.model.options import Options
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.storage import digest

JUDGING_CODE = (
    "boundary", "checker", "grading", "intake", "judge", "leaks", "model", "probes", "sandbox",
)  # fmt: skip
# Left out of the tests' digest: they affect no score, or otter writes them differently each time.
NOT_JUDGING = {"messages", "autograder.zip", "student", "solution.ipynb", "vidra.json"}


@dataclass(frozen=True)
class ResultInputs:
    """Digests, and the Neptun codes that decide the variant."""

    submission: str
    tests: str
    settings: str
    libraries: str
    variant: tuple[str, ...] = ()

    def differences(self, other: ResultInputs) -> list[str]:
        return [name for name, value in vars(self).items() if value != vars(other)[name]]


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


def common_inputs(assignment: Assignment, options: Options) -> ResultInputs:
    """The inputs that all submissions of a run share."""
    code = [file for layer in JUDGING_CODE for file in (PACKAGE / layer).glob("*.*")]
    tests = [path for path in assignment.folder.iterdir() if path.name not in NOT_JUDGING]
    packages = [*CORE_PACKAGES]
    if isinstance(assignment, OtterAssignment):
        packages += map(libraries.name_in, assignment.requirements)
    # A result that failed to import some other library has a doubt, which `Batch` checks.
    versions = [
        f"{p} {found.version}" for p in packages for found in metadata.distributions(name=p)
    ]
    return ResultInputs(
        submission="",
        tests=digest(sorted(code) + sorted(tests)),
        settings=_digest([replace(options, confined=True), assignment.is_personal]),
        libraries=_digest([sys.version, *versions]),
    )
