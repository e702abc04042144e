"""Lets a student's threads work, and keeps a runaway one from slowing the code after it."""

import ctypes
import multiprocessing.pool
import threading
import time
from typing import Any

GLANCE = 0.02


def allow_thread_pools() -> None:
    """`ThreadPool` takes a lock that processes can share: a file in /dev/shm, which all jobs see.

    A confined worker is one process, so a lock between its threads does the same.
    """
    context: Any = type(multiprocessing.get_context("fork"))()
    context.Lock = threading.Lock
    multiprocessing.pool.get_context = lambda: context  # type: ignore[attr-defined]


def _others_cpu() -> float:
    return time.process_time() - time.thread_time()


class Threads:
    def __init__(self) -> None:
        self._own = set(threading.enumerate())
        self._known = self._own
        self._cpu = _others_cpu()

    def settle(self, *, stop: bool) -> None:
        """Wait until the student's threads have finished or are idle; if asked, end busy ones."""
        while self._are_busy():
            for thread in self._known - self._own if stop else ():
                identity = ctypes.c_ulong(thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))

    def _are_busy(self) -> bool:
        before, self._known = self._known, set(threading.enumerate())
        if self._known <= self._own or (self._known <= before and not self._used_cpu()):
            return False
        self._cpu = _others_cpu()
        time.sleep(GLANCE)
        return self._used_cpu()

    def _used_cpu(self) -> bool:
        return _others_cpu() - self._cpu > GLANCE / 20
