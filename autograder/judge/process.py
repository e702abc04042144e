"""The judge's process: it loads the tests before the fork, and runs them after it."""

import importlib
import os
import pkgutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from autograder import probes
from autograder.judge import borrowing, explaining, rewriting, running, suite
from autograder.judge.asking import JudgeLink, WorkerConnection, WorkerStopped
from autograder.judge.files import Files
from autograder.judge.namespace import Env, NameResolver
from autograder.judge.protocol import JudgeReply, Listing, Ruling, read_brief
from autograder.judge.subject import DEFINITION, REPLY, Remote
from autograder.judge.suite import Case
from autograder.leaks import taps
from autograder.model import untrusted
from autograder.model.assignment import Assignment
from autograder.model.cell_source import remember_source
from autograder.model.errors import GraderFault, UserError, where
from autograder.model.finding import Finding
from autograder.model.otter_assignment import OtterAssignment
from autograder.probes import leaks
from autograder.probes.records import Call, Reply
from autograder.probes.student import Setup, Student
from autograder.sandbox import warmth
from autograder.sandbox.channel import Broken, Channel

PYPLOT = "matplotlib.pyplot"


class Judge:
    present: Judge | None = None

    def __init__(self, channel: Channel, folder: Path, assignment: Assignment) -> None:
        self._assignment = assignment
        otters = assignment if isinstance(assignment, OtterAssignment) else None
        self._meanings = borrowing.USUAL_MEANINGS | (otters.meanings if otters else {})
        self.files = Files(folder, assignment.files, otters.notes.withheld if otters else ())
        self._connection = WorkerConnection(channel, self.files)
        self._remote = Remote(self._connection)
        self._student: Callable[[], Student]

    def ask(self, operation: str, *args: Any) -> Any:
        return self._connection.link.ask(operation, *args)

    def call(self, function: Any, call: Call) -> Reply:
        return self._remote.call(call, function)

    def begin(self, setup: Setup) -> None:
        """Start a series of checks on the program's current state."""
        self._connection.forget()
        self._student = cache(lambda: Student(self._remote, setup))
        self._has_variants = setup.variants is not None

    def rule(self, case: Case, is_exposed: bool) -> Ruling:
        self._remote.failed_calls.clear()
        self._is_redacted = False
        try:
            finding = self._finding(case, is_exposed)
            typed_code = self._student().typed_code if self._has_variants else None
        except GraderFault as fault:
            return Ruling(fault=str(fault))
        return Ruling.of(finding, self._is_redacted, self._remote.failed_calls, typed_code)

    def _finding(self, case: Case, is_exposed: bool) -> Finding | None:
        names, failed = self._run(case, uses_originals=False)
        if not failed and names.used and explaining.MEMORY.search(case.code):
            return explaining.undecided(case, "identity")
        if not failed:
            # The case must also pass with the real `np` or `abs`, if the student rebound them.
            is_in_doubt = names.replaced and self._run(case, uses_originals=True)[1]
            return explaining.undecided(case, "replaced") if is_in_doubt else None
        error = failed.error
        if isinstance(error, Finding) and not names.link.doubts:
            if names.uses_probes and isinstance(name := error.message.params.get("name"), str):
                error.message.params.update(self._student().evidence(name) | error.message.params)
            return error
        is_ordinary = error is None or isinstance(error, AssertionError | WorkerStopped | Finding)
        if error and names.uses_probes and not names.used and not is_ordinary:
            raise GraderFault(f"a test crashed at {where(error, case.file.parents[1], case.file)}")
        if failure := explaining.failure_of(failed):
            self._remote.failed_calls[""].append(self._remote.root_cause(failure))
        explainer = explaining.Explainer(case, failed, names, self._connection)
        shows_asserts = not isinstance(self._assignment, OtterAssignment)
        finding = explainer.finding(is_exposed=is_exposed, shows_asserts=shows_asserts)
        self._is_redacted = explainer.is_redacted
        return finding

    def _run(
        self, case: Case, *, uses_originals: bool
    ) -> tuple[NameResolver, running.CaseFailure | None]:
        def names_on(link: JudgeLink) -> NameResolver:
            return NameResolver(
                link, self.files, self._meanings, self._student, uses_originals=uses_originals
            )

        def attempt(link: JudgeLink) -> tuple[NameResolver, running.CaseFailure | None]:
            link.begin_case()
            names = names_on(link)
            with self.files.guarded(link.doubt):
                failed = running.run(case, Env(names))
            if not names.uses_probes:  # probes report a stopped worker themselves
                if link.is_stopped:
                    raise WorkerStopped
                link.share_changes()
            return names, failed

        try:
            return self._connection.attempt(attempt)
        except WorkerStopped as stopped:
            return names_on(self._connection.link), running.CaseFailure("", stopped)


def _ask_worker(operation: str, *args: Any) -> Any:
    """Send a request to the worker. There is no worker while the tests are being loaded."""
    if not Judge.present:
        raise AttributeError("no student code is running")
    return Judge.present.ask(operation, *args)


def _call_in_worker(function: Any, call: Call) -> Reply:
    assert Judge.present
    return Judge.present.call(function, call)


@cache
def _load_libraries() -> None:
    """Import everything before the fork: once confined, the judge cannot read Vidra's files."""
    for module in pkgutil.iter_modules(probes.__path__, f"{probes.__name__}."):
        importlib.import_module(module.name)
    taps.load_usual_modules()
    leaks.reach = _call_in_worker
    for kind in (DEFINITION, REPLY):
        untrusted.validator(kind)
    warmth.use_scikit_learn()
    rewriting.install()
    # The student's figures are in the worker, so a test's `plt` must forward to it.
    sys.modules[PYPLOT] = borrowing.remote_module(PYPLOT, _ask_worker)
    if matplotlib := sys.modules.get("matplotlib"):
        vars(matplotlib)["pyplot"] = sys.modules[PYPLOT]


@cache
def prepare(brief: str) -> tuple[Assignment, list[Case] | str]:
    _load_libraries()
    assignment = read_brief(brief)
    try:
        cases = suite.load(assignment)
    except (OSError, UserError) as error:
        return assignment, str(error)
    for case in cases:
        running.prepare(case)
    return assignment, cases


def serve(channel: Channel, folder: Path, brief: str) -> NoReturn:
    """Answer requests until the grader hangs up."""
    try:
        warnings.simplefilter("ignore")
        sys.dont_write_bytecode = True
        assignment, cases = prepare(brief)
        scratch = folder / "work"
        tempfile.tempdir = str(scratch)  # where the student's code can read what a test writes
        Judge.present = judge = Judge(channel, scratch, assignment)
        sys.meta_path.append(borrowing.StudentsModules(_ask_worker))
        while True:
            match channel.next_request()[:2]:
                case "list", () if isinstance(cases, str):
                    channel.reply(Listing(error=cases))
                case "list", () if isinstance(cases, list):
                    channel.reply(Listing(tuple(case.check for case in cases)))
                case "rule", (int(number), is_exposed, context) if isinstance(cases, list):
                    if context:
                        for cell, source in context.sources.items():
                            remember_source(cell, source)
                        judge.begin(context.setup)
                    ruling = judge.rule(cases[number], is_exposed)
                    channel.reply(JudgeReply(ruling, reveals_inputs=judge.files.has_written))
    except Broken:
        os._exit(0)
    finally:
        os._exit(1)
