"""The judge's end of the link to the worker, and what student code may do to a test's objects."""

import builtins
import io
import sys
from collections.abc import Callable, Sequence
from typing import Any

from autograder.boundary import ambient, operations, pickling
from autograder.boundary.link import Link
from autograder.boundary.packets import Malformed, Parts
from autograder.judge.files import Files
from autograder.judge.protocol import JudgeReply
from autograder.model.failure import Failure
from autograder.sandbox.channel import Channel

# Operations that change nothing, and reveal nothing of a test but the names that it uses.
HARMLESS = ("begin", "home", "look", "copy", "get", "define", "__repr__", "__str__", "__len__")
REASONS = ("comparison", "too_large", "subclass")  # the doubts that a worker may report
ON_OWN_OBJECTS = {*operations.FORWARDED, *operations.BINARY, "__repr__", "__str__", "__format__"}
ON_OWN_OBJECTS |= {"contains", "for_comparing", "deepcopy", "__copy__", "array"}
HEAP_TYPE = 1 << 9  # the type flag of a class defined in Python
FROM_WORKER = "_failure"  # the attribute that holds the `Failure` on a student's error
KEYBOARD = builtins.input


class WorkerStopped(BaseException):
    """The worker has stopped. It is no `Exception`, so that a test's `except` does not hide it."""


class JudgeLink(Link):
    def __init__(self, connection: WorkerConnection) -> None:
        super().__init__(step=-1)
        self._connection, self._is_first = connection, True
        self.failure: Failure | None = None  # of the latest request
        self.is_stopped = self._has_changes = False
        self.has_got_a_view = False  # a result was a view of an argument, but is a copy here
        self.names: dict[str, str | None] = {}  # the student's globals → `home`, once asked
        self._looked: dict[str, Any] = {}
        self._ambient = ambient.current()  # so that the worker's state is adopted first
        self._copied: dict[int, Any] = {}  # by id: library objects that were pickled to the worker
        self._changed_copies: list[int] = []

    def begin_case(self) -> None:
        self.doubts.clear()
        self._changed_copies.clear()
        self.has_got_a_view = False

    @property
    def keeps_changed_copy(self) -> bool:
        """Whether the test still holds an object whose copy student code has changed."""
        return any(sys.getrefcount(self._copied[key]) > 2 for key in self._changed_copies)

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        if operation not in HARMLESS:
            self._looked.clear()
        self._connection.files.hand_over([*args, *kwargs.values()])
        try:
            return super().ask(operation, *args, **kwargs)
        except Malformed:
            self.doubt("malformed")
            self.is_stopped, self.failure = True, None
            raise WorkerStopped from None
        except BaseException as error:
            vars(error).setdefault(
                FROM_WORKER, self.failure or Failure("exception", None, "Exception")
            )
            raise

    def home(self, name: str) -> str | None:
        """The module that a name comes from: "" if the student defined it, None if it is unset."""
        if name in self.names and self.names[name] is None:
            if type(home := self.ask("home", name)) is str:
                self.names[name] = home
            else:
                self.names.pop(name, None)
        return self.names.get(name)

    def look(self, name: str) -> Any:
        """A global's value. It is cached until student code runs again, unless it is watched."""
        if name in self._looked:
            return self._looked[name]
        if not self.is_watched(value := self.ask("look", name)):
            self._looked[name] = value
        return value

    def transport(self, operation: str, message: bytes) -> bytes:
        if not self.is_stopped:
            reveals_inputs = operation not in HARMLESS or self._has_changes
            turn = JudgeReply(reveals_inputs=reveals_inputs, is_first=self._is_first)
            self._is_first = self._has_changes = False
            self.failure, answer = self._connection.request(turn, message)
            if answer:
                return answer
        self.is_stopped = True
        raise WorkerStopped

    def changes(self, also: Sequence[Any], sent: Any = ()) -> list[bytes]:
        found = super().changes(also, sent)
        self._has_changes |= bool(found)
        return found

    def updates(self) -> dict[str, Any]:
        found = super().updates()
        self._has_changes |= bool(found)
        return found

    def apply_updates(self, updates: dict[str, Any]) -> None:
        super().apply_updates(updates)
        match updates:
            case {"printed": str(text)}:
                sys.stdout.write(text)
        match updates:
            case {"names": list(names)}:
                self.names = dict.fromkeys(name for name in names if type(name) is str)
        match updates:
            case {"doubts": [str(reason), *_]} if reason in REASONS:
                self.doubt(reason)
        self.has_got_a_view |= updates.get("view") is True
        match updates:
            case {"changed_copies": list(keys)}:
                self._changed_copies += (
                    key for key in keys if type(key) is int and key in self._copied
                )

    def take_apart(self, thing: Any) -> Parts:
        if self.objects.find(thing) or pickling.is_tests_own(thing) or self._is_withheld(thing):
            return super().take_apart(thing)
        try:
            content, left_out = pickling.pickled(thing)
        except Exception:
            return super().take_apart(thing)
        self._copied[id(thing)] = thing
        return "pickle", 0, (id(thing), content, *left_out)

    def _is_withheld(self, thing: Any) -> bool:
        """Whether it must not be pickled: an exception, or from a module the worker cannot read."""
        module = getattr(thing, "__module__", None) or ""
        return isinstance(thing, BaseException) or self._connection.files.is_withheld_module(module)

    def operation(self, name: str, args: Sequence[Any]) -> Callable[..., Any]:
        """What student code may do to a test's object. Nothing may reach the test's globals."""
        if name == "input":
            return lambda prompt: None if builtins.input is KEYBOARD else input(str(prompt))
        own = [arg for arg in args[:2] if self.objects.is_ours(self.objects.find(arg))]
        is_first = bool(own) and own[0] is args[0]
        if name in ON_OWN_OBJECTS and (is_first or (own and name in operations.BINARY)):
            return operations.OPERATIONS[name]
        if name in ("get", "__setattr__") and is_first and type(args[1]) is str:
            if args[1] in ("__name__", "__qualname__", "__doc__") or _is_open_to_students(
                *args[:2]
            ):
                return operations.OPERATIONS[name]
            if args[1].startswith("_"):
                raise AttributeError(args[1])
        self.doubt("own_object")
        raise AttributeError("student code may not do this to an object of the test's")


def _is_open_to_students(thing: Any, attribute: str) -> bool:
    is_written = bool(type(thing).__flags__ & HEAP_TYPE) and not pickling.is_importable(type(thing))
    return not attribute.startswith("_") and (is_written or isinstance(thing, io.IOBase))


class WorkerConnection:
    """The judge's connection to the worker, through the grader. It survives a worker's restart."""

    def __init__(self, channel: Channel, files: Files) -> None:
        self._channel, self.files = channel, files
        self._link: JudgeLink | None = None
        self._told: dict[str, Any] = {}

    def request(self, turn: JudgeReply, message: bytes = b"") -> tuple[Any, bytes]:
        self._channel.reply(turn, message)
        _, (told,), answer = self._channel.next_request()
        return told, answer

    def about(self, name: str) -> tuple[Any, ...]:
        """The failure that left a name unset, if any, and whether the name is still a stub."""
        if name not in self._told:
            self._told[name] = self.request(JudgeReply(about=name))[0]
        return tuple(self._told[name])

    def forget(self) -> None:
        """Drop what is known of the student's objects, because more of the program has run."""
        self._link, self._told = None, {}

    @property
    def link(self) -> JudgeLink:
        """The latest link, even if its worker has stopped."""
        assert self._link
        return self._link

    def attempt[Outcome](self, action: Callable[[JudgeLink], Outcome]) -> Outcome:
        """Run the action, and once more after an unexplained crash: the host may have caused it."""
        try:
            return action(self._connected())
        except WorkerStopped:
            if not (self.link.failure and self.link.failure.kind == "crash"):
                raise
        return action(self._connected())

    def _connected(self) -> JudgeLink:
        if not self._link or self._link.is_stopped:
            self._link = JudgeLink(self)
            tables = self._link.ask("begin")
            ambient.adopt({"tables": tables})
            self.files.enter()
        return self._link
