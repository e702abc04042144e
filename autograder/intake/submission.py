"""Picks, among a student's files, the one that holds the answers."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.intake import documents, refusal
from autograder.intake.files import File, unpacked
from autograder.intake.handins import stem
from autograder.intake.refusal import Refusal
from autograder.model.assignment import Assignment
from autograder.model.result import Status
from autograder.model.work import Work

# The rest of a statement: the end of its line, and the indented or blank lines after it.
REST = r".*(?:\n(?:[ \t].*)?$)*"
UNFILLED = re.compile(r"(=|return|:|\n)[ \t]*\.\.\.\s*(#.*)?\s*\Z")
MAY_HOLD_WORK = re.compile(r"\.(ipynb|py|zip)$", re.IGNORECASE)
OTTERS_OWN = re.compile(r"(^|/)__zip_filename__$")  # in the zip that `grader.export` makes
MAX_ALTERNATIVES = 3  # other files with answers that are also graded, for comparison


def read(files: Iterable[File], assignment: Assignment) -> Work:
    """Pick the file with the most answers. Scores play no part, so extra files gain nothing."""
    contents = {name: x for name, x in unpacked(files).items() if not OTTERS_OWN.search(name)}
    works, refusals = [], {}
    for name, content in contents.items():
        try:
            works.append(documents.read(name, content))
        except Refusal as refused:
            refusals[name] = refused
    own = {work.file: answered(work, assignment) for work in works}
    # If the real work is damaged or a PDF, report that, rather than give a stray module a zero.
    causes = sorted(
        refusals.values(), key=lambda refused: refused.status in (Status.EMPTY, Status.UNSUPPORTED)
    )
    specific = [r for r in causes if r.message.key not in ("intake.empty", "intake.not_code")]
    if not works or (specific and not any(own.values())):
        raise next(iter(specific + causes), Refusal(Status.EMPTY, "empty"))

    modules = [work for work in works if own[work.file]][:50]

    def merit(work: Work) -> tuple[int, bool, str]:
        """Ties go to a notebook, then to the name that sorts last: often the later version."""
        answers = own[work.file].union(*(_imported(work, m, own[m.file]) for m in modules))
        return len(answers), not work.is_script, stem(work.file).casefold()

    best, *rest = sorted(works, key=merit, reverse=True)
    versions = {best.digest: best}
    for work in rest:
        if own[work.file] and not _imported(best, work, own[work.file]):
            versions.setdefault(work.digest, work)
    _, *others = versions.values()
    damaged = [
        name
        for name, refused in refusals.items()
        if refused.status in (Status.UNREADABLE, Status.TOO_LARGE) and MAY_HOLD_WORK.search(name)
    ]
    room = refusal.MAX_COMPANIONS
    return replace(
        with_companions(best, contents, room),
        passed_over=(*(work.file for work in others), *damaged)[:20],
        alternatives=tuple(
            with_companions(work, contents, room) for work in others[:MAX_ALTERNATIVES]
        ),
    )


def answered(work: Work, assignment: Assignment) -> set[str]:
    """The answers that look filled in, judging by the text alone. No score depends on this."""
    code, names = f"\n{work.source}", set()  # a search for a newline is far quicker than for `^`
    for name in assignment.answer_names:
        pattern = rf"\n([ \t]*(?:def {name}\b|(?:\w+, *)*{name}\b[\w ,:]*=){REST})"
        found = re.findall(pattern, code, re.MULTILINE) if name in code else []
        handout = assignment.handouts.get(name, "").strip()
        if any(not UNFILLED.search(text) and text.strip() != handout for text in found):
            names.add(name)
    return names


def _imported(work: Work, module: Work, names: set[str]) -> set[str]:
    """Which of `names` the work takes from `module`, by `from … import` or `%run`."""
    folder, path = PurePosixPath(work.file).parent, PurePosixPath(module.file)
    if work is module or path.suffix not in (".py", ".ipynb") or not path.is_relative_to(folder):
        return set()
    dotted = "[./]".join(map(re.escape, path.relative_to(folder).with_suffix("").parts))
    run = rf"""%run +(?:-\w +)*["']?(?:\./)?{dotted}(?![\w-])"""
    pattern = rf"^[ \t]*(?:from +{dotted} +import +(\([^)]*|.*)|{run})"
    lists = re.findall(pattern, work.source, re.MULTILINE)
    if any(not listed or listed.startswith("*") for listed in lists):
        return names
    return names & set(re.findall(r"\w+", " ".join(lists)))


def with_companions(work: Work, contents: dict[str, bytes], room: int) -> Work:
    """Attach the files beside and below the work, modules first, up to `room` bytes."""
    folder = PurePosixPath(work.file).parent
    beside = [n for n in contents if n != work.file and PurePosixPath(n).is_relative_to(folder)]
    beside.sort(key=lambda name: (not name.endswith(".py"), len(contents[name])))
    companions: dict[str, bytes] = {}
    left_out = []
    for name in beside:
        relative = PurePosixPath(name).relative_to(folder).as_posix()
        if len(contents[name]) <= room and len(companions) < refusal.MAX_COMPANION_COUNT:
            companions[relative] = contents[name]
            room -= len(contents[name])
        else:
            left_out.append(relative)
    return replace(work, companions=companions, left_out=tuple(left_out))
