"""The settings of a run that can change a verdict."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    timeout: float | None = None  # None: the assignment's own
    probe_secret: str = ""
    confined: bool = True
    user: int | None = None  # an account that unconfined workers drop to

    @property
    def probe_seed(self) -> int:
        return int.from_bytes(hashlib.sha256(self.probe_secret.encode()).digest()[:16])
