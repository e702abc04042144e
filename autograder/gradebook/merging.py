"""A three-way merge of two people's edits, so that neither undoes the other's."""

from typing import Any


def merged(seen: Any, edited: Any, current: Any) -> tuple[Any, list[tuple[str, ...]]]:
    """Returns the merged value and the key path of each conflict.

    Dictionaries are merged key by key, and None means absent. In a conflict, `current` wins.
    """
    if edited in (seen, current):
        return current, []
    if current == seen:
        return edited, []
    if not (isinstance(edited, dict) and isinstance(current, dict)):
        return current, [()]
    joined, conflicts = {}, []
    for key in current | edited:
        value, inner = merged((seen or {}).get(key), edited.get(key), current.get(key))
        conflicts += [(key, *keys) for keys in inner]
        if value is not None:
            joined[key] = value
    return joined, conflicts
