"""Frames between the grader and a confined process. Requests are pickled; replies never are.

A reply is JSON. Either may carry a message between two processes, which the grader does not read.
"""

import pickle
import struct
from typing import IO, Any

from autograder.model import untrusted

HEADER = struct.Struct("!II")
MAX_MESSAGE_BYTES = 160 * 2**20


class Broken(Exception):
    """The other side has gone, or has sent something that is not a reply."""


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer

    def ask(self, kind: Any, method: str, *args: Any, message: bytes = b"") -> tuple[Any, bytes]:
        """Call a method of the other side. Its answer must validate as the type `kind`."""
        self._send(pickle.dumps((method, args)), message)
        answer, message = self._receive(untrusted.MAX_BYTES)
        try:
            return untrusted.read(kind, answer), message
        except ValueError as error:
            raise Broken from error

    def next_request(self) -> tuple[str, tuple[Any, ...], bytes]:
        request, message = self._receive(2**32)
        method, args = pickle.loads(request)
        return method, args, message

    def reply(self, answer: Any, message: bytes = b"") -> None:
        self._send(untrusted.write(answer), message)

    def close(self) -> None:
        for stream in (self._reader, self._writer):
            try:
                stream.close()
            except OSError:  # unsent bytes for a process that has gone
                continue

    def _send(self, payload: bytes, message: bytes = b"") -> None:
        try:
            self._writer.writelines([HEADER.pack(len(payload), len(message)), payload, message])
            self._writer.flush()
        except OSError as error:
            raise Broken from error

    def _receive(self, limit: int) -> tuple[bytes, bytes]:
        size, message_size = HEADER.unpack(self._read(HEADER.size))
        if size > limit or message_size > MAX_MESSAGE_BYTES:
            raise Broken
        return self._read(size), self._read(message_size)

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise Broken
        return data
