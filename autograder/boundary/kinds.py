"""The Python types that are sent by value: how each is taken apart and rebuilt.

The parts come from student code, so every builder validates them.
"""

import dataclasses
import datetime
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from pathlib import Path, PurePath, PurePosixPath
from types import NoneType
from typing import Any
from zoneinfo import ZoneInfo

MAX_EQUAL_HASHES = 1000  # in one set or dict: more would take quadratic time to insert
MAX_PATTERN = 10_000
MAX_FRACTION_BITS = 20_000
FIELD_KINDS = {name: x for name, x in vars(dataclasses).items() if name == getattr(x, "name", 0)}
ZONE = (datetime.timezone, ZoneInfo, NoneType)


@dataclass(frozen=True)
class Kind:
    tag: str
    of: type | tuple[type, ...]
    parts: Callable[[Any], Sequence[Any]]
    build: Callable[..., Any]
    # The type of each part. None for a container, which takes any number of any objects.
    expects: tuple[type | tuple[type, ...], ...] | None = None
    assign: Callable[[Any, Any], object] | None = None  # updates a mutable object in place

    def fits(self, parts: Sequence[Any]) -> bool:
        if self.expects is None:
            return True
        kinds = map(type, parts)  # not `isinstance`, which a handle's `__class__` can fool
        return len(parts) == len(self.expects) and all(
            map(issubclass, kinds, self.expects, strict=True)
        )


def require(condition: object) -> None:
    if not condition:
        raise ValueError("not a value of its kind")


def _keys(keys: Sequence[Any]) -> Sequence[Any]:
    if len(keys) > MAX_EQUAL_HASHES:
        require(len(keys) - len(set(map(hash, keys))) <= MAX_EQUAL_HASHES)
    return keys


def _flat(mapping: Any) -> list[Any]:
    return [*mapping, *mapping.values()]


def _dict(*flat: Any) -> dict[Any, Any]:
    half = len(flat) // 2
    return dict(zip(_keys(flat[:half]), flat[half:], strict=True))


def _refill(old: Any, new: Iterable[Any]) -> None:
    old.clear()
    (old.extend if hasattr(old, "extend") else old.update)(new)


def _pattern(text: str | bytes, flags: int) -> re.Pattern[Any]:
    require(len(text) <= MAX_PATTERN)
    return re.compile(text, flags & ~re.DEBUG)


def _fraction(numerator: int, denominator: int) -> Fraction:
    require(max(numerator.bit_length(), denominator.bit_length()) <= MAX_FRACTION_BITS)
    return Fraction(numerator, denominator)


def constant(tag: str, value: object) -> Kind:
    return Kind(tag, type(value), lambda _: (), lambda: value, ())


def _as_text(tag: str, kind: type) -> Kind:
    return Kind(tag, kind, lambda value: [str(value)], kind, (str,))


def _moment(value: Any) -> tuple[Any, ...]:
    return value.replace(tzinfo=None).isoformat(), value.tzinfo, value.fold


def _timed(tag: str, kind: Any) -> Kind:
    def build(text: str, zone: datetime.tzinfo | None, fold: int) -> Any:
        return kind.fromisoformat(text).replace(tzinfo=zone, fold=fold)

    return Kind(tag, kind, _moment, build, (str, ZONE, int))


_bounds = attrgetter("start", "stop", "step")

PYTHON_KINDS = (
    Kind("list", list, list, lambda *items: list(items), assign=_refill),
    Kind("tuple", tuple, list, lambda *items: items),
    Kind("set", set, list, lambda *items: set(_keys(items)), assign=_refill),
    Kind("frozenset", frozenset, list, lambda *items: frozenset(_keys(items))),
    Kind("dict", dict, _flat, _dict, assign=_refill),
    Kind("counter", Counter, _flat, lambda *flat: Counter(_dict(*flat)), assign=_refill),
    Kind("ordered", OrderedDict, _flat, lambda *flat: OrderedDict(_dict(*flat)), assign=_refill),
    Kind(
        "defaultdict",
        defaultdict,
        lambda mapping: [mapping.default_factory, *_flat(mapping)],
        lambda factory, *flat: defaultdict(factory, _dict(*flat)),
        assign=_refill,
    ),
    Kind(
        "deque", deque, lambda d: [d.maxlen, *d], lambda n, *items: deque(items, n), None, _refill
    ),
    Kind("keys", type({}.keys()), list, lambda *keys: dict.fromkeys(_keys(keys)).keys()),
    Kind("values", type({}.values()), list, lambda *values: dict(enumerate(values)).values()),
    Kind("items", type({}.items()), lambda pairs: _flat(dict(pairs)), lambda *f: _dict(*f).items()),
    Kind("slice", slice, _bounds, slice),
    Kind("range", range, _bounds, range, (int, int, int)),
    Kind("int", int, lambda number: [hex(number)], lambda text: int(text, 16), (str,)),
    Kind("complex", complex, attrgetter("real", "imag"), complex, (float, float)),
    Kind("fraction", Fraction, Fraction.as_integer_ratio, _fraction, (int, int)),
    _as_text("decimal", Decimal),
    Kind("bytearray", bytearray, lambda data: [bytes(data)], bytearray, (bytes,), _refill),
    Kind("pattern", re.Pattern, attrgetter("pattern", "flags"), _pattern, ((str, bytes), int)),
    _as_text("path", type(Path())),
    _as_text("purepath", type(PurePath())),
    _as_text("posixpath", PurePosixPath),
    Kind("date", datetime.date, attrgetter("year", "month", "day"), datetime.date, (int,) * 3),
    _timed("time", datetime.time),
    _timed("datetime", datetime.datetime),
    Kind(
        "timedelta",
        datetime.timedelta,
        attrgetter("days", "seconds", "microseconds"),
        datetime.timedelta,
        (int, int, int),
    ),
    Kind(
        "offset",
        datetime.timezone,
        lambda zone: [zone.utcoffset(None)],
        datetime.timezone,
        (datetime.timedelta,),
    ),
    Kind("zone", ZoneInfo, lambda zone: [zone.key], ZoneInfo, (str,)),
    # `dataclasses.asdict` needs these markers to find a handle's fields.
    Kind("field", type(FIELD_KINDS["_FIELD"]), lambda k: [k.name], FIELD_KINDS.__getitem__, (str,)),
    constant("missing", dataclasses.MISSING),
    constant("ellipsis", ...),
    constant("notimplemented", NotImplemented),
)
