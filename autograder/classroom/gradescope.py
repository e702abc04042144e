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

NOBODY = 65534


def _options(root: Path, probe_secret: str) -> Options:
    if host.can_confine():
        return Options(probe_secret=probe_secret)
    # The container guards the host. An unprivileged user keeps the tests and the results safe.
    if os.geteuid() != 0:
        raise GraderFault("this host cannot confine student code, and Vidra does not run as root")
    for folder in ("source", "results"):
        (root / folder).chmod(0o700)
    return Options(probe_secret=probe_secret, confined=False, user=NOBODY)


def grade(assignment: Assignment, root: Path, probe_secret: str) -> None:
    result: Result
    (root / "results").mkdir(exist_ok=True)
    try:
        with Grader(assignment, _options(root, probe_secret), [root / "source"]) as grader:
            result = grader.grade(on_disk(root / "submission"))
    except Exception as error:
        result = Result.of_fault(error)
    document = gradescope.results(assignment, catalogues.load(assignment), result)
    if result.fault:
        print(result.fault)  # for staff; with no score, Gradescope shows an error
    elif result.cause:
        document["score"] = 0  # the student sees the cause at once, and can hand in again
    save(root / "results" / "results.json", json.dumps(document | {"stdout_visibility": "hidden"}))
