import io
import pickle
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.probes.plain import plain
from autograder.probes.records import Reply, ValueKind
from autograder.sandbox.channel import (
    HEADER,
    MAX_REPLY_BYTES,
    MAX_REPLY_ITEMS,
    MAX_REPLY_NODES,
    Broken,
    Channel,
)

atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
things = st.recursive(atoms, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


def answer_to(sent):
    return Channel(io.BytesIO(sent), io.BytesIO()).ask(Reply, "call")


@given(things)
def test_any_value_crosses_unchanged(thing):
    sent = io.BytesIO()
    Channel(io.BytesIO(), sent).reply(Reply(plain(thing)))
    assert answer_to(sent.getvalue()) == Reply(plain(thing))


@pytest.mark.parametrize(
    "payload", [b"", b"[" * 100_000, b'{"value": {"kind": "x"}}', b"\xff", pickle.dumps(Reply())]
)
def test_what_is_no_reply_is_refused(payload):
    with pytest.raises(Broken):
        answer_to(HEADER.pack(len(payload)) + payload)


def test_the_largest_value_crosses():
    sent, reply = io.BytesIO(), Reply(plain([range(10**6)] * 10**6))
    Channel(io.BytesIO(), sent).reply(reply)
    assert answer_to(sent.getvalue()) == reply


def test_a_flood_of_items_is_refused_at_the_first_wrong_one_or_unread():
    def refusal(item, count):
        payload = b'{"events": [%s]}' % b",".join([item] * count)
        with pytest.raises(Broken) as broken:
            answer_to(HEADER.pack(len(payload)) + payload)
        return broken.value.__cause__

    assert refusal(b"0", 1000).error_count() == 1
    assert refusal(b"{}", MAX_REPLY_NODES) is refusal(b"0", MAX_REPLY_ITEMS + 2) is None


def test_an_oversized_reply_is_refused():
    payload = b"{}".ljust(MAX_REPLY_BYTES + 1)
    with pytest.raises(Broken):
        answer_to(HEADER.pack(len(payload)) + payload)


@given(things, st.data())
def test_a_damaged_frame_gives_a_reply_or_is_refused(thing, data):
    sent = io.BytesIO()
    Channel(io.BytesIO(), sent).reply(Reply(plain(thing)))
    frame, at = sent.getvalue(), data.draw(st.integers(0, sent.tell()))
    with suppress(Broken):
        reply = answer_to(frame[:at] + data.draw(st.binary(max_size=3)) + frame[at + 2 :])
        assert reply.value.kind in get_args(ValueKind)
