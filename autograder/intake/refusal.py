"""Size limits for hand-ins, and the exception for a file that cannot be graded."""

from typing import Any

from autograder.model.message import Message
from autograder.model.result import Status

MEGABYTE = 2**20
MAX_FILE = 200 * MEGABYTE
MAX_UNPACKED = 400 * MEGABYTE
MAX_MEMBERS = 20_000
MAX_NESTING = 3  # zips inside zips
MAX_CODE = 2 * MEGABYTE
MAX_COMPANIONS = 32 * MEGABYTE
MAX_COMPANION_COUNT = 500


class Refusal(Exception):
    def __init__(self, status: Status, key: str, /, **params: Any) -> None:
        super().__init__(key)
        self.status, self.message = status, Message(f"intake.{key}", params)


def require_at_most(amount: int, limit: int, key: str) -> None:
    if amount > limit:
        raise Refusal(Status.TOO_LARGE, key, limit=limit // MEGABYTE or limit)
