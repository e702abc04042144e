"""What one submission may use."""

from dataclasses import dataclass

MEGABYTE = 2**20
MEMORY = 2048 * MEGABYTE  # on top of the loaded libraries
DISK = 256 * MEGABYTE
FILE_SIZE = 64 * MEGABYTE
FILES = 2000
OPEN_FILES = 64
THREADS = 128


@dataclass(frozen=True)
class TimeLimits:
    step: float  # CPU seconds for one top-level statement or one call

    @property
    def waiting(self) -> float:
        """Seconds that one step may sleep or block. Time queued for a core is not counted."""
        return 2 * self.step

    @property
    def phase(self) -> float:
        """For all the statements together, and again for all the calls."""
        return 120 + 10 * self.step

    @property
    def wall(self) -> float:
        """A step that gets this old within its limits shows a stalled host, not a slow student."""
        return 300 + 50 * self.step
