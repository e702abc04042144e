"""What one submission may use."""

import math
from dataclasses import dataclass, field
from time import monotonic

MEGABYTE = 2**20
MEMORY = 2048 * MEGABYTE  # on top of the loaded libraries
DISK = 256 * MEGABYTE
FILE_SIZE = 64 * MEGABYTE
FILES = 2000
OPEN_FILES = 64
THREADS = 128


class Deadline:
    """The time left on a host that ends the whole run by the clock, such as Gradescope."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = monotonic() + seconds
        self.has_cut_short = False

    def allows(self, age: float = 0) -> bool:
        """A step may take a third of the time that was left, so that the others have some too."""
        is_allowed = 2 * age < self._end - monotonic()
        self.has_cut_short |= not is_allowed
        return is_allowed


@dataclass(frozen=True)
class TimeLimits:
    step: float  # CPU seconds for one top-level statement or one call
    deadline: Deadline = field(default_factory=Deadline)

    @property
    def waiting(self) -> float:
        """Seconds that one step may sleep or block. Time queued for a core is not counted."""
        return 2 * self.step

    @property
    def phase(self) -> float:
        """Seconds for all the statements together, and as many again for all the tests' calls."""
        return 120 + 10 * self.step

    @property
    def wall(self) -> float:
        """A step that gets this old within its limits shows a stalled host, not a slow student."""
        return 300 + 50 * self.step
