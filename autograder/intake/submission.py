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
    own = {work.file: _answered(work, assignment) for work in works}
    # A stray module or template must not turn a damaged hand-in, or a PDF, into a zero.
    causes = sorted(
        refusals, key=lambda refused: refused.status in (Status.EMPTY, Status.UNSUPPORTED)
    )
    telling = [r for r in causes if r.message.key not in ("intake.empty", "intake.not_code")]
    if not works or (telling and not any(own.values())):
        raise next(iter(telling + causes), Refusal(Status.EMPTY, "empty"))

    modules = [work for work in works if work.is_script and own[work.file]][:50]

    def answers(work: Work) -> set[str]:
        return own[work.file].union(*(_imported(work, m, own[m.file]) for m in modules))

    def merit(work: Work) -> tuple[int, bool, int]:
        return len(answers(work)), not work.is_script, len(_code(work))

    best = max(works, key=merit)
    rivals = (w for w in works if w is not best and own[w.file])
    others = (w.file for w in rivals if not _imported(best, w, own[w.file]))
    return replace(best, companions=_companions(best, contents), passed_over=tuple(others)[:20])


def _code(work: Work) -> str:
    return "\n".join(cell.source for cell in work.cells if cell.is_code)


def _answered(work: Work, assignment: Assignment) -> set[str]:
    """The answers that seem to be filled in. This only chooses a file; it grades nothing."""
    code, names = _code(work), set()
    for name in assignment.answer_names:
        pattern = rf"^[ \t]*(?:def {name}\b|(?:\w+, *)*{name}\b[\w ,:]*=){REST}"
        found = re.findall(pattern, code, re.MULTILINE) if name in code else []
        handout = assignment.handouts.get(name, "").strip()
        if any(not UNFILLED.search(text) and text.strip() != handout for text in found):
            names.add(name)
    return names


def _imported(work: Work, module: Work, names: set[str]) -> set[str]:
    """Which of a module's names this work takes over, by `from … import` or `%run`."""
    folder, path = PurePosixPath(work.file).parent, PurePosixPath(module.file)
    if work is module or path.suffix != ".py" or not path.is_relative_to(folder):
        return set()
    dotted = "[./]".join(map(re.escape, path.relative_to(folder).with_suffix("").parts))
    pattern = rf"^[ \t]*(?:from +{dotted} +import +(\([^)]*|.*)|%run +(?:\./)?{dotted}\b)"
    lists = re.findall(pattern, _code(work), re.MULTILINE)
    if any(not listed or listed.startswith("*") for listed in lists):
        return names
    return names & set(re.findall(r"\w+", " ".join(lists)))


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
