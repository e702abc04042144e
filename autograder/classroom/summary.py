"""What `vidra grade` prints when it ends."""

import shlex
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import mean

from autograder.classroom.run import Run
from autograder.gradebook.state import Move
from autograder.model.grade import Person
from autograder.model.message import Catalogue
from autograder.report import doubts, history
from autograder.report.tables import written

MAX_LISTED = 8


def label(student: str, person: Person) -> str:
    """The name, with a code or an id to tell namesakes apart."""
    if person.name == student:
        return student
    return f"{person.name} ({person.code or 'id ' + student})"


def _move(move: Move, words: Catalogue) -> str:
    before, after = (written(total) or "no grade" for total in (move.before, move.after))
    change = f"stays {after}" if before == after else f"{before} -> {after}"
    return f"{change} ({history.in_words(move.why, words)})"


def _listed(items: list[str], rest: str) -> Iterator[str]:
    yield from (f"    {item[:300]}" for item in items[:MAX_LISTED])
    if len(items) > MAX_LISTED:
        yield f"    and {len(items) - MAX_LISTED} more: see {rest}"


def findings(run: Run, out: Path, words: Catalogue) -> Iterator[str]:
    """How the class did, what needs a look, and what moved."""
    grades, moves = run.publication.grades, run.publication.moves

    def who(student: str) -> str:
        person = grades[student].person if student in grades else Person(student, student)
        return label(student, person)

    yield from run.notes
    graded = [grade for grade in grades.values() if grade.total is not None]
    head = f"Graded {len(graded)} of {len(grades)}"
    if graded:
        average = round(mean(g.total or 0 for g in graded), 1 if graded[0].out_of >= 20 else 2)
        head += f", mean {average:g} of {graded[0].out_of:g}"
    yield head + (f"; {run.reused} unchanged and reused." if run.reused else ".")
    if run.outdated:
        yield (
            f"{run.outdated} were graded with other tests or library versions than are here, and"
            " stay as they are. `vidra regrade --all` runs them again, in the sandbox or with"
            " --no-sandbox."
        )
    if run.left_out:
        yield f"Earlier results that are not in this run stay in records/ ({run.left_out})."

    folder = shlex.quote(str(out))
    for doubted in doubts.groups(grades):
        remedy = doubted.remedy(words, folder)
        yield f"\n  Held for a look. {remedy.text} ({doubted.size})".replace("`", "")
        lines = (f"{who(student)}: {doubts.evidence(d, words)}" for student, d in doubted.members)
        yield from _listed([line.rstrip(": ") for line in lines], "report.html")
        yield f"    {remedy.hint}"
        yield f"    To let these points stand: vidra accept {folder} {doubted.name}"
    for kind, group in groupby(run.publication.notices, key=lambda notice: notice.kind):
        notices = list(group)
        yield f"\n  {words.text(f'notice.{kind}')} ({len({n.student for n in notices})})"
        lines = (f"{who(n.student)}: {n.told(words)}".rstrip(": ") for n in notices)
        yield from _listed(list(lines), "report.html")
    if moves:
        yield f"\n  Grades that moved ({len(moves)})"
        lines = (f"{who(move.student)}: {_move(move, words)}" for move in moves)
        yield from _listed(list(lines), "changes.csv")


def next_steps(run: Run, out: Path) -> Iterator[str]:
    folder, grades = shlex.quote(str(out)), run.publication.grades.values()
    yield f"\nIn {out}:"
    yield "  report.html              start here"
    yield "  grades.csv, grades.xlsx  the grades"
    yield "  feedback/, results/      one page and one JSON file for each student"
    yield f"  marks.xlsx               your marks and overrides; then: vidra regrade {folder}"
    upload = f"vidra upload {folder}, which takes in your marks, shows what would change, and asks."
    if steps := [upload] if run.moodle else run.publication.outgoing.steps:
        held = sum(grade.total is not None and not grade.is_final for grade in grades)
        yield f"\nNext, without the {held} held back above:" if held else "\nNext:"
        yield from (f"  {n}. {step}" for n, step in enumerate(steps, 1))
