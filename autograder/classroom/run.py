"""`vidra grade`: from the paths on the command line to the files in the output folder."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from autograder.classroom import matching
from autograder.classroom.accepting import AcceptRequest
from autograder.classroom.batch import Batch, Scope
from autograder.classroom.comparison import Comparison
from autograder.classroom.gradebook_file import GradebookFile
from autograder.classroom.last_run import LastRun, Request
from autograder.classroom.marking.marks import Marks
from autograder.classroom.moodle_link import Fetch, MoodleLink
from autograder.classroom.publish import Publication, Publisher
from autograder.classroom.recording import current_user
from autograder.classroom.setup import GradingSetup, load_setup
from autograder.classroom.store import Store, StoredResult
from autograder.intake import handins
from autograder.intake.files import normal
from autograder.lms import recognise
from autograder.lms.moodle.activity import MoodleAssignment, Participants
from autograder.model.assignment import BUNDLED, Assignment
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.otter_assignment import DESCRIPTION, OtterAssignment
from autograder.model.storage import save
from autograder.report import gradescope


@dataclass(frozen=True)
class Run:
    assignment: Assignment
    publication: Publication
    reused: int
    outdated: int  # reused results that were graded with other tests or libraries
    left_out: int  # results of earlier runs that this one did not cover
    notes: list[str]
    moodle: MoodleAssignment | None
    replaced: set[str]


@contextmanager
def locked(out: Path) -> Iterator[None]:
    (out / "records").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / "records" / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise UserError(f"another run is writing to {out}") from error


def _hand_ins(
    setup: GradingSetup, request: Request, out: Path, open_files: ExitStack
) -> list[handins.HandIn]:
    if isinstance(setup.roster, Participants):
        if not (fetched := setup.roster.hand_ins()):
            raise UserError(f"nobody has handed in anything at {request.moodle}")
        return fetched
    paths: Sequence[Path] = request.paths
    if any(path.resolve() == out.resolve() for path in paths):
        raise UserError("--out must not be the folder of the submissions")
    others = out, request.policy, request.roster, request.groups
    ignored = {path.resolve() for path in others if path}
    paths = [path for path in paths if path.resolve() not in ignored] or paths
    if setup.assignment.source.is_file():  # an otter zip or master may lie among the submissions
        ignored.add(setup.assignment.source.resolve())
    for path in paths:
        if recognise.is_roster(path, setup.assignment):
            raise UserError(f"{path} is a roster, not a submission; give it as --roster")
    found = [h for p in paths for h in recognise.hand_ins(p, setup.roster, ignored, open_files)]
    if not found:
        raise UserError(f"no submissions in {', '.join(map(str, paths))}")
    return handins.distinct(found)


def grade_class(
    out: Path,
    given: Mapping[str, Any],
    *,
    forgotten: Collection[str] = (),
    scope: Scope = Scope.CHANGED,
    confined: bool = True,
    jobs: int = 1,
    decision: AcceptRequest | None = None,
    replacing: Collection[str] = (),
    fetch: Fetch | None = None,
) -> Run:
    """`given` has the fields of a `Request` that were typed. The folder remembers the others."""

    def save_results(record: StoredResult) -> None:
        document = gradescope.results(assignment, setup.student_words, record.result)
        for entry in authors[record.student]:
            path = out / "results" / f"{handins.file_name(entry.student)}.json"
            save(path, json.dumps(document, ensure_ascii=False))

    last_run = LastRun(out)
    request = last_run.complete(given, forgotten)
    fetch = fetch or (Fetch.NOTHING if scope is Scope.NOBODY else Fetch.ALL)
    link = MoodleLink(out, request, fetch, is_new=last_run.is_empty)
    setup = load_setup(request, link.participants)
    assignment = setup.assignment
    request = replace(request, root=None if assignment.source == BUNDLED else assignment.source)
    # Early, so that an error in a template shows before grading.
    comparison = Comparison(assignment)
    if assignment.source == last_run.description:
        if scope is Scope.EVERYBODY:
            raise UserError("the assignment's file is gone; give it again with `vidra grade`")
        scope = Scope.NOBODY
    if scope is not Scope.NOBODY and (gone := [p for p in request.paths if not p.exists()]):
        note = f"{normal(str(gone[0]))} is gone"
        if scope is Scope.EVERYBODY or len(gone) < len(request.paths):
            raise UserError(f"{note}; give the paths again with `vidra grade`, or use --marks-only")
        last_run.notes.append(f"{note}, so the stored results are used.")
        scope = Scope.NOBODY

    with ExitStack() as stack:
        if scope is not Scope.NOBODY:
            hand_ins = _hand_ins(setup, request, out, stack)
        elif not (hand_ins := [seen.hand_in for seen in last_run.seen.values()]):
            raise UserError(f"the last run did not finish; resume it with `vidra regrade {out}`")
        entries = matching.entries(hand_ins, setup.roster)
        replaced = matching.named(entries, replacing)
        authors = matching.by_hand_in(entries)
        if assignment.is_personal:
            hand_ins = matching.with_own_codes(entries)

        stack.enter_context(locked(out))
        # Open all three first, so that an error in one shows before an hour of grading.
        store, book = Store(out, assignment.name), GradebookFile(out, assignment)
        marks = Marks(out, setup, entries, current_user())
        # If the last run's options are lost, omitting one must not silently drop a late penalty.
        for option in book.options_in_force if last_run.is_empty else ():
            if not getattr(request, option) and option not in forgotten:
                raise UserError(
                    f"the grades in {out} follow a --{option}; give it once more,"
                    f" or drop it with --forget {option}"
                )
        if isinstance(assignment, OtterAssignment):
            save(last_run.description, (assignment.folder / DESCRIPTION).read_bytes(), durable=True)
        if decision:
            decision.choose(entries, book)
        options = Options(request.timeout, request.probe_seed, confined)
        batch = Batch(assignment, store, options, scope, save_results)
        batch.plan(hand_ins, last_run.seen)
        if batch.has_pending:
            last_run.keep(request)  # so that a stopped run resumes with the same settings
            batch.grade(jobs)
        last_run.keep(request, batch.seen)
        link.keep()
        if marks.rows.copies.is_stale():
            marks = Marks(out, setup, entries, current_user())
        publisher = Publisher(setup, out, store, marks, book, comparison, replaced)
        publication = publisher.publish(entries, decision)
        left_out = store.count_others(authors)
        outdated = batch.outdated if assignment.source != last_run.description else 0
        notes = [*last_run.notes, *link.notes(setup.policy), *marks.rows.notes]
        moodle = link.participants.activity if link.participants else None
        counts = batch.reused, outdated, left_out
        return Run(assignment, publication, *counts, notes, moodle, replaced)
