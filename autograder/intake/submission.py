"""Picks, among a student's files, the one that holds the answers."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.intake import documents, refusal
from autograder.intake.files import File, unpacked
from autograder.intake.refusal import Refusal
from autograder.model.assignment import Assignment
from autograder.model.result import Status
from autograder.model.work import Work

# The rest of a statement: its line, and the indented or blank lines after it.
REST = r".*(?:\n(?:[ \t].*)?$)*"
UNFILLED = re.compile(r"(=|return)\s*\.\.\.\s*(#.*)?\s*\Z")


def read(files: Iterable[File], assignment: Assignment) -> Work:
    contents = unpacked(files)
    works, refusals = [], []
    for name, content in contents.items():
        try:
            works.append(documents.read(name, content))
        except Refusal as refused:
            refusals.append(refused)
    answered = {work.file: _answered(work, assignment) for work in works}
    # A stray module or template must not turn a damaged hand-in into a zero.
    damaged = [r for r in refusals if r.status in (Status.UNREADABLE, Status.TOO_LARGE)]
    if not works or (damaged and not any(answered.values())):
        raise next(iter(damaged + refusals), Refusal(Status.EMPTY, "empty"))

    def merit(work: Work) -> tuple[int, bool, int]:
        return answered[work.file], not work.is_script, sum(len(c.source) for c in work.cells)

    best = max(works, key=merit)
    # A file that imports its answers from a module beside it is the hand-in, not that module.
    users = [work for work in works if work is not best and _imports(work, best)]
    best = max(users, key=merit, default=best)
    others = (w.file for w in works if w is not best and answered[w.file] and not _imports(best, w))
    return replace(best, companions=_companions(best, contents), passed_over=tuple(others)[:20])


def _code(work: Work) -> str:
    return "\n".join(cell.source for cell in work.cells if cell.is_code)


def _answered(work: Work, assignment: Assignment) -> int:
    """How many answers seem to be filled in. This only chooses a file; it grades nothing."""
    code, count = _code(work), 0
    for name in assignment.answer_names:
        pattern = rf"^[ \t]*(?:def {name}\b|(?:\w+, *)*{name}\b[\w ,:]*=){REST}"
        found = re.findall(pattern, code, re.MULTILINE) if name in code else []
        handout = assignment.handouts.get(name, "").strip()
        count += any(not UNFILLED.search(text) and text.strip() != handout for text in found)
    return count


def _imports(work: Work, module: Work) -> bool:
    stem = re.escape(PurePosixPath(module.file).stem)
    pattern = rf"^[ \t]*(?:from|import|%run) +(?:\w+[./])*{stem}\b"
    return module.is_script and bool(re.search(pattern, _code(work), re.MULTILINE))


def _companions(work: Work, contents: dict[str, bytes]) -> dict[str, bytes]:
    """The files beside and below the work, modules first, as far as there is room."""
    folder, room, companions = PurePosixPath(work.file).parent, refusal.MAX_COMPANIONS, {}
    beside = [n for n in contents if n != work.file and PurePosixPath(n).is_relative_to(folder)]
    beside.sort(key=lambda name: (not name.endswith(".py"), len(contents[name])))
    for name in beside[: refusal.MAX_COMPANION_COUNT]:
        if len(contents[name]) <= room:
            companions[PurePosixPath(name).relative_to(folder).as_posix()] = contents[name]
            room -= len(contents[name])
    return companions
