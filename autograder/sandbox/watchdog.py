"""Holds a process to its limits from outside, where student code cannot interfere."""

import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic

import psutil

from autograder.model.failure import Kind
from autograder.sandbox import host, limits, scratch
from autograder.sandbox.launcher import Job

TICK = 0.1
TOO_SHORT_TO_FILL = 0.002
GRACE = 1.0  # for an interrupted step to say where it was, before it is killed


@dataclass
class Step:
    begun: float = field(default_factory=monotonic)
    cpu: float = 0
    waiting: float = 0
    age: float = 0
    exceeded: Kind | None = None
    interrupted_at: float = 0
    is_stalled: bool = False

    @property
    def spent(self) -> float:
        return self.cpu + self.waiting


class Watchdog:
    def __init__(
        self, job: Job, time: limits.TimeLimits, given: Collection[int] | None = None
    ) -> None:
        """`given` are the sizes of the job's initial files. None: do not watch its folder."""
        self._job, self._time, self._given = job, time, given
        self.cpu = 0.0  # seconds in all, including steps too short to be seen
        self._step: Step | None = None
        self._is_done = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._is_done.set()

    @contextmanager
    def step(self) -> Iterator[Step]:
        self._step = step = Step()
        try:
            yield step
        finally:
            self._step = None
        if monotonic() - step.begun > TOO_SHORT_TO_FILL and self._is_overfull():
            step.exceeded = "disk"

    def _is_overfull(self) -> bool:
        return self._given is not None and scratch.is_overfull(self._job.folder, self._given)

    def _watch(self) -> None:
        process, watched = self._job.process, None
        with suppress(psutil.Error):
            while not self._is_done.wait(TICK):
                before, self.cpu = self.cpu, sum(process.cpu_times()[:2])
                step = self._step
                if step and step is watched:
                    # Only Linux tells a process that sleeps from one that waits for a core.
                    is_queued = host.has_fork_server() and process.status() == "running"
                    step.cpu += self.cpu - before
                    step.waiting += 0 if is_queued else max(0, TICK - (self.cpu - before))
                    step.age += TICK
                    self._enforce(step)
                watched = step

    def _is_in_time(self, step: Step) -> bool:
        is_within_limits = step.cpu <= self._time.step and step.waiting <= self._time.waiting
        return is_within_limits and self._time.deadline.allows(monotonic() - step.begun)

    def _enforce(self, step: Step) -> None:
        if self._is_overfull():
            step.exceeded = "disk"
        elif self._job.process.num_threads() > limits.THREADS:
            step.exceeded = "threads"
        elif step.age > self._time.wall:
            step.is_stalled = True
        elif self._is_in_time(step):
            return
        elif not step.exceeded:
            step.exceeded, step.interrupted_at = "timeout", step.spent
            if hasattr(signal, "SIGXCPU"):
                self._job.process.send_signal(signal.SIGXCPU)
            return
        elif step.spent < step.interrupted_at + GRACE:
            return
        self._job.kill()
