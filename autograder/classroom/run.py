"""`vidra grade`: from the paths on the command line to the files in the output folder."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Never

from filelock import FileLock, Timeout
from tqdm import tqdm

from autograder.classroom import matching
from autograder.classroom.batch import grade_all
from autograder.classroom.course import Course
from autograder.classroom.marks import Marks
from autograder.classroom.publish import Publication, publish, save_results
from autograder.classroom.store import Record, Store
from autograder.intake import handins
from autograder.lms import recognise
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.result import PartResult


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


def grade_class(
    course: Course, paths: Sequence[Path], out: Path, options: Options, jobs: int
) -> Run:
    if any(path.resolve() == out.resolve() for path in paths):
        raise UserError("--out must not be the folder of the submissions")
    with ExitStack() as stack:
        ignored = {path.resolve() for path in (out, *course.files)}
        found = (recognise.hand_ins(path, course.roster, ignored, stack) for path in paths)
        hand_ins = handins.distinct([hand_in for some in found for hand_in in some])
        if not hand_ins:
            raise UserError(f"no submissions in {', '.join(map(str, paths))}")
        entries = matching.entries(hand_ins, course.roster)
        students: dict[str, list[str]] = {}
        for entry in entries:
            if entry.hand_in:
                students.setdefault(entry.hand_in.student, []).append(entry.student)

        if course.assignment.is_personal:
            hand_ins = matching.with_own_codes(entries)

        stack.enter_context(_locked(out))
        store = Store(out, course.assignment.name)
        marks = Marks(out, course.assignment, course.policy)  # a slip in it should show at once
        records: dict[str, Record] = {}
        verdicts: dict[str, PartResult] = {}
        reused = 0
        with ExitStack() as grading:
            bars: list[tqdm[Never]] = []  # none until there is something to grade

            def start(count: int) -> None:
                bars.append(grading.enter_context(tqdm(total=count, unit="file", smoothing=0.05)))

            batch = grade_all(course.assignment, hand_ins, store, options, jobs, start)
            for done in grading.enter_context(closing(batch)):
                record = done.record
                save_results(course, out, students[record.student], record.result)
                # Code stays on disk, and equal verdicts are kept once, so memory hardly grows.
                parts = tuple(verdicts.setdefault(repr(p), p) for p in record.result.parts)
                light = replace(record.result, code=(), parts=parts)
                records[record.student] = replace(record, result=light)
                reused += done.is_reused
                for bar in bars:
                    bar.update()
        if marks.is_stale():
            marks = Marks(out, course.assignment, course.policy)
        publication = publish(course, out, entries, records, store, marks)
        return Run(publication, reused, store.count_others(records))
