"""What an output folder remembers of its last run, so that no option has to be given twice."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from pydantic import TypeAdapter

from autograder.intake.files import normal
from autograder.intake.handins import HandIn
from autograder.model.errors import UserError
from autograder.model.otter_assignment import DESCRIPTION
from autograder.model.storage import read_stored, save

FORMAT = 3
KEPT_FILES = ("roster", "policy", "groups")


@dataclass(frozen=True)
class Request:
    """The arguments of `vidra grade` that are remembered between runs."""

    assignment: str
    root: Path | None = None  # the assignment's source, unless it is a bundled one
    paths: tuple[Path, ...] = ()
    moodle: str | None = None  # the address of an assignment, in place of the paths
    roster: Path | None = None
    groups: Path | None = None
    policy: Path | None = None
    column: str | None = None
    lang: str | None = None  # the assignment's first
    report_lang: str | None = None
    timeout: float | None = None
    probe_seed: str = ""


@dataclass(frozen=True)
class _Location:
    """Percent-encoded, as a file name need not be text."""

    absolute: str
    from_out: str  # still right when the output folder is moved together with its inputs


@dataclass(frozen=True)
class HandInRecord:
    """A hand-in without its files."""

    student: str
    name: str
    source: str
    number: str
    is_late: bool | None
    addresses: tuple[str, ...]
    digest: str
    fault: str  # of the grader, which leaves no record

    @staticmethod
    def of(h: HandIn, digest: str, fault: str) -> HandInRecord:
        return HandInRecord(
            h.student, h.name, h.source, h.number, h.is_late, h.addresses, digest, fault
        )

    @property
    def hand_in(self) -> HandIn:
        from_export = self.source, self.number, self.is_late, self.addresses
        return HandIn(self.student, self.name, tuple, Path(), *from_export)


@dataclass(frozen=True)
class _Contents:
    request: Request  # without its paths, which are in `locations`
    locations: dict[str, list[_Location]]
    seen: list[HandInRecord] | None  # None while the run has not finished
    format: int = FORMAT


CONTENTS = TypeAdapter(_Contents)


class LastRun:
    def __init__(self, out: Path) -> None:
        self._out, self._folder = out, out / "records" / "run"
        self._path = self._folder / "run.json"
        self._contents = read_stored(self._path, CONTENTS, FORMAT)
        if not self._contents and self._path.exists():
            raise UserError(f"{self._path} is damaged; remove it, and give every option again")
        self.notes: list[str] = []  # tell the instructor which remembered values were used
        self._inherited: dict[str, list[_Location]] = {}

    @property
    def description(self) -> Path:
        """The stored description of an otter assignment, for importing marks without its file."""
        return self._folder / DESCRIPTION

    @property
    def is_empty(self) -> bool:
        return not self._contents

    @property
    def seen(self) -> dict[str, HandInRecord]:
        """The hand-ins of the last run, if it finished."""
        return {one.student: one for one in (self._contents and self._contents.seen) or ()}

    def complete(self, given: Mapping[str, Any], forgotten: Collection[str] = ()) -> Request:
        """Fills in omitted arguments from the last run. A missing file is read from its copy."""
        if not self._contents:
            if not given.keys() & {"paths", "moodle"} or "assignment" not in given:
                raise UserError(
                    f"{self._out} remembers no run; begin with"
                    f" `vidra grade ASSIGNMENT PATH... --out {self._out}`"
                )
            return Request(**given)
        last = self._contents.request
        if given.get("assignment", last.assignment) != last.assignment:
            raise UserError(f"{self._out} holds {last.assignment}; use another --out")
        # Ids differ between sources, so stored marks would go to the wrong students.
        if given.get("moodle", None if "paths" in given else last.moodle) != last.moodle:
            held = last.moodle or "files"
            raise UserError(f"{self._out} holds work from {held}; use another --out")
        values = {f.name: getattr(last, f.name) for f in fields(last) if f.name not in forgotten}
        for name, locations in self._contents.locations.items():
            if name not in given and name not in forgotten:
                self._inherited[name] = locations
                found = tuple(map(self._find, locations))
                values[name] = found if name == "paths" else self._or_copy(name, found[0])
        request, usual = Request(**values | dict(given)), Request(last.assignment)
        if kept := [
            _as_option(name, value)
            for name, value in vars(request).items()
            if name not in (*given, "root") and value != getattr(usual, name)
        ]:
            self.notes.insert(0, f"As in the last run: {' '.join(kept)}")
        return request

    def _find(self, location: _Location) -> Path:
        nearby = Path(os.path.normpath(self._out.resolve() / _decoded(location.from_out)))
        found = nearby if location.from_out and nearby.exists() else _decoded(location.absolute)
        return found.relative_to(Path.cwd()) if found.is_relative_to(Path.cwd()) else found

    def _or_copy(self, name: str, path: Path) -> Path:
        if name == "root" and not path.exists() and self.description.is_file():
            self.notes.append(
                f"{normal(str(path))} is gone, so nothing can be graded anew or read."
                f" To grade, say where it is: vidra grade FILE --out {self._out}"
            )
            return self.description
        if name not in KEPT_FILES or path.is_file():
            return path
        self.notes.append(f"{normal(str(path))} is gone, so the copy from the last run is used.")
        return self._copy(name, path)

    def _copy(self, name: str, original: Path) -> Path:
        return self._folder / f"{name}{original.suffix}"

    def _locate(self, path: Path) -> _Location:
        absolute, from_out = path.parent.resolve() / path.name, ""
        with suppress(ValueError):  # on another drive
            from_out = _encoded(Path(os.path.relpath(absolute, self._out.resolve())))
        return _Location(_encoded(absolute), from_out)

    def keep(self, request: Request, seen: Iterable[HandInRecord] | None = None) -> None:
        locations = {"paths": list(map(self._locate, request.paths))}
        for name in ("root", *KEPT_FILES):
            if path := getattr(request, name):
                locations[name] = [self._locate(path)]
                if name in KEPT_FILES:
                    save(self._copy(name, path), path.read_bytes(), durable=True)
        plain = replace(request, root=None, paths=(), roster=None, policy=None, groups=None)
        listed = None if seen is None else list(seen)
        self._contents = _Contents(plain, locations | self._inherited, listed)
        save(self._path, CONTENTS.dump_json(self._contents), durable=True)


def _encoded(path: Path) -> str:
    return quote(os.fsencode(path.as_posix()), safe="/: ")


def _decoded(text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text)))


def _as_option(name: str, value: Any) -> str:
    if name == "moodle":
        return str(value)
    if name == "paths":
        more = f" and {len(value) - 3} more" if value[3:] else ""
        return " ".join(normal(str(path)) for path in value[:3]) + more
    shown = "(secret)" if name == "probe_seed" else f"{value:g}" if name == "timeout" else value
    return f"--{name.replace('_', '-')} {normal(str(shown))}"
