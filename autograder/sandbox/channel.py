"""Frames between the grader and a worker. Requests are pickled; replies are only ever JSON."""

import json
import pickle
import struct
from functools import cache
from typing import IO, Any

from pydantic import TypeAdapter

HEADER = struct.Struct("!I")
MAX_REPLY_BYTES = 32 * 2**20


class Broken(Exception):
    """The other side has gone, or has sent something that is not a reply."""


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer

    def ask(self, kind: Any, method: str, *args: Any) -> Any:
        """Call a method of the worker. Its answer must validate as the type `kind`."""
        self._send(pickle.dumps((method, args)))
        try:
            return _adapter(kind).validate_json(self._receive(MAX_REPLY_BYTES))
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
