"""Starts workers: forks of one warm server, or fresh interpreters where there is none."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs
import psutil

from autograder.model.assignment import PACKAGE
from autograder.model.errors import GraderFault
from autograder.sandbox import host, scratch
from autograder.sandbox.channel import Channel

# All that a worker inherits: what Windows and the numerical libraries need in order to load.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _environment(home: Path) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "PATH": os.defpath,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONPATH": os.pathsep.join([*filter(None, sys.path[1:]), str(PACKAGE.parent)]),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
        "MALLOC_MMAP_THRESHOLD_": str(2**25),  # arrays reuse memory, and cause fewer page faults
        "MALLOC_TRIM_THRESHOLD_": str(2**27),
        "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs=-1` then works without new processes
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(platformdirs.user_cache_path("vidra") / "matplotlib"),
    }


@dataclass(frozen=True)
class Job:
    process: psutil.Process
    channel: Channel
    folder: Path

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(psutil.TimeoutExpired):
            self.process.wait(10)
        self.channel.close()
        scratch.remove(self.folder)


class Launcher:
    """`secrets` are paths that stay unreadable even if they lie among the libraries."""

    def __init__(
        self, secrets: Iterable[Path] = (), *, confined: bool = True, user: int | None = None
    ) -> None:
        if confined:
            host.require_confinement()
        self._settings = {
            "confined": confined,
            "user": user,
            "secrets": [str(p.resolve()) for p in secrets],
        }
        self._lock = threading.Lock()
        self._server: subprocess.Popen[bytes] | None = None
        self._fresh: list[subprocess.Popen[bytes]] = []
        self.is_closed = False
        self._begin()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.is_closed = True
        with self._lock:
            self._end()

    def _python(self, module: str, folder: Path, **streams: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"autograder.sandbox.{module}"],
            cwd=folder,
            env=_environment(self._home),
            stderr=self._log,
            start_new_session=True,  # Ctrl-C goes to the grader alone
            **streams,
        )

    def _begin(self) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="vidra-"))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        if host.has_fork_server():
            self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                self._server = self._python("server", self._home, stdin=theirs, stdout=self._log)
            self._control.send(json.dumps(self._settings).encode())

    def _end(self) -> None:
        if self._server:
            self._control.close()
            self._server.wait()
        for process in self._fresh:
            process.kill()
            process.wait()
        self._log.close()
        scratch.remove(self._home)

    def start(self, files: dict[str, bytes]) -> Job:
        with self._lock:
            if self.is_closed:
                raise GraderFault("grading was stopped")
            if self._server and self._server.poll() is not None:
                self._end()
                self._begin()
            try:
                folder = Path(tempfile.mkdtemp(dir=self._home))
                scratch.fill(folder, files)
                pid, channel = self._fork(folder) if self._server else self._spawn(folder)
                return Job(psutil.Process(pid), channel, folder)
            except (OSError, ValueError, psutil.Error) as error:
                raise GraderFault(f"no worker could start: {error} {self.last_words()}") from error

    def last_words(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")[-1000:]

    def _fork(self, folder: Path) -> tuple[int, Channel]:
        import fcntl  # not on Windows, which has no fork server

        (their_read, our_write), (our_read, their_write) = os.pipe(), os.pipe()
        with suppress(OSError):  # a data matrix then crosses in one write
            fcntl.fcntl(our_write, fcntl.F_SETPIPE_SZ, 2**20)
        channel = Channel(os.fdopen(our_read, "rb"), os.fdopen(our_write, "wb"))
        try:
            socket.send_fds(self._control, [os.fsencode(folder)], [their_read, their_write])
        finally:
            os.close(their_read)
            os.close(their_write)
        return int(self._control.recv(32)), channel

    def _spawn(self, folder: Path) -> tuple[int, Channel]:
        process = self._python("portable", folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin and process.stdout
        self._fresh = [*(p for p in self._fresh if p.poll() is None), process]
        return process.pid, Channel(process.stdout, process.stdin)
