"""The zip for Gradescope: Vidra's own engine, with one assignment's tests."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from autograder.model.assignment import BUNDLED, PACKAGE, Assignment
from autograder.model.options import Options
from autograder.model.storage import zipped
from autograder.report import catalogues

LEFT_OUT = {"__pycache__", "content", "web"}


def _tree(folder: Path, name: str) -> Iterator[tuple[str, bytes]]:
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        if file.is_file() and LEFT_OUT.isdisjoint(relative.parts):
            yield f"{name}/{relative.as_posix()}", file.read_bytes()


def _requirements() -> Iterator[str]:
    """The versions that this installation grades with."""
    for requirement in metadata.requires("vidra-grader") or ():
        name = re.split(r"[^\w-]", requirement)[0]
        if "extra" not in requirement:
            yield requirement if ";" in requirement else f"{name}=={metadata.version(name)}"


def archive(assignment: Assignment, options: Options) -> bytes:
    scripts = BUNDLED / "templates" / "gradescope"
    fault = {"output": catalogues.load(assignment).text("grader.fault"), "tests": []}
    return zipped(
        [
            *((name, (scripts / name).read_text()) for name in ("setup.sh", "run_autograder")),
            ("requirements.txt", "\n".join(_requirements()) + "\n"),
            ("assignment", assignment.name),
            ("language", assignment.language),
            ("policy.toml", f"variants = {json.dumps(assignment.is_personal)}\n"),
            ("probe-seed", options.probe_secret),
            ("fault.json", json.dumps(fault)),
            *_tree(PACKAGE, "autograder"),
            *_tree(assignment.folder, f"assignments/{assignment.name}"),
        ]
    )
