import io
import pickle
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.model.failure import Failure, Place
from autograder.model.untrusted import MAX_BYTES, MAX_ITEMS, MAX_NODES
from autograder.sandbox.channel import HEADER, MAX_MESSAGE_BYTES, Broken, Channel
from autograder.sandbox.outline import Effect

places = st.none() | st.builds(Place, st.integers(0, 99), st.integers(1, 99))
failures = st.none() | st.builds(Failure, st.just("exception"), places, st.text(), st.text())
effects = st.builds(Effect, failures, st.lists(st.text()).map(tuple))


def answer_to(sent):
    return Channel(io.BytesIO(sent), io.BytesIO()).ask(Effect, "run")


def framed(payload):
    return HEADER.pack(len(payload), 0) + payload


def sent(effect, message=b""):
    Channel(io.BytesIO(), stream := io.BytesIO()).reply(effect, message)
    return stream.getvalue()


@given(effects, st.binary())
def test_a_reply_and_its_message_cross_unchanged(effect, message):
    assert answer_to(sent(effect, message)) == (effect, message)


@pytest.mark.parametrize(
    "payload", [b"", b"[" * 100_000, b'{"failure": {"kind": "x"}}', b"\xff", pickle.dumps(Effect())]
)
def test_what_is_no_reply_is_refused(payload):
    with pytest.raises(Broken):
        answer_to(framed(payload))


def test_a_flood_of_items_is_refused_at_the_first_wrong_one_or_unread():
    def refusal(item, count):
        with pytest.raises(Broken) as broken:
            answer_to(framed(b'{"changed": [%s]}' % b",".join([item] * count)))
        return broken.value.__cause__

    assert refusal(b"0", 1000).error_count() == 1
    assert str(refusal(b"{}", MAX_NODES)) == str(refusal(b"0", MAX_ITEMS + 2)) == "too large"


@pytest.mark.parametrize(("size", "message"), [(MAX_BYTES + 1, 0), (2, MAX_MESSAGE_BYTES + 1)])
def test_an_oversized_reply_is_refused(size, message):
    with pytest.raises(Broken):
        answer_to(HEADER.pack(size, message) + b"{}".ljust(size + message))


@given(effects, st.data())
def test_a_damaged_frame_gives_a_reply_or_is_refused(effect, data):
    frame = sent(effect)
    at = data.draw(st.integers(0, len(frame)))
    with suppress(Broken):
        reply, _ = answer_to(frame[:at] + data.draw(st.binary(max_size=3)) + frame[at + 2 :])
        assert isinstance(reply, Effect)
