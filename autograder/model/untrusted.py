"""Records as JSON, read with bounds on time and memory: student code may have written them."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator, to_json

MAX_BYTES = 32 * 2**20
# Parsed JSON takes far more memory than its text, so its elements are limited too.
MAX_NODES = 500_000  # objects, lists and fields
MAX_ITEMS = 3_000_000


def _failing_fast(schema: Any) -> Any:
    """Make lists stop at their first invalid item: millions of errors would fill the memory."""
    if isinstance(schema, list):
        return list(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    copied = {key: _failing_fast(part) for key, part in schema.items()}
    return copied | {"fail_fast": True} if schema.get("type") in ("list", "tuple") else copied


@cache
def validator(kind: Any) -> SchemaValidator:
    return SchemaValidator(_failing_fast(TypeAdapter(kind).core_schema))


def read(kind: Any, payload: bytes) -> Any:
    """Parse JSON as the type `kind`. Raises `ValueError` if it is invalid or too large."""
    nodes, items = sum(map(payload.count, b"{[:")), payload.count(b",")
    if len(payload) > MAX_BYTES or nodes > MAX_NODES or items > MAX_ITEMS:
        raise ValueError("too large")
    return validator(kind).validate_json(payload)


def _plain(thing: Any) -> Any:
    return thing.tolist() if hasattr(thing, "tolist") else str(thing)


def write(record: Any) -> bytes:
    return to_json(record, fallback=_plain)
