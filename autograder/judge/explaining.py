"""Explains a failed test case: as a blank answer, a mistake, or something it could not examine."""

import re
import traceback
from contextlib import suppress
from dataclasses import replace
from typing import Any

from autograder.boundary import handles
from autograder.boundary.packets import DATA_TYPES
from autograder.judge.asking import FROM_WORKER, WorkerConnection, WorkerStopped
from autograder.judge.namespace import NameResolver
from autograder.judge.rewriting import OPERANDS
from autograder.judge.running import CaseFailure
from autograder.judge.suite import Case
from autograder.model.failure import FATAL, Failure
from autograder.model.finding import Finding, NotAttempted, Undecided
from autograder.model.places import describe
from autograder.probes.student import as_finding

MAX_NAMES = 8  # the most student names whose code the feedback quotes
MAX_SHOWN = 1000
# Test code that inspects or changes its own process, which here is not the student's.
OWN_PROCESS = re.compile(
    r"""sys\.(modules|stdin|stderr|settrace|setprofile) | os\.(chdir|environ) | tracemalloc
    | \bpatch(\.\w+)?\((?!.(builtins\.input|sys\.stdout))
    | catch_warnings | \.warns\( | assert(Warns|Logs)
    | redirect_stderr | \bIn\[ | \b_ih\b | get_ipython | \.ipynb | loadTests
    | timeit | \btime\(\) | perf_counter | monotonic | process_time""",
    re.VERBOSE,
)
# Test code about memory and identity, which a copy does not keep. A test that matches `MEMORY`
# could even pass wrongly.
MEMORY = re.compile(r"shares?_memory|\.base +is\b|owndata", re.IGNORECASE)
IDENTITY = re.compile(r"\.flags\b|\b(id|getsizeof)\(")
SETS_AN_ITEM = re.compile(r"\] *[-+*/]?=(?!=)")
# Libraries that treat a handle like the real object: by its methods, or as an array.
DUCK_TYPING = ("dataclasses", "inspect", "numpy", "pandas")
NO_LIBRARIES = ("__main__", "_pytest", "autograder", "doctest", "otter", "unittest")
HARMLESS_VALUES = {"", "True", "False", "None", "np.True_", "np.False_"}


def undecided(case: Case, reason: str) -> Undecided:
    return Undecided("case.undecided", name=case.check.full_name, case=case.check.id, reason=reason)


def failure_of(failed: CaseFailure) -> Failure | None:
    """The error that failed the case, whether student code or the test raised it."""
    if failed.error is None or isinstance(failed.error, WorkerStopped):
        return None
    return vars(failed.error).get(FROM_WORKER) or describe(failed.error, {})


class Explainer:
    def __init__(
        self, case: Case, failed: CaseFailure, names: NameResolver, connection: WorkerConnection
    ) -> None:
        self._case, self._failed, self._names, self._connection = case, failed, names, connection
        self.is_redacted = False
        is_own = failed.error is not None and FROM_WORKER not in vars(failed.error)
        self._own_error = (
            failed.error if is_own else None
        )  # raised by the test, not by student code

    def finding(self, *, is_exposed: bool, shows_asserts: bool) -> Finding:
        """`is_exposed` means that the worker has seen hidden inputs, so its output is redacted."""
        link, error = self._names.link, self._own_error
        if link.is_stopped and link.failure and link.failure.kind in set(FATAL) - {"budget"}:
            return as_finding(link.failure)
        if blank := self._blank():
            return blank
        if reason := self._obstacle():
            return undecided(self._case, reason)
        check, said = self._case.check, self._case.otters.failure_message or ""
        is_own_assert = isinstance(error, AssertionError)
        params: dict[str, Any] = {"name": check.full_name, "case": check.id, "text": said}
        params["uses_names"] = list(self._names.used)[:MAX_NAMES]
        if check.is_hidden:
            told = str(error) if is_own_assert and shows_asserts else ""
            return Finding("case.hidden", **params | {"text": said or told})
        key, shown = self._evidence(is_own_assert)
        if is_exposed:
            code, was = self._case.code, shown
            shown = {
                k: v for k, v in shown.items() if k == "place" or v in HARMLESS_VALUES or v in code
            }
            self.is_redacted = shown != was
            key = "check.failed" if self.is_redacted else key
        params["text"] = " ".join(filter(None, [said, shown.pop("text", "")]))
        return Finding(key, **params, **shown, statement=self._failed.statement.strip()[:MAX_SHOWN])

    def _blank(self) -> Finding | None:
        error, unset = self._own_error, list[str]()
        if isinstance(error, NameError | KeyError):
            named = getattr(error, "name", None) or next(iter(error.args), None)
            is_students = named in self._names.missing or not self._failed.statement
            unset = [named] if type(named) is str and is_students else []
        for name in (*unset, *self._names.used):
            value = self._names.used.get(name)
            if name in unset or value is ... or callable(value):
                cause, is_stub = self._connection.about(name)
                is_blank = name in unset or value is ... or is_stub
                if is_blank and cause:
                    self.is_redacted = cause.is_private and not self._case.check.is_hidden
                    return as_finding(cause)
                if is_blank:
                    return NotAttempted(
                        "form.missing" if name in unset else "form.blank", name=name
                    )
        return None

    def _obstacle(self) -> str:
        link = self._names.link
        if link.doubts or link.is_stopped:
            is_late = link.failure and link.failure.kind == "budget"
            return next(iter(link.doubts), "time" if is_late else "malformed")
        if link.keeps_changed_copy:
            return "changed_copy"
        code = self._case.code
        writes_to_a_view = link.has_got_a_view and SETS_AN_ITEM.search(code)
        if (
            OPERANDS.has_compared_copies
            or writes_to_a_view
            or IDENTITY.search(code)
            or MEMORY.search(code)
        ):
            return "identity"
        if isinstance(self._own_error, ModuleNotFoundError):
            return "import"
        if OWN_PROCESS.search(code):
            return "own_process"
        return "library" if self._has_tripped_a_library() else ""

    def _has_tripped_a_library(self) -> bool:
        """Whether a library failed on a handle, where the real object might have worked."""
        error, failure = self._failed.error, failure_of(self._failed)
        if error is None or (failure and failure.place):  # the error is in the student's own code
            return False
        is_of_type = isinstance(error, TypeError) or type(error) is AttributeError
        for frame, _ in traceback.walk_tb(error.__traceback__):
            package = dict.get(frame.f_globals, "__name__", "__main__").partition(".")[0]
            if package not in NO_LIBRARIES:
                held = list(filter(handles.is_handle, frame.f_locals.values()))
                if held and is_of_type and package not in DUCK_TYPING:
                    return True
                if any(map(_stands_for_data, held)):
                    return True
        return isinstance(error, TypeError) and any(
            map(_stands_for_data, self._names.used.values())
        )

    def _evidence(self, is_own_assert: bool) -> tuple[str, dict[str, Any]]:
        failed = self._failed
        if not is_own_assert and (failure := failure_of(failed)):
            told = replace(failure, is_private=False).message.params
            return "case.raised", {"error": told["error"], "place": told["place"]}
        shown: dict[str, Any] = {
            side: _shown(failed.operands[side])
            for side in ("expected", "got")
            if side in failed.operands
        }
        if failed.printed:
            wanted, got = (_shown(text.rstrip(), str) for text in failed.printed)
            if not (shown and "True" in wanted and "False" in got):  # else the operands say more
                shown = {"expected": wanted, "got": got}
        if is_own_assert and failed.error and failed.error.args:
            shown["text"] = _shown(failed.error, str).strip()
        return "case.differs" if "expected" in shown else "check.failed", shown


def _stands_for_data(thing: Any) -> bool:
    """Whether it is a handle to data: a subclass of a data type, or a value too large to send."""
    kind = type(thing)
    return issubclass(kind, handles.Handle) and handles.descends(kind, (*DATA_TYPES, str))


def _shown(thing: Any, form: Any = repr) -> str:
    with suppress(Exception, WorkerStopped):
        text = form(thing).encode(errors="replace").decode()
        return str(text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}…")
    return "?"
