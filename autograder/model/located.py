"""Reads the location of a mistake from a finding's message."""

from autograder.model.failure import Place
from autograder.model.message import Message


def is_choice(message: Message) -> bool:
    return "letter" in message.params


def marked_by(message: Message) -> list[Place]:
    places = message.params.get("marked_places") or [message.params.get("place")]
    return [Place(**place) for place in places if place]


def region_of(message: Message) -> list[Place]:
    """The lines to quote: those that feed the marked ones, or else all the answer's code."""
    return [Place(**place) for place in message.params.get("quoted_places", ())]
