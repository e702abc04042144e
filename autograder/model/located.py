"""What a finding's message says of where its mistake is."""

from autograder.model.failure import Place
from autograder.model.message import Message


def is_choice(message: Message) -> bool:
    return "letter" in message.params


def marked_by(message: Message) -> list[Place]:
    places = message.params.get("marked_places") or [message.params.get("place")]
    return [Place(**place) for place in places if place]


def region_of(message: Message) -> list[Place]:
    """The code that leads to the marked lines. If none is marked, all that may hold the mistake."""
    return [Place(**place) for place in message.params.get("quoted_places", ())]
