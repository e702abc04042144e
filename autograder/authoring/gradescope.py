"""The zip for Gradescope: Vidra's own engine, with one assignment's tests."""

import json
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata

from autograder.model import libraries
from autograder.model.assignment import BUNDLED, PACKAGE, Assignment
from autograder.model.options import Options
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.result import Result
from autograder.model.storage import tree, zipped
from autograder.report import catalogues, gradescope
from autograder.sources.otter_files import ZIP

LEFT_OUT = ("autograder/content/", "autograder/web/")
TIME_LIMIT = 600  # seconds, Gradescope's default


def _requirements() -> Iterator[str]:
    """The versions that this installation grades with."""
    for requirement in metadata.requires("vidra-grader") or ():
        name = re.split(r"[^\w-]", requirement)[0]
        if "extra" not in requirement:
            with suppress(metadata.PackageNotFoundError):  # one for Linux, in a build elsewhere
                requirement = f"{name}=={metadata.version(name)}"
            yield requirement


def archive(assignment: Assignment, options: Options) -> bytes:
    scripts = BUNDLED / "templates" / "gradescope"
    fault = gradescope.upload(
        assignment, catalogues.load(assignment), Result.of_fault("unfinished")
    )
    requirements, own = list(_requirements()), f"assignments/{assignment.name}/"
    if isinstance(assignment, OtterAssignment):
        files = [(own + ZIP, (assignment.folder / ZIP).read_bytes())]
        pinned = {libraries.name_in(line).lower() for line in requirements}
        wanted = map(libraries.package_of, assignment.requirements)
        requirements += (line for line in wanted if libraries.name_in(line).lower() not in pinned)
    else:
        files = list(tree(assignment.folder, own))
    return zipped(
        [
            *((name, (scripts / name).read_text()) for name in ("setup.sh", "run_autograder")),
            ("requirements.txt", "\n".join(requirements) + "\n"),
            ("python-version", sysconfig.get_python_version()),
            ("assignment", assignment.name),
            ("language", assignment.language),
            ("policy.toml", f"variants = {json.dumps(assignment.is_personal)}\n"),
            ("probe-seed", options.probe_secret),
            ("time-limit", str(TIME_LIMIT)),
            ("fault.json", json.dumps(fault)),
            *(file for file in tree(PACKAGE, "autograder/") if not file[0].startswith(LEFT_OUT)),
            *files,
        ]
    )
