"""Whose grade moved since the last run, and why. Every move is added to a log for appeals."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from autograder.classroom.store import Basis
from autograder.model.errors import UserError
from autograder.model.grade import Grade
from autograder.model.storage import save
from autograder.report import tables

CAUSES = {
    "submission": "a new submission",
    "tests": "changed tests",
    "settings": "changed settings",
    "variant": "another Neptun code",
    "libraries": "changed libraries",
}


@dataclass(frozen=True)
class Standing:
    """A grade as it stood after a run, with what it was made of."""

    total: float | None
    on_scale: int | None
    status: str
    amounts: dict[str, float]
    overrides: dict[str, str]
    basis: Basis | None

    @staticmethod
    def of(grade: Grade, basis: Basis | None = None) -> "Standing":
        marks = {f"{key} explanation": mark.points or 0 for key, mark in grade.marks.items()}
        amounts = grade.parts | marks | {"late penalty": grade.penalty, "maximum": grade.out_of}
        overrides = {item: f"{o.value:g}: {o.reason}" for item, o in grade.overrides.items()}
        return Standing(grade.total, grade.on_scale, grade.status, amounts, overrides, basis)


@dataclass(frozen=True)
class Move:
    at: datetime
    student: str
    before: float | None
    after: float | None
    why: str


@dataclass(frozen=True)
class _Ledger:
    standings: dict[str, Standing]
    moves: list[Move]
    format: int = 1


LEDGER = TypeAdapter(_Ledger)


def reasons(old: Standing, new: Standing) -> str:
    found = []
    if old.basis and new.basis:
        before, after = asdict(old.basis), asdict(new.basis)
        found += [cause for key, cause in CAUSES.items() if before[key] != after[key]]
    for item in sorted(old.overrides.keys() | new.overrides.keys()):
        if old.overrides.get(item) != new.overrides.get(item):
            found.append(f"override of {item} ({new.overrides.get(item, 'withdrawn')})")
    if old.status != new.status:
        return "; ".join([*found, f"{old.status} -> {new.status}"])
    for key in dict.fromkeys([*old.amounts, *new.amounts]):
        if (was := old.amounts.get(key, 0)) != (now := new.amounts.get(key, 0)):
            found.append(f"{key} {was:g} -> {now:g}")
    if _is_regraded(old, new):
        found.append(f"grade {old.on_scale} -> {new.on_scale}")
    return "; ".join(found)


def _is_regraded(old: Standing, new: Standing) -> bool:
    return bool(old.on_scale and new.on_scale and old.on_scale != new.on_scale)


def record(out: Path, standings: dict[str, Standing]) -> list[Move]:
    path = out / "records" / "ledger" / "grades.json"
    try:
        ledger = LEDGER.validate_json(path.read_bytes()) if path.exists() else _Ledger({}, [])
    except ValidationError as error:
        raise UserError(
            f"{path} is damaged; restore it, or move it away to start a new log"
        ) from error
    now = datetime.now(UTC).replace(microsecond=0)
    moves = [
        Move(now, student, old.total, new.total, reasons(old, new))
        for student, new in standings.items()
        if (old := ledger.standings.get(student))
        and (old.total != new.total or _is_regraded(old, new))
    ]
    ledger = _Ledger(ledger.standings | standings, ledger.moves + moves)
    save(path, LEDGER.dump_json(ledger), durable=True)
    if ledger.moves:
        rows = [(m.at.isoformat(), m.student, m.before, m.after, m.why) for m in ledger.moves]
        save(
            out / "changes.csv", tables.csv_text([("time", "student", "from", "to", "why"), *rows])
        )
    return moves
