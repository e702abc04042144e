"""The leak experiment as a check: one line of an otter test."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from autograder.leaks import functions
from autograder.leaks.records import Record, Trial
from autograder.leaks.verdicts import LeakVerdict
from autograder.model.failure import Failure
from autograder.model.finding import Finding, NotAttempted, Undecided
from autograder.model.message import Catalogue
from autograder.probes.inspector import call_in_place
from autograder.probes.records import Call, Reply
from autograder.probes.student import as_finding

WORDED_IN = ("public.toml", "leaks.toml")
# Calls the student's function. The judge replaces it with a call into the sandbox.
reach: Callable[[Any, Call], Reply] = call_in_place


def _english() -> Catalogue:
    """Messages for use outside Vidra: in an author's notebook, or under stock otter."""
    folder = files(__name__.partition(".")[0]) / "report" / "messages" / "en"
    texts = ((folder / name).read_text(encoding="utf-8") for name in WORDED_IN)
    entries = (entry for text in texts for entry in tomllib.loads(text).items())
    return Catalogue({key: x if isinstance(x, dict) else {"text": x} for key, x in entries}, "en")


def require_clean(verdict: LeakVerdict, name: str) -> None:
    for leak in verdict.leaks[:1]:
        raise Finding(leak.message.key, name=name, **leak.message.params)
    if verdict.doubt:
        raise Undecided(f"unsure.{verdict.doubt}", name=name)


def require_no_leak(function: Any, /, *args: Any, unused_rows: Any = None, **kwargs: Any) -> None:
    """Calls `function(*args, **kwargs)`, then again with its held-out rows changed.

    `unused_rows`, as positions or a mask, must not affect the result at all.
    """
    Finding.catalogue = Finding.catalogue or (_english() if reach is call_in_place else None)
    name = str(getattr(function, "__name__", "function"))
    call = Call(name if name.isidentifier() else "function", args, kwargs)

    def run(trial: Trial) -> Record:
        reply = reach(function, replace(call, trial=trial))
        if reply.failure or not reply.record or not reply.record.is_sound():
            return Record(failure=reply.failure or Failure("crash"))
        return replace(reply.record, returned=reply.value.real)

    if not callable(function):
        raise Finding("form.function", name=call.name)
    if failure := (base := run(Trial())).failure:
        raise as_finding(failure)
    if base.returned is ... or (base.returned is None and not base.events):
        raise NotAttempted("form.blank", name=call.name)
    require_clean(functions.examine(run, base, unused_rows), call.name)
