"""Grades many submissions side by side, saving each result as it finishes."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from autograder.classroom.store import Basis, Record, Store, common_basis
from autograder.intake.files import digest
from autograder.intake.handins import HandIn
from autograder.model.assignment import Assignment
from autograder.model.message import Message
from autograder.model.options import Options
from autograder.model.result import Result, Status


@dataclass(frozen=True)
class Finished:
    record: Record
    is_reused: bool


def _unreadable(error: OSError) -> Result:
    detail = f"{error.filename}: {error.strerror}"
    return Result(Status.GRADER_ERROR, cause=Message("grader.fault", {"detail": detail}))


def grade_all(
    assignment: Assignment,
    hand_ins: list[HandIn],
    store: Store,
    options: Options,
    jobs: int,
    on_start: Callable[[int], None],
) -> Generator[Finished, None, None]:
    """Reusable results first, then the others as they finish."""
    common = common_basis(assignment, options)

    def record(hand_in: HandIn, basis: Basis, result: Result) -> Record:
        return Record(assignment.name, hand_in.student, datetime.now(UTC), basis, result)

    pending = []
    for hand_in in hand_ins:
        try:
            basis = replace(common, submission=digest(hand_in.files()), variant=hand_in.own_codes)
        except OSError as error:
            yield Finished(record(hand_in, common, _unreadable(error)), is_reused=False)
            continue
        earlier = store.load(hand_in.student)
        if earlier and earlier.basis == basis:
            yield Finished(earlier, is_reused=True)
        else:
            pending.append((hand_in, basis))
    if not pending:
        return

    from autograder.grading.grader import Grader  # slow to load, and a rerun needs none of it

    def grade(hand_in: HandIn, basis: Basis) -> Finished:
        fresh = record(hand_in, basis, grader.grade(hand_in.files(), hand_in.own_codes))
        if fresh.result.status is not Status.GRADER_ERROR:  # so that the next run tries again
            store.add(fresh, earlier=store.load(hand_in.student))
        return Finished(fresh, is_reused=False)

    secrets = {store.folder.parent}
    with ThreadPoolExecutor(jobs) as pool, Grader(assignment, options, secrets) as grader:
        on_start(len(pending))
        try:
            for future in as_completed([pool.submit(grade, *task) for task in pending]):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
