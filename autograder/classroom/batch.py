"""Grades many submissions side by side, saving each result as it finishes."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from tqdm import tqdm

from autograder.classroom.basis import Basis, common_basis
from autograder.classroom.store import Record, Store
from autograder.intake.files import digest
from autograder.intake.handins import HandIn
from autograder.model.assignment import Assignment
from autograder.model.options import Options
from autograder.model.result import Result


def grade_all(
    assignment: Assignment,
    hand_ins: list[HandIn],
    store: Store,
    options: Options,
    jobs: int,
    on_record: Callable[[Record], None],
) -> int:
    """Bring the store up to date, and tell how many of its results could be reused."""
    common, pending, reused = common_basis(assignment, options), [], 0
    for hand_in in hand_ins:
        try:
            basis = replace(common, submission=digest(hand_in.files()), variant=hand_in.own_codes)
        except OSError as error:
            on_record(store.add(hand_in.student, common, Result.of_fault(error)))
            continue
        earlier = store.load(hand_in.student)
        if earlier and earlier.basis == basis:
            on_record(earlier)
            reused += 1
        else:
            pending.append((hand_in, basis))
    if not pending:
        return reused

    from autograder.grading.grader import Grader  # slow to load, and a rerun needs none of it

    def grade(hand_in: HandIn, basis: Basis) -> Record:
        result = grader.grade(hand_in.files(), hand_in.own_codes)
        return store.add(hand_in.student, basis, result)

    secrets = [store.folder.parent]
    with ThreadPoolExecutor(jobs) as pool, Grader(assignment, options, secrets) as grader:
        try:
            finished = as_completed([pool.submit(grade, *task) for task in pending])
            pace = 0.1 if sys.stderr.isatty() else 60  # a log needs few updates
            for future in tqdm(
                finished, total=len(pending), unit="file", smoothing=0.05, mininterval=pace
            ):
                on_record(future.result())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return reused
