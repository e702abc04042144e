"""The title of whatever a mark or an override is for: a part, an exercise, the total, days late."""

from autograder.model.grade import kind_of
from autograder.model.message import Catalogue, Message


def title_message(item: str, words: Catalogue, *, is_exercise: bool = False) -> Message | str:
    """The bare id where there is no title, such as for a part that has since been removed."""
    keys = [f"part.{item}" if kind_of(item) == "part" else f"sum.{item}", f"exercise.{item}"]
    keys = keys[1:] if is_exercise else keys
    return next((Message(key) for key in keys if key in words.entries), item)


def title_text(item: str, words: Catalogue) -> str:
    title = title_message(item, words)
    return words(title).text if isinstance(title, Message) else title
