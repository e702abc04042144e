"""One end of the connection between a test and student code.

A message is a header and then a packet for each value. Either side may get a request while it waits
for an answer, as when student code calls a function that the test gave it. Mutable data that was
sent recently is watched: a change to it on one side is repeated on the other.
"""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from autograder.boundary import ambient, packets
from autograder.boundary.arrays import TooLarge
from autograder.boundary.codec import ObjectCodec
from autograder.boundary.packets import Malformed, ObjectRegistry, Parts

MAX_PACKETS = 1000
MAX_WATCHED = 12  # the most recent objects, besides the current call's arguments
MAX_WATCHED_BYTES = 2**16
MAX_WATCHED_LIST_BYTES = 2**20  # tests often change a list or dict in place, and seldom a table
RETURNED, RAISED = "returned", "raised"
READING = ("look", "get")  # operations that change nothing
LASTING = (*READING, "__getitem__", "__call__")  # their results may be shared state, so are watched
# These operations send plain copies and synchronise nothing: probes need no shared state.
COPYING = ("copy", "define", "probe", "home")


def _is_plain(data: Any) -> bool:
    return type(data).__module__ in ("builtins", "collections")


class Link:
    """A subclass defines how messages travel, and which operations the other side may request."""

    def __init__(self, step: int) -> None:
        self.objects = ObjectRegistry(step)
        self.codec = ObjectCodec(self.objects, self)
        self.is_decoding = False
        self.doubts: list[str] = []  # why the process boundary may have changed the outcome
        self._versions: dict[int, tuple[int, int]] = {}  # by id: size and CRC when last sent
        self._watched: dict[int, Any] = {}
        self._oversized: set[int] = set()
        self._ambient: dict[str, Any] = {}

    def transport(self, operation: str, message: bytes) -> bytes:
        raise NotImplementedError

    def operation(self, name: str, args: Sequence[Any]) -> Callable[..., Any]:
        raise NotImplementedError

    def take_apart(self, thing: Any) -> Parts:
        return self.codec.take_apart(thing)

    def build(self, tag: str, number: int, *parts: Any) -> Any:
        return self.codec.build(tag, number, *parts)

    def updates(self) -> dict[str, Any]:
        """The state that has changed here, to send in the next message's header."""
        before, self._ambient = self._ambient, ambient.current()
        changed = {key: now for key, now in self._ambient.items() if now != before.get(key)}
        return {"ambient": changed} if changed else {}

    def apply_updates(self, updates: dict[str, Any]) -> None:
        if changed := updates.get("ambient"):
            ambient.adopt(changed)
            self._ambient = ambient.current()

    def doubt(self, reason: str) -> None:
        self.doubts.append(reason)

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        if self.is_decoding:
            raise Malformed("a handle where data belongs")
        values = [*args, *kwargs.values()]
        if operation in COPYING:
            return self._await(operation, self._copies(operation, values))
        return self._await(operation, self._pack(operation, values, tuple(kwargs), is_lasting=True))

    def share_changes(self) -> None:
        """Send the changes made since the last message, and stop watching the shared data."""
        changed, updates = self.changes(()), self.updates()
        if changed or updates:
            header = self._encode(("nothing", 0, (), updates), is_shared=False)
            self._await("nothing", packets.joined([header, *changed]))
        self._watched.clear()

    def _await(self, asked: str, message: bytes) -> Any:
        while True:
            operation, values, names = self._unpack(self.transport(asked, message), asked)
            if operation == RETURNED and len(values) == 1:
                return values[0]
            if operation == RAISED and values and issubclass(type(values[0]), BaseException):
                raise values[0]
            message = self._perform(operation, values, names)

    def answer(self, message: bytes) -> bytes:
        return self._perform(*self._unpack(message, ""))

    def raised(self, error: BaseException) -> None:
        """A hook, called when an operation raises an error that will be sent to the other side."""

    def _perform(self, name: str, values: list[Any], names: tuple[str, ...]) -> bytes:
        split = len(values) - len(names)
        args, kwargs = values[:split], dict(zip(names, values[split:], strict=True))
        try:
            result = self.operation(name, args)(*args, **kwargs)
        except BaseException as error:
            self.raised(error)
            return self._pack(RAISED, [error], also=values)
        if name in COPYING:
            return self._copies(RETURNED, [result])
        if name in READING:
            return self._pack(RETURNED, [result], also=None, is_lasting=True)
        return self._pack(RETURNED, [result], also=values, is_lasting=name in LASTING)

    def _copies(self, operation: str, values: Sequence[Any]) -> bytes:
        header = operation, len(values), (), dict[str, Any]()
        return packets.joined([self._encode(one, is_shared=False) for one in (header, *values)])

    def _pack(
        self,
        operation: str,
        values: Sequence[Any],
        names: tuple[str, ...] = (),
        also: Sequence[Any] | None = (),
        *,
        is_lasting: bool = False,
    ) -> bytes:
        """Build a message: the values, then the changed data among `also` and the watched."""
        body = [self._packet(value, is_lasting) for value in values]
        sent = set(map(id, values))
        changed = [] if also is None else self.changes(also, sent)
        header = self._encode((operation, len(values), names, self.updates()), is_shared=False)
        return packets.joined([header, *body, *changed])

    def _packet(self, value: Any, is_lasting: bool) -> bytes:
        packet = self._encode(value)
        if packets.is_mutable(value):
            is_new = self._note(value, packet)
            if is_lasting:
                self._watch(value)
            if not is_new:
                return packets.reference(self.objects.find(value))
        return packet

    def changes(self, also: Sequence[Any], sent: Any = ()) -> list[bytes]:
        shared = {id(t): t for t in (*also, *self._watched.values()) if packets.is_mutable(t)}
        fresh = ((thing, self._encode(thing)) for key, thing in shared.items() if key not in sent)
        return [packet for thing, packet in fresh if self._note(thing, packet)]

    def _encode(self, value: Any, *, is_shared: bool = True) -> bytes:
        """Encode a value. One that is too large is sent as a handle."""
        if id(value) not in self._oversized:
            with suppress(TooLarge):
                return packets.encode(value, self.objects, self.take_apart, is_shared=is_shared)
            if id(value) in self._versions:
                # It has outgrown the limit, so the other side's copy is stale.
                self.doubt("too_large")
            self._oversized.add(id(value))

        def other(thing: Any) -> Parts:
            return self.codec.as_handle(value) if thing is self else self.take_apart(thing)

        return packets.encode(self, self.objects, other)

    def _note(self, thing: Any, packet: bytes) -> bool:
        """Record the version of shared data, and return whether it differs from the last one."""
        version = len(packet), zlib.crc32(packet)
        before, self._versions[id(thing)] = self._versions.get(id(thing)), version
        return version != before

    def is_watched(self, thing: Any) -> bool:
        return id(thing) in self._watched

    def _watch(self, thing: Any) -> None:
        self._watched.pop(id(thing), None)
        size, held = self._versions[id(thing)][0], self._watched.values()
        room = MAX_WATCHED_LIST_BYTES - sum(self._versions[id(other)][0] for other in held)
        if size <= MAX_WATCHED_BYTES or (_is_plain(thing) and size <= room):
            self._watched[id(thing)] = thing
        if len(self._watched) > MAX_WATCHED:
            del self._watched[next(iter(self._watched))]

    def _unpack(self, message: bytes, asked: str) -> tuple[str, list[Any], tuple[str, ...]]:
        self.is_decoding = True
        try:
            received = packets.split(message, MAX_PACKETS)
            decoded = [packets.decode(packet, self.objects, self.build) for packet in received]
            match decoded:
                case [(str(operation), int(count), tuple(names), dict(updates)), *values] if (
                    len(names) <= count <= len(values)
                ):
                    self.apply_updates(updates)
                case _:
                    raise Malformed("no header")
        finally:
            self.is_decoding = False
        if asked in COPYING:
            return operation, values[:count], names
        is_lasting = operation not in (RETURNED, RAISED) or asked in LASTING
        for value, packet in zip(values, received[1:], strict=True):
            if not packets.is_mutable(value):
                continue
            if not packets.is_reference(packet) or id(value) not in self._versions:
                is_small = len(packet) <= MAX_WATCHED_BYTES or _is_plain(value)
                packet = self._encode(value) if is_small else packet
                self._note(value, packet)
            if is_lasting:
                self._watch(value)
        return operation, values[:count], names
