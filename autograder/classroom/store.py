"""The results kept in an output folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from autograder.classroom.inputs import ResultInputs
from autograder.intake.handins import file_name
from autograder.model.errors import UserError
from autograder.model.result import Result, Status
from autograder.model.storage import read_stored, save

FORMAT = 2


@dataclass(frozen=True)
class StoredResult:
    assignment: str
    student: str
    graded_at: datetime
    basis: ResultInputs
    result: Result
    is_confined: bool = True  # the code ran in the sandbox
    format: int = FORMAT


RECORD = TypeAdapter(StoredResult)


class Store:
    def __init__(self, out: Path, assignment: str) -> None:
        self.folder, self._assignment = out / "records", assignment
        self._faults: dict[str, StoredResult] = {}  # not saved, so that the next run tries again
        if first := next(self.folder.glob("*.json"), None):
            self._read(first)  # another assignment's folder is refused before anything is written

    def _path(self, student: str) -> Path:
        return self.folder / f"{file_name(student)}.json"

    def _read(self, path: Path) -> StoredResult | None:
        record = read_stored(path, RECORD, FORMAT)
        if record and record.assignment != self._assignment:
            raise UserError(f"{self.folder.parent} holds {record.assignment}; use another --out")
        return record

    def load(self, student: str) -> StoredResult | None:
        """None if the record is missing or damaged, in which case the work is graded again."""
        return self._faults.get(student) or self._read(self._path(student))

    def add(
        self, student: str, basis: ResultInputs, result: Result, is_confined: bool
    ) -> StoredResult:
        """Stores a result. The one that it replaces is archived, for appeals."""
        record = StoredResult(
            self._assignment, student, datetime.now(UTC), basis, result, is_confined
        )
        path = self._path(student)
        if result.status is Status.GRADER_ERROR:
            self._faults[student] = record
            return record
        if path.exists():
            name = f"{(self._read(path) or record).graded_at:%Y%m%dT%H%M%S.%fZ}.json"
            save(self.folder / "earlier" / path.stem / name, path.read_bytes(), durable=True)
        save(path, RECORD.dump_json(record), durable=True)
        return record

    def count_others(self, students: Iterable[str]) -> int:
        return len(set(self.folder.glob("*.json")) - set(map(self._path, students)))
