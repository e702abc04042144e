"""Finds each student's programs under the given paths, with the data files that they read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from autograder.intake import documents, handins, submission
from autograder.intake.files import File, is_litter, on_disk, unpacked
from autograder.intake.handins import HandIn
from autograder.intake.refusal import MEGABYTE, Refusal
from autograder.lms import recognise
from autograder.model.errors import UserError
from autograder.model.result import Status
from autograder.model.work import Work

CODE = re.compile(r"\.(ipynb|py|[qr]md)(\.txt|\.json)?$", re.IGNORECASE)
DATA = re.compile(
    r"\.(csv|tsv|txt|dat|data|names|json|xlsx?|np[yz]|parquet|arff|md|gz)$", re.IGNORECASE
)
LEARNS = re.compile(r"fit\b|cross_val")
MAX_DATA, MAX_PROGRAMS, MAX_NEIGHBOURS = 200 * MEGABYTE, 5, 5000
ELSEWHERE = "elsewhere"  # the folder for data that does not lie below the program


def _is_data(path: Path) -> bool:
    """Whether the path is a data file, or a folder of data files only."""
    with suppress(OSError):
        names = [file.name for file in on_disk(path)]
        return bool(names) and all(DATA.search(n) and not CODE.search(n) for n in names)
    return False


def hand_ins(paths: Sequence[Path], out: Path, open_files: ExitStack) -> list[HandIn]:
    """The hand-ins, found as by `vidra grade`, but skipping data files and data folders."""
    if any(path.resolve() == out.resolve() for path in paths):
        raise UserError("--out must not be the folder of the programs")
    found = [
        h for path in paths for h in recognise.hand_ins(path, None, {out.resolve()}, open_files)
    ]
    if not (found := [h for h in found if h.source or not _is_data(h.origin)]):
        raise UserError(f"no notebooks or scripts in {', '.join(map(str, paths))}")
    return handins.distinct(found)


def _imports(work: Work, file: str) -> bool:
    module = re.escape(PurePosixPath(file).stem)
    return file.endswith(".py") and bool(
        re.search(rf"(?m)^\s*(from|import) ([\w.]*\.)?{module}\b", work.source)
    )


def _neighbours(folder: Path) -> list[File]:
    """The files beside a loose program, and in the data folders beside it."""
    entries = [
        entry for entry in sorted(folder.iterdir())[:MAX_NEIGHBOURS] if not is_litter(entry.name)
    ]
    files = [file for entry in entries if entry.is_file() for file in on_disk(entry)]
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink() and _is_data(entry):
            files += (replace(file, name=f"{entry.name}/{file.name}") for file in on_disk(entry))
    return files


class SharedFiles:
    """Files that the class has in common, listed once for all of its programs."""

    def __init__(self, given: Iterable[Path]) -> None:
        self._given = [file for path in given if _is_data(path) for file in on_disk(path)]
        self._neighbours = cache(_neighbours)

    def named_by(self, work: Work, hand_in: HandIn) -> Iterator[File]:
        beside = [] if hand_in.source else self._neighbours(hand_in.origin.absolute().parent)
        code, is_loose = work.source, hand_in.origin.is_file()
        for file in (*beside, *self._given):
            is_named = PurePosixPath(file.name).name in code and not CODE.search(file.name)
            if is_named or (is_loose and _imports(work, file.name)):
                yield file


def programs(hand_in: HandIn, shared: SharedFiles) -> list[Work]:
    """The hand-in's programs that fit a model and are not imported by another."""
    contents, works, refusals = unpacked(hand_in.files()), [], []
    for name in [name for name in contents if CODE.search(name)] or list(contents)[:1]:
        try:
            works.append(documents.read(name, contents[name]))
        except Refusal as refused:
            refusals.append(refused)
    if not works:
        raise next(iter(refusals), Refusal(Status.EMPTY, "empty"))
    mains = [
        w for w in works if not any(_imports(other, w.file) for other in works if other is not w)
    ]
    learners = [
        w for w in mains if LEARNS.search(w.source) or any(_imports(w, o.file) for o in works)
    ]
    chosen = learners or (mains or works)[:1]
    if len(chosen) > MAX_PROGRAMS:
        raise Refusal(Status.TOO_LARGE, "too_many_programs", limit=MAX_PROGRAMS)
    return [_with_data(work, contents, shared.named_by(work, hand_in)) for work in chosen]


def _with_data(work: Work, contents: dict[str, bytes], shared: Iterable[File]) -> Work:
    folder = PurePosixPath(work.file).parent
    near = {(folder / file.name).as_posix(): file.read() for file in shared}
    for name, content in contents.items():
        is_below = PurePosixPath(name).is_relative_to(folder)
        near[name if is_below else (folder / ELSEWHERE / name).as_posix()] = content
    return submission.with_companions(work, near, MAX_DATA)
