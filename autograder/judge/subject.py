"""The `Subject` through which probes reach the student's program in the worker."""

import pickle
from collections import defaultdict
from typing import Any

from autograder.judge.asking import WorkerConnection, WorkerStopped
from autograder.leaks.records import Record
from autograder.model import untrusted
from autograder.model.failure import FATAL, Failure, Place
from autograder.model.finding import Undecided
from autograder.probes.records import Call, Definition, Reply
from autograder.probes.values import MISSING, Value

DEFINITION = tuple[bool, bool, Place | None, bool]
REPLY = tuple[bool, bool, Record | None, int]


def _unreadable(call: Call) -> Undecided:
    return Undecided("case.undecided", name=call.name, case=call.name, reason="malformed")


class Remote:
    def __init__(self, connection: WorkerConnection) -> None:
        self._connection = connection
        self.failed_calls: dict[str, list[Failure]] = defaultdict(list)  # by function

    def cause(self, name: str) -> Failure | None:
        cause: Failure | None = self._connection.about(name)[0]
        return cause

    def root_cause(self, failure: Failure) -> Failure:
        """For a `NameError`, the earlier failure that left the name unset."""
        return (failure.missing_name and self.cause(failure.missing_name)) or failure

    def look(self, name: str) -> Value:
        try:
            return Value(self._connection.attempt(lambda link: link.ask("copy", name)))
        except KeyError:
            return Value(MISSING)
        except Exception, WorkerStopped:
            return Value(object())

    def define(self, name: str, handout: str) -> Definition:
        try:
            defaults, facts = self._ask(DEFINITION, "define", name, handout)
            return Definition({key: Value(real) for key, real in defaults.items()}, *facts)
        except Exception, WorkerStopped:
            return Definition({}, is_empty=False, is_handout=False, place=None)

    def call(self, call: Call, *function: Any) -> Reply:
        """Call the student's function named in `call`, or the one whose handle is given."""
        try:
            result, facts = self._ask(REPLY, "probe", pickle.dumps(call), *function)
        except WorkerStopped:
            result, facts = None, ()
        except Exception as error:  # a protocol error: the student's errors come in the reply
            raise _unreadable(call) from error
        failure = self._connection.link.failure
        if not facts and not (failure and failure.kind in FATAL):
            raise _unreadable(call)
        if not failure:
            return Reply(Value(result), None, *facts)
        failure = self.root_cause(failure)
        self.failed_calls[call.name].append(failure)
        return Reply(Value(), failure, *facts)

    def _ask(self, kind: Any, operation: str, *args: Any) -> tuple[Any, tuple[Any, ...]]:
        """Ask the worker for student objects, and a record about them, validated as `kind`."""
        objects, record = self._connection.attempt(lambda link: link.ask(operation, *args))
        return objects, untrusted.read(kind, record)
