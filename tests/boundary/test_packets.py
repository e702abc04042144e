"""Data arrives as what it was, and nothing that is sent can do more than be refused."""

import datetime as dt
import json
import re
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from autograder.boundary import packets
from autograder.boundary.arrays import TooLarge
from autograder.boundary.packets import LENGTH, Malformed, ObjectRegistry

DAYS = pd.date_range("2027-03-27", periods=3, tz="Europe/Budapest")
TABLE = pd.DataFrame(
    {
        "number": [1, 2, 3], "text": ["a", None, "ő"], "mixed": [1, "a", [2]], "when": DAYS,
        "naive": DAYS.tz_localize(None), "span": DAYS - DAYS[0], "month": pd.period_range("2027-01", periods=3, freq="M"),
        "count": pd.array([1, None, 3], "Int64"), "flag": pd.array([True, None, False]),
        "word": pd.array(["a", None, "b"], "string"), "bin": pd.cut([1, 5, 9], 2),
        "kind": pd.Categorical(["b", "a", None], ["b", "a"], ordered=True),
        "rare": pd.arrays.SparseArray([0, 0, 1.5]), "object": pd.Series(["a", "b", "c"], dtype=object),
    }
)  # fmt: skip
SAMPLES = [
    -(7**5000) % 10**4000, 1j, Fraction(1, 3), Decimal("1.10"), b"\0", bytearray(b"a"), "\ud800", ...,
    range(1, 9, 2), slice(1, None), frozenset([1]), Counter("aab"), OrderedDict(b=1, a=2), deque([1], 3),
    defaultdict(list, a=[1]), {"a": 1}.keys(), {"a": 1}.items(), re.compile("a+", re.I), Path("a/b"),
    dt.date(2027, 1, 4), dt.time(1, 2), dt.timedelta(1, 2, 3), dt.datetime(2027, 1, 4, tzinfo=dt.UTC),
    dt.datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Budapest")), [int, np.ndarray, KeyError],
    np.float32(1.5), np.True_, np.str_("a"), np.uint8(3), np.datetime64("2027-01"), np.dtype("int16"),
    np.array([None, [1], "a"], object), np.array([(1, "a")], [("n", int), ("t", "U2")]), np.empty((0, 3)),
    np.ma.array([1, 2], mask=[0, 1]), sparse.eye(3, format="csc"), sparse.coo_array(np.eye(2)),
    pd.NA, pd.NaT, DAYS, DAYS[1], pd.Timedelta("1h"), pd.Period("2027Q1"), pd.Interval(0, 1.5),
    TABLE, TABLE.dtypes, TABLE.iloc[0], TABLE.iloc[:0], TABLE.T, TABLE[["number", "number"]], pd.DataFrame(),
    TABLE.set_index(["text", "kind"]), TABLE.groupby("bin", observed=False).number.agg(["min", "max"]),
    *(TABLE[name] for name in TABLE), *(pd.Index(TABLE[name]) for name in TABLE), TABLE.word.unique(),
]  # fmt: skip

atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
things = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(st.text() | st.integers(), inner)
    ),
)


def refuse(*what):
    raise AssertionError(f"not data: {what}")


def encoded(thing):
    return packets.encode(thing, ObjectRegistry(1), refuse)


def decoded(packet):
    return packets.decode(packet, ObjectRegistry(-1), refuse)


def forged(tree, raw=b""):
    text = json.dumps(tree).encode()
    return LENGTH.pack(len(text)) + text + raw


@pytest.mark.parametrize("thing", SAMPLES, ids=lambda thing: type(thing).__name__)
def test_it_arrives_as_its_real_type(thing):
    copy = decoded(encoded(thing))
    assert type(copy) is type(thing) and repr(copy) == repr(thing)
    if isinstance(thing, pd.DataFrame | pd.Series | pd.Index):
        kind = next(name for name in ("frame", "series", "index") if name in thing._typ)
        getattr(pd.testing, f"assert_{kind}_equal")(copy, thing)


@given(things)
def test_any_plain_value_arrives_unchanged(thing):
    assert repr(decoded(encoded(thing))) == repr(thing)


@given(
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
    st.booleans(),
)
def test_any_array_arrives_unchanged(array, is_transposed):
    array = array.T if is_transposed else array
    copy = decoded(encoded(array))
    assert (copy.dtype, copy.shape, copy.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert copy.flags.writeable and copy.flags.f_contiguous == array.flags.f_contiguous


def test_what_is_shared_stays_shared():
    row = [1]
    first, second = decoded(encoded([row, row]))
    assert first is second


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros(2**23 + 1), lambda: "x" * packets.MAX_BYTES, lambda: [0] * (packets.MAX_ITEMS + 1),
        lambda: [(n,) for n in range(packets.MAX_NODES + 1)], lambda: json.loads("[" * 200 + "]" * 200),
        lambda: [10**5000] * 20,
    ],
)  # fmt: skip
def test_past_a_limit_it_is_refused_and_never_cut(make):
    with pytest.raises(TooLarge):
        encoded(make())


def array(dtype, shape, size):
    return ["array", 0, dtype, ["tuple", 0, *shape], "C", ["bytes", 0, size]]


ENDLESS = ["rangeindex", 0, 0, 10**12, 1, None]
HOSTILE = {
    "pointers": forged(array("|O", [1], 8), b"A" * 8),
    "more cells than bytes": forged(array("<f8", [10**10], 8), bytes(8)),
    "cells of no size": forged(array("|V0", [10**12], 0)),
    "the same bytes twice": forged(["list", 0, array("|u1", [8], 8), array("|u1", [8], 8)], bytes(8)),
    "a broadcast": forged(["series", 0, array("<f8", [1], 8), ENDLESS, None], bytes(8)),
    "an endless table": forged(["frame", 0, ["list", 0], ENDLESS, ENDLESS, ["dict", 0]]),
    "endless categories": forged(["categories", 0, ENDLESS, False]),
    "an index out of bounds": forged(
        ["sparse", 0, "csr_matrix", 1, 1, array("<f8", [1], 8), array("<i4", [1], 4), array("<i4", [2], 8)],
        bytes(8) + np.array([10**6, 0, 1], "<i4").tobytes(),
    ),
    "equal hashes": forged(["set", 0, *(n * (2**61 - 1) for n in range(50_000))]),
    "a shared part": forged(["list", 0, ["list", 1], ["array", 0, "|O", ["tuple", 0, 0], "C", ["known", 1]]]),
    "the judge's number": forged(["list", -1]),
    "a function": forged(["type", 0, "builtins.eval"]),
    "a path for a zone": forged(["zone", 0, "../../../etc/passwd"]),
    "an exponent": forged(["fraction", 0, "1e999999999", 1]),
    "nesting": LENGTH.pack(200_000) + b"[" * 200_000,
    "a flood": forged(["list", 0, *[["list", 0]] * packets.MAX_NODES]),
}  # fmt: skip


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_packet_is_refused(name):
    with pytest.raises(Malformed):
        decoded(HOSTILE[name])


def test_a_value_that_takes_too_long_is_refused(monkeypatch):
    packet, clock = encoded([(n,) for n in range(30)]), iter(range(10**6))
    monkeypatch.setattr(packets, "thread_time", lambda: next(clock))
    with pytest.raises(Malformed):
        decoded(packet)
    with pytest.raises(TooLarge):
        encoded([(n,) for n in range(30)])


@settings(max_examples=400)
@given(st.sampled_from([encoded(thing) for thing in SAMPLES]), st.data())
def test_a_damaged_packet_gives_a_value_or_is_refused(packet, data):
    end = LENGTH.size + LENGTH.unpack_from(packet)[0]
    nodes = [tree := [json.loads(packet[LENGTH.size : end])]]
    for node in nodes:
        nodes += (part for part in node if isinstance(part, list))
    node = data.draw(st.sampled_from(nodes))
    other = st.sampled_from([part for one in nodes[1:] for part in one] or [0])
    node[data.draw(st.integers(0, len(node) - 1))] = json.loads(
        json.dumps(data.draw(other | st.integers() | st.sampled_from(list(packets.KINDS))))
    )
    with suppress(Malformed):
        value = decoded(forged(tree[0], packet[end:]))
        assert id(type(value)) in packets.CLASS_NAMES or isinstance(value, type | np.dtype)
