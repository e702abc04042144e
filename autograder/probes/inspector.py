"""Reads and calls the names that a student defined, inside the student's own process."""

import ast
import copy
import inspect
import io
import random
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.model.failure import Failure
from autograder.model.places import describe, place_in
from autograder.probes.records import Call, Definition, Reply
from autograder.probes.values import MISSING, Value


class Sink(io.TextIOBase):
    """An output stream that keeps nothing."""

    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def pinned_entropy(entropy: int) -> Iterator[None]:
    """Make unseeded randomness repeat, so that no verdict is a matter of luck."""
    # `default_rng()` draws its seed from `randbits`. A NumPy without it is merely not pinned.
    generators: Any = np.random.bit_generator
    before = np.random.get_state(), random.getstate(), getattr(generators, "randbits", None)
    np.random.seed(entropy)
    random.seed(entropy)
    generators.randbits = random.Random(entropy).getrandbits
    try:
        yield
    finally:
        np.random.set_state(before[0])
        random.setstate(before[1])
        generators.randbits = before[2]


def signature(function: Any) -> inspect.Signature:
    if sys.version_info >= (3, 14):  # an annotation may then name what does not exist
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


class Inspector:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.causes: dict[str, Failure] = {}  # by name: the error of the cell that should set it

    def look(self, name: str) -> Value:
        return Value(self.namespace.get(name, MISSING))

    def define(self, name: str, handout: str) -> Definition:
        function = inspect.unwrap(self.namespace[name])
        if not inspect.isfunction(function):
            return Definition({}, is_empty=False, is_handout=False, place=None)
        code = function.__code__
        parameters = signature(function).parameters.values()
        return Definition(
            {p.name: Value(p.default) for p in parameters if p.default is not p.empty},
            is_empty=len(code.co_code) <= len((lambda: None).__code__.co_code) + 2,
            is_handout=bool(handout) and _is_written_as(function, handout),
            place=place_in(code, code.co_firstlineno),
            keeps_stub=_keeps_stub(function),
        )

    def cause(self, name: str) -> Failure | None:
        return self.causes.get(name)

    def call(self, call: Call) -> Reply:
        return call_in_place(self.namespace.get(call.name), call, self.namespace)


def call_in_place(function: Any, call: Call, namespace: dict[str, Any] | None = None) -> Reply:
    """`namespace` is that of the student's code; by default, the function's own."""
    own = getattr(inspect.unwrap(function), "__globals__", {}) if namespace is None else namespace
    args, kwargs = copy.deepcopy((call.args, call.kwargs))
    if call.positional and _accepts(function, *args, *kwargs.values()):
        args, kwargs = (*args, *kwargs.values()), {}
    if function is None or not _accepts(function, *args, **kwargs):
        return Reply(failure=Failure("signature"))

    def run(*given: Any) -> Reply:
        try:
            with pinned_entropy(call.entropy), redirect_stdout(Sink()):
                return Reply(Value.copy_of(function(*given, **kwargs)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Reply(failure=describe(error, own))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if call.measures_memory:
            tracemalloc.start()
        reply = _watched(call, own, run, args) if call.trial else run(*args)
        if call.measures_memory:
            reply = replace(reply, peak_bytes=tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    pairs = zip((*call.args, *call.kwargs.values()), (*args, *kwargs.values()), strict=True)
    return replace(reply, changed_arguments=any(_has_changed(*pair) for pair in pairs))


def _watched(call: Call, namespace: dict[str, Any], run: Callable[..., Reply], args: Any) -> Reply:
    # Imported late: a student's notebook has these modules only if it offers practice.
    from autograder.leaks.recorder import Recorder
    from autograder.probes.state import Snapshot

    assert call.trial
    before, recorder = Snapshot(namespace), Recorder(call.trial, namespace)
    given = recorder.sources.admit(args)
    with recorder.recording():
        reply = run(*given)
    failure = None if recorder.has_stopped else reply.failure
    return Reply(reply.value, failure, keeps_state=before.restore(), record=recorder.finished())


def _has_changed(old: Any, new: Any) -> bool:
    if not isinstance(old, set | list | dict):
        return False
    try:
        return bool(old != new)
    except ValueError:  # it holds arrays
        return Value(old) != Value(new)


def _accepts(function: Any, /, *args: Any, **kwargs: Any) -> bool:
    try:
        signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    except ValueError:  # a built-in with no signature: only the call can tell
        pass
    return True


def _is_written_as(function: Callable[..., Any], source: str) -> bool:
    try:
        return ast.dump(ast.parse(inspect.getsource(function))) == ast.dump(ast.parse(source))
    except (OSError, SyntaxError):
        return False


def _keeps_stub(function: Callable[..., Any]) -> bool:
    try:
        before, stub, after = inspect.getsource(function).partition("return ...")
    except OSError:
        return False
    return bool(stub and (after.strip() or before.count("\n") > 1))
