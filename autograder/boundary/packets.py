"""Encodes one value as a JSON tree of `[tag, number, *parts]`, then the raw bytes of its arrays.

A mutable object gets a number, by which both sides recognise it when it is sent again.
"""

import builtins
import json
import struct
from collections.abc import Callable, Sequence
from time import thread_time
from types import NoneType
from typing import Any

from autograder.boundary.arrays import ARRAY_KINDS, TooLarge
from autograder.boundary.frames import FRAME_KINDS
from autograder.boundary.kinds import PYTHON_KINDS, require

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
# Decoded nodes and items take far more memory and time than their bytes, so they are limited too.
MAX_NODES, MAX_ITEMS = 500_000, 4_000_000
MAX_SECONDS = 5  # CPU time to encode one value; decoding may take twice that
LENGTH = struct.Struct("!I")

ATOMS = {NoneType, bool, int, float, str}
KINDS = {kind.tag: kind for kind in (*PYTHON_KINDS, *ARRAY_KINDS, *FRAME_KINDS)}
DATA_TYPES = {
    of: kind
    for kind in KINDS.values()
    for of in (kind.of if isinstance(kind.of, tuple) else [kind.of])
}
# By id, as a class handle equals the real class.
KIND_OF = {id(of): kind for of, kind in DATA_TYPES.items()}
ERRORS = [
    c for c in vars(builtins).values() if isinstance(c, type) and issubclass(c, BaseException)
]
# The classes that are sent by name, and arrive as the real class.
CLASSES = {
    f"{c.__module__}.{c.__qualname__}": c for c in (*ATOMS, *DATA_TYPES, *ERRORS, bytes, object)
}
CLASS_NAMES = {id(kind): name for name, kind in CLASSES.items()}


class Malformed(Exception):
    """The other side sent something that cannot be decoded."""


class ObjectRegistry:
    """The objects that both sides know by number. One side counts up, and the other down."""

    def __init__(self, step: int) -> None:
        self._step = self._next = step
        self._numbers: dict[int, int] = {}
        self.by_number: dict[int, Any] = {}
        self.described: set[int] = set()  # the handles that the other side already has

    def find(self, thing: Any) -> int:
        return self._numbers.get(id(thing), 0)

    def is_ours(self, number: int) -> bool:
        return number * self._step > 0

    def number(self, thing: Any) -> int:
        if not self.find(thing):
            self._enter(self._next, thing)
            self._next += self._step
        return self.find(thing)

    def adopt(self, number: int, thing: Any) -> None:
        require(not self.is_ours(number))
        self._enter(number, thing)

    def _enter(self, number: int, thing: Any) -> None:
        self._numbers[id(thing)], self.by_number[number] = number, thing


Parts = tuple[str, int, Sequence[Any]]  # a tag, a number, and the objects that make up a value
TakeApart = Callable[[Any], Parts]  # for an object that is not data


def is_mutable(thing: Any) -> bool:
    kind = KIND_OF.get(id(type(thing)))
    return bool(kind and kind.assign)


def _is_within_limits(tree: bytes, size: int) -> bool:
    nodes = tree.count(b"[") + tree.count(b"{")
    return size <= MAX_BYTES and nodes <= MAX_NODES and tree.count(b",") <= MAX_ITEMS


class _Encoder:
    def __init__(self, objects: ObjectRegistry, other: TakeApart) -> None:
        self._objects, self._other = objects, other
        self._written: set[int] = set()
        self._items = self._size = 0
        self._deadline = thread_time() + MAX_SECONDS
        self.buffers: list[bytes] = []
        self.handles: list[int] = []

    def node(self, thing: Any, depth: int, is_shared: bool) -> Any:
        of = type(thing)
        if of in ATOMS and (of is not int or thing.bit_length() < 10_000):
            return thing
        if of is bytes:
            self.buffers.append(thing)
            self._size += len(thing)
            return ["bytes", 0, len(thing)]
        if id(thing) in CLASS_NAMES:
            return ["type", 0, CLASS_NAMES[id(thing)]]
        number = self._objects.find(thing)
        if is_shared and (number in self._written or number in self._objects.described):
            return ["known", number]
        tag, number, parts = self._data(thing, is_shared) or self._other(thing)
        self._items += 1 + len(parts)
        sizes = (depth, MAX_DEPTH), (self._items, MAX_ITEMS), (self._size, MAX_BYTES)
        if thread_time() > self._deadline or any(size > most for size, most in sizes):
            raise TooLarge
        if len(parts) < 10 or not ATOMS.issuperset(map(type, parts)):
            is_shared &= tag not in KINDS or KINDS[tag].expects is None
            parts = [self.node(part, depth + 1, is_shared) for part in parts]
        if number:
            self._written.add(number)
            if tag in ("class", "object"):
                self.handles.append(number)
        return [tag, number, *parts]

    def _data(self, thing: Any, is_shared: bool) -> Parts | None:
        if not (kind := KIND_OF.get(id(type(thing)))):
            return None
        if kind.expects is None and hasattr(thing, "__len__") and len(thing) > MAX_ITEMS:
            raise TooLarge
        try:
            parts = kind.parts(thing)
        except TypeError, ValueError:  # an unusual dtype or time zone
            return None
        if not kind.fits(parts) or (
            kind.expects and any(map(_is_foreign, parts, kind.expects, strict=True))
        ):
            return None
        return kind.tag, self._objects.number(thing) if kind.assign and is_shared else 0, parts


def _is_foreign(part: Any, expected: Any) -> bool:
    return expected is not object and id(type(part)) not in CLASS_NAMES


def encode(
    value: Any, objects: ObjectRegistry, other: TakeApart, *, is_shared: bool = True
) -> bytes:
    """Encode a value. Unless `is_shared`, it is a plain copy that is not kept in sync."""
    encoder = _Encoder(objects, other)
    root = encoder.node(value, 0, is_shared)
    try:
        tree = json.dumps(root, separators=(",", ":"), check_circular=False).encode()
    except (MemoryError, ValueError) as error:  # ValueError: an int with too many digits
        raise TooLarge from error
    if not _is_within_limits(tree, LENGTH.size + len(tree) + sum(map(len, encoder.buffers))):
        raise TooLarge
    objects.described.update(encoder.handles if is_shared else ())
    return b"".join([LENGTH.pack(len(tree)), tree, *encoder.buffers])


class _Decoder:
    def __init__(
        self, buffers: memoryview, objects: ObjectRegistry, other: Callable[..., Any]
    ) -> None:
        self._buffers, self._objects, self._other = buffers, objects, other
        self._deadline = thread_time() + 2 * MAX_SECONDS

    def value(self, node: Any, depth: int, is_shared: bool) -> Any:
        if type(node) in ATOMS:
            return node
        tag, number, *parts = node
        require(type(number) is int and depth <= MAX_DEPTH + 1 and thread_time() <= self._deadline)
        if tag == "bytes":
            require(0 <= parts[0] <= len(self._buffers))
            content, self._buffers = self._buffers[: parts[0]], self._buffers[parts[0] :]
            return bytes(content)
        if tag == "type":
            return CLASSES[parts[0]]
        if tag == "known":  # builders get no shared data, or a few bytes could cause huge copies
            require(is_shared or not is_mutable(self._objects.by_number[number]))
            return self._objects.by_number[number]
        kind = KINDS.get(tag)
        if not ATOMS.issuperset(map(type, parts)):
            inner = is_shared and not (kind and kind.expects is not None)
            parts = [self.value(part, depth + 1, inner) for part in parts]
        if not kind:
            return self._other(tag, number, *parts)
        require(kind.fits(parts) and (not number or (kind.assign and is_shared)))
        made = kind.build(*parts)
        if kind.assign and number in self._objects.by_number:
            known = self._objects.by_number[number]
            require(type(known) is type(made))
            kind.assign(known, made)
            return known
        if number:
            self._objects.adopt(number, made)
        return made


def decode(packet: bytes, objects: ObjectRegistry, other: Callable[..., Any]) -> Any:
    """Decode a value. An object whose number is already known is updated in place."""
    try:
        end = LENGTH.size + LENGTH.unpack_from(packet)[0]
        tree = packet[LENGTH.size : end]
        require(_is_within_limits(tree, len(packet)))
        return _Decoder(memoryview(packet)[end:], objects, other).value(json.loads(tree), 0, True)
    except Exception as error:
        raise Malformed(type(error).__name__) from error


def reference(number: int) -> bytes:
    """A packet that refers to data of which the other side has an up-to-date copy."""
    return LENGTH.pack(len(tree := b'["known",%d]' % number)) + tree


def is_reference(packet: bytes) -> bool:
    return packet.startswith(b'["known"', LENGTH.size)


def joined(packets: Sequence[bytes]) -> bytes:
    return b"".join(piece for packet in packets for piece in (LENGTH.pack(len(packet)), packet))


def split(message: bytes, most: int) -> list[bytes]:
    packets, at = list[bytes](), 0
    while at < len(message):
        if len(packets) == most or len(message) < at + LENGTH.size:
            raise Malformed("too many packets")
        start = at + LENGTH.size
        at = start + LENGTH.unpack_from(message, at)[0]
        packets.append(message[start:at])
    return packets
