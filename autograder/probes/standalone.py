"""Runs tests in the student's own process: in the notebook, and under stock otter."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from autograder.model.finding import Finding
from autograder.model.message import Catalogue
from autograder.probes.inspector import Inspector
from autograder.probes.student import Setup, Student


@cache
def bundle() -> dict[str, Any]:
    """What `vidra build` packed beside this code."""
    packed = files(__name__.partition(".")[0]) / "bundle.json"
    contents: dict[str, Any] = json.loads(packed.read_text(encoding="utf-8"))
    return contents


def local_student(inspector: Inspector) -> Student:
    Finding.catalogue = Catalogue(**bundle()["words"])
    return Student(inspector, Setup(**bundle()["setup"]))
