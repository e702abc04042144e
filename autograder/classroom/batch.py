"""Grades many submissions side by side, saving each result as it finishes."""

import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from enum import Enum, auto

from tqdm import tqdm

from autograder.classroom.inputs import ResultInputs, common_inputs
from autograder.classroom.last_run import HandInRecord
from autograder.classroom.store import Store, StoredResult
from autograder.intake.files import digest
from autograder.intake.handins import HandIn
from autograder.model import libraries
from autograder.model.assignment import Assignment
from autograder.model.doubt import Cause
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.result import Result
from autograder.sandbox import host
lazy from autograder.grading.grader import Grader


class Scope(Enum):
    """Whose code a run may execute."""

    NOBODY = auto()  # no submission is read either
    CHANGED = auto()
    EVERYBODY = auto()


def _missing_library_arrived(record: StoredResult) -> bool:
    """Whether a library that the submission failed to import has been installed since."""
    missed = (doubt.subject for doubt in record.result.doubts if doubt.cause is Cause.LIBRARY)
    return any(map(libraries.is_installed, missed))


class Batch:
    """Brings the stored results up to date: `plan`, then `grade`."""

    def __init__(
        self,
        assignment: Assignment,
        store: Store,
        options: Options,
        scope: Scope,
        on_record: Callable[[StoredResult], None],
    ) -> None:
        self._assignment, self._store, self._options = assignment, store, options
        self._scope, self._on_record = scope, on_record
        self._can_run = scope is not Scope.NOBODY and (not options.confined or host.can_confine())
        self._pending: list[tuple[HandIn, ResultInputs]] = []
        self.seen: list[HandInRecord] = []
        self.reused = 0
        self.outdated = 0  # reused results that were graded with other tests or libraries

    @property
    def has_pending(self) -> bool:
        return bool(self._pending)

    def plan(self, hand_ins: Iterable[HandIn], last_seen: Mapping[str, HandInRecord]) -> None:
        """Reuses the valid results and queues the rest. Raises if those cannot be graded here."""
        common = common_inputs(self._assignment, self._options)
        for hand_in in hand_ins:
            last = last_seen.get(hand_in.student)
            try:
                is_unread = last and self._scope is Scope.NOBODY
                submission = last.digest if last and is_unread else digest(hand_in.files())
            except OSError as error:
                self._add(hand_in, common, Result.of_fault(error))
                continue
            inputs = replace(common, submission=submission, variant=hand_in.own_codes)
            earlier = self._store.load(hand_in.student)
            if earlier and self._is_reusable(earlier, inputs):
                self._note(hand_in, earlier)
                self.reused += 1
                self.outdated += earlier.basis != inputs or _missing_library_arrived(earlier)
            elif not self._can_run and last and last.fault and last.digest == submission:
                self._add(hand_in, inputs, Result.of_fault(last.fault))
            else:
                self._pending.append((hand_in, inputs))
        if self._pending and not self._can_run:
            self._refuse(has_results=bool(last_seen))

    def _is_reusable(self, record: StoredResult, inputs: ResultInputs) -> bool:
        if self._scope is Scope.EVERYBODY:
            return False
        differences = set(record.basis.differences(inputs))
        # On a machine with no sandbox, a run to import marks must not grade everything again.
        if not self._can_run or (record.is_confined and not self._options.confined):
            return differences <= {"tests", "libraries"}
        return not differences and not _missing_library_arrived(record)

    def _refuse(self, has_results: bool) -> None:
        first, others = self._pending[0][0].student, len(self._pending) - 1
        needs = f"the work of {first}{f' and {others} more' if others else ''} needs grading"
        if self._scope is Scope.NOBODY:
            raise UserError(f"{needs} under these settings, which takes the submissions and a run")
        try:
            host.require_confinement()
        except UserError as error:
            marks = "\nTo take in marks alone: vidra regrade OUT --marks-only" * has_results
            raise UserError(f"{needs}, but {error}{marks}") from error

    def _add(self, hand_in: HandIn, inputs: ResultInputs, result: Result) -> None:
        self._note(
            hand_in, self._store.add(hand_in.student, inputs, result, self._options.confined)
        )

    def _note(self, hand_in: HandIn, record: StoredResult) -> None:
        self.seen.append(HandInRecord.of(hand_in, record.basis.submission, record.result.fault))
        self._on_record(record)

    def grade(self, jobs: int) -> None:
        def grade(hand_in: HandIn, inputs: ResultInputs) -> None:
            self._add(hand_in, inputs, grader.grade(hand_in.files(), hand_in.own_codes))

        setup = self._assignment, self._options, [self._store.folder.parent]
        with ThreadPoolExecutor(jobs) as pool, Grader(*setup) as grader:
            try:
                finished = as_completed([pool.submit(grade, *task) for task in self._pending])
                pace = 0.1 if sys.stderr.isatty() else 60  # a log needs few updates
                total = len(self._pending)
                for future in tqdm(
                    finished, total=total, unit="file", smoothing=0.05, mininterval=pace
                ):
                    future.result()
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
