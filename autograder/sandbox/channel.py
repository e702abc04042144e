"""Frames between the grader and a worker. Requests are pickled; replies are only ever JSON."""

import json
import pickle
import struct
from functools import cache
from typing import IO, Any

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

HEADER = struct.Struct("!I")
MAX_REPLY_BYTES = 32 * 2**20
# Each of these takes far more memory than its bytes.
MAX_REPLY_NODES = 500_000  # objects, lists and fields
MAX_REPLY_ITEMS = 3_000_000


class Broken(Exception):
    """The other side has gone, or has sent something that is not a reply."""


def _failing_fast(schema: Any) -> Any:
    """Else pydantic describes every wrong item of a list, and millions of them fill the memory."""
    if isinstance(schema, list):
        return list(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    copied = {key: _failing_fast(part) for key, part in schema.items()}
    return copied | {"fail_fast": True} if schema.get("type") in ("list", "tuple") else copied


@cache
def _validator(kind: Any) -> SchemaValidator:
    return SchemaValidator(_failing_fast(TypeAdapter(kind).core_schema))


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer

    def ask(self, kind: Any, method: str, *args: Any) -> Any:
        """Call a method of the worker. Its answer must validate as the type `kind`."""
        self._send(pickle.dumps((method, args)))
        payload = self._receive(MAX_REPLY_BYTES)
        nodes, items = sum(map(payload.count, b"{[:")), payload.count(b",")
        if nodes > MAX_REPLY_NODES or items > MAX_REPLY_ITEMS:
            raise Broken
        try:
            return _validator(kind).validate_json(payload)
        except ValueError as error:
            raise Broken from error

    def next_request(self) -> tuple[str, tuple[Any, ...]]:
        request: tuple[str, tuple[Any, ...]] = pickle.loads(self._receive(2**32))
        return request

    def reply(self, answer: Any) -> None:
        self._send(json.dumps(answer, default=vars).encode())

    def close(self) -> None:
        for stream in (self._reader, self._writer):
            try:
                stream.close()
            except OSError:  # unsent bytes for a worker that has gone
                continue

    def _send(self, payload: bytes) -> None:
        try:
            self._writer.write(HEADER.pack(len(payload)) + payload)
            self._writer.flush()
        except OSError as error:
            raise Broken from error

    def _receive(self, limit: int) -> bytes:
        (size,) = HEADER.unpack(self._read(HEADER.size))
        if size > limit:
            raise Broken
        return self._read(size)

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise Broken
        return data
