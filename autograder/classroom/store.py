"""The results kept in an output folder, and when one of them may be reused."""

import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from autograder.intake.handins import file_name
from autograder.model.assignment import PACKAGE, Assignment
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.result import Result
from autograder.model.storage import save

FORMAT = 1
JUDGING_CODE = ("grading", "intake", "model", "probes", "sandbox")
NOT_JUDGING = {"__pycache__", "messages"}


@dataclass(frozen=True)
class Basis:
    """Digests of all that a result depends on."""

    submission: str
    tests: str
    settings: str
    libraries: str
    variant: tuple[str, ...] = ()


@dataclass(frozen=True)
class Record:
    assignment: str
    student: str
    graded_at: datetime
    basis: Basis
    result: Result
    format: int = FORMAT


RECORD = TypeAdapter(Record)


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


def common_basis(assignment: Assignment, options: Options) -> Basis:
    """The basis of this run, less the submission."""
    code = [file for layer in JUDGING_CODE for file in (PACKAGE / layer).glob("*.py")]
    files = (file for file in assignment.folder.rglob("*") if file.is_file())
    tests = [file for file in files if NOT_JUDGING.isdisjoint(file.parts[-3:])]
    # Any library counts: one more of them can turn a student's failing import into a working one.
    versions = {f"{dist.name} {dist.version}" for dist in metadata.distributions()}
    return Basis(
        submission="",
        tests=_digest(file.read_bytes() for file in sorted(code) + sorted(tests)),
        settings=_digest([options, assignment.is_personal]),
        libraries=_digest([sys.version, *sorted(versions)]),
    )


class Store:
    def __init__(self, out: Path, assignment: str) -> None:
        self.folder, self._assignment = out / "records", assignment

    def _path(self, student: str) -> Path:
        return self.folder / f"{file_name(student)}.json"

    def load(self, student: str) -> Record | None:
        """None if there is no record, or it is damaged: grading again mends that."""
        path = self._path(student)
        try:
            data = from_json(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
            raise UserError(f"{path} was written by a newer Vidra; upgrade to open it")
        try:
            record = RECORD.validate_python(data)
        except ValidationError:
            return None
        if record.assignment != self._assignment:
            raise UserError(f"{self.folder.parent} holds {record.assignment}; use another --out")
        return record

    def add(self, record: Record, earlier: Record | None) -> None:
        """The record that it replaces stays on file, for appeals."""
        if earlier:
            name = f"{file_name(earlier.student)}/{earlier.graded_at:%Y%m%dT%H%M%S.%fZ}.json"
            save(self.folder / "earlier" / name, RECORD.dump_json(earlier), durable=True)
        save(self._path(record.student), RECORD.dump_json(record), durable=True)

    def code_of(self, record: Record) -> tuple[str, ...]:
        if not record.result.parts:
            return ()
        return tuple(from_json(self._path(record.student).read_bytes())["result"]["code"])

    def count_others(self, students: Iterable[str]) -> int:
        return len(set(self.folder.glob("*.json")) - set(map(self._path, students)))
