"""`vidra grade`: from the paths on the command line to the files in the output folder."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.classroom import matching
from autograder.classroom.batch import grade_all
from autograder.classroom.course import Course
from autograder.classroom.ledger import Ledger
from autograder.classroom.marks import Marks
from autograder.classroom.publish import Publication, Publisher
from autograder.classroom.store import Record, Store
from autograder.intake import handins
from autograder.lms import recognise
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.storage import save
from autograder.report import gradescope


@dataclass(frozen=True)
class Run:
    publication: Publication
    reused: int
    left_out: int  # results of earlier runs that this one did not cover


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    (out / "records").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / "records" / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise UserError(f"another run is writing to {out}") from error


def _hand_ins(
    course: Course, paths: Sequence[Path], out: Path, open_files: ExitStack
) -> list[handins.HandIn]:
    if any(path.resolve() == out.resolve() for path in paths):
        raise UserError("--out must not be the folder of the submissions")
    ignored = {path.resolve() for path in (out, course.policy_file, course.roster_file) if path}
    paths = [path for path in paths if path.resolve() not in ignored] or paths
    for path in paths:
        if recognise.is_roster(path, course.assignment):
            raise UserError(f"{path} is a roster, not a submission; give it as --roster")
    found = [h for p in paths for h in recognise.hand_ins(p, course.roster, ignored, open_files)]
    if not found:
        raise UserError(f"no submissions in {', '.join(map(str, paths))}")
    return handins.distinct(found)


def grade_class(
    course: Course, paths: Sequence[Path], out: Path, options: Options, jobs: int
) -> Run:
    assignment = course.assignment

    def save_results(record: Record) -> None:
        document = gradescope.results(assignment, course.student_words, record.result)
        for entry in authors[record.student]:
            path = out / "results" / f"{handins.file_name(entry.student)}.json"
            save(path, json.dumps(document, ensure_ascii=False))

    with ExitStack() as stack:
        hand_ins = _hand_ins(course, paths, out, stack)
        entries = matching.entries(hand_ins, course.roster)
        authors = matching.by_hand_in(entries)
        if assignment.is_personal:
            hand_ins = matching.with_own_codes(entries)

        stack.enter_context(_locked(out))
        # All three are opened first, so that a slip in one shows before an hour of grading.
        store, ledger = Store(out, assignment.name), Ledger(out, course)
        marks = Marks(out, course, entries)
        reused = grade_all(assignment, hand_ins, store, options, jobs, save_results)
        if marks.workbook.is_stale():
            marks = Marks(out, course, entries)
        publication = Publisher(course, out, store, marks, ledger).publish(entries)
        return Run(publication, reused, store.count_others(authors))
