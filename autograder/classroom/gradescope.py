"""Grades the one submission of a Gradescope container."""

import json
import os
from pathlib import Path

from autograder.grading.grader import Grader
from autograder.intake.files import on_disk
from autograder.model.assignment import Assignment
from autograder.model.errors import GraderFault
from autograder.model.options import Options
from autograder.model.result import Result
from autograder.model.storage import save
from autograder.report import catalogues, gradescope
from autograder.sandbox import host
from autograder.sandbox.limits import Deadline

NOBODY = 65534
GRADING_SHARE = 0.85  # of the time limit; `run_autograder` kills the run at 95%
REMEDIES = {
    "memory": "The container ran out of memory. Unless the student's code is at fault,"
    " give it more in the autograder's settings, and run it again.",
    "time": "Code was stopped early to keep within the time limit. Unless the student's code is"
    " at fault, allow more CPU, or more time in the settings and in the zip's time-limit file,"
    " and run it again.",
}


def _options(root: Path, probe_secret: str) -> Options:
    if host.can_confine():
        return Options(probe_secret=probe_secret)
    # The container protects the host. Student code runs as an unprivileged user, who cannot read
    # the tests, the results or submission_metadata.json. Python is installed outside `root`.
    if os.geteuid() != 0:
        raise GraderFault("this host cannot confine student code, and Vidra does not run as root")
    root.chmod(0o700)
    return Options(probe_secret=probe_secret, confined=False, user=NOBODY)


def grade(assignment: Assignment, root: Path, probe_secret: str) -> None:
    deadline = Deadline(GRADING_SHARE * int((root / "source" / "time-limit").read_text()))
    kills = host.memory_kills()
    try:
        options = _options(root, probe_secret)
        with Grader(assignment, options, [root / "source"], deadline=deadline) as grader:
            result = grader.grade(on_disk(root / "submission"))
    except Exception as error:
        result = Result.of_fault(error)
    ran_out = {"memory": host.memory_kills() > kills, "time": deadline.has_cut_short}
    shortages = [name for name, has_run_out in ran_out.items() if has_run_out]
    for line in filter(None, [result.fault, *map(REMEDIES.get, shortages)]):
        print(line)  # only staff see it
    document = gradescope.upload(assignment, catalogues.load(assignment), result, shortages)
    save(root / "results" / "results.json", json.dumps(document))
