"""Starts confined processes: forks of a warm server, or fresh interpreters where there is none."""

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
MAX_SERVERS = 12  # there is one server for each role and set of libraries


def _environment(home: Path) -> dict[str, str]:
    path = list(filter(None, sys.path[0 if sys.flags.safe_path else 1 :]))
    own = (
        [] if str(PACKAGE.parent) in path else [str(PACKAGE.parent)]
    )  # so no other copy is imported
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "PATH": os.defpath,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONPATH": os.pathsep.join([*own, *path]),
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
        "PYTHONWARNINGS": "ignore",
        "MPLCONFIGDIR": str(platformdirs.user_cache_path("vidra") / "matplotlib"),
    }


@dataclass(frozen=True)
class Role:
    """Which program a sandboxed process runs, and with which libraries and files."""

    module: str  # has `serve(channel, folder, brief)`, and `prepare(brief)` for before the fork
    libraries: tuple[str, ...] = ()  # loaded before the fork too
    brief: str = ""  # the role's settings; for a judge, where to find the tests
    readable: tuple[str, ...] = ()  # folders that it may read, besides its own
    runs_student_code: bool = True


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


class Launcher:
    """`secrets` are paths that stay unreadable even if they lie among the libraries."""

    def __init__(
        self, secrets: Iterable[Path] = (), *, confined: bool = True, user: int | None = None
    ) -> None:
        if confined:
            host.require_confinement()
        self._is_confined = confined
        self.keeps_secrets = confined or user is not None
        self._user, self._secrets = user, [str(path.resolve()) for path in secrets]
        self._home = Path(tempfile.mkdtemp(prefix="vidra-")).resolve()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._servers: dict[tuple[str, tuple[str, ...]], _Server] = {}
        self._fresh: list[subprocess.Popen[bytes]] = []
        self.is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.is_closed = True
            for server in self._servers.values():
                server.control.shutdown(socket.SHUT_RDWR)
            for process in self._fresh:
                process.kill()
            for process in (*(server.process for server in self._servers.values()), *self._fresh):
                process.wait()
            for server in self._servers.values():
                server.control.close()
            self._servers.clear()
            self._log.close()
            scratch.remove(self._home)

    def new_folder(self) -> Path:
        try:
            return Path(tempfile.mkdtemp(dir=self._home))
        except OSError as error:
            raise GraderFault(f"no folder could be made for student code: {error}") from error

    def warm_up(self, role: Role) -> None:
        """Start the role's server, which loads its libraries while the caller goes on."""
        if host.has_fork_server():
            self._server(role)

    def start(self, role: Role, folder: Path) -> Job:
        request = json.dumps([str(folder), role.brief, role.readable]).encode()
        try:
            if host.has_fork_server():
                pid, channel = self._server(role).fork(request)
            else:
                pid, channel = self._spawn(role, request)
            return Job(psutil.Process(pid), channel, folder)
        except (OSError, ValueError, psutil.Error) as error:
            raise GraderFault(f"no process could start: {error} {self.last_words()}") from error

    def last_words(self) -> str:
        if self.is_closed:
            return "grading was stopped"
        self._log.seek(0)
        said = self._log.read().decode(errors="replace")[-1000:]
        return said or "it gave no reason; `vidra doctor` checks this installation"

    def _python(self, *arguments: str, folder: Path, **streams: Any) -> subprocess.Popen[bytes]:
        if self.is_closed:
            raise GraderFault("grading was stopped")
        return subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            cwd=folder,
            env=_environment(self._home),
            stderr=self._log,
            start_new_session=True,  # Ctrl-C goes to the grader alone
            **streams,
        )

    def _server(self, role: Role) -> _Server:
        with self._lock:
            key = role.module, role.libraries
            if key not in self._servers and len(self._servers) >= MAX_SERVERS:
                key = role.module, ()  # each fork then imports what it needs
            if key not in self._servers or self._servers[key].process.poll() is not None:
                ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                with theirs:
                    arguments = "autograder.sandbox.server", role.module, *key[1]
                    streams = {"stdin": theirs, "stdout": self._log}
                    process = self._python(*arguments, folder=self._home, **streams)
                user = self._user if role.runs_student_code else None
                ours.send(json.dumps([self._is_confined, user, self._secrets]).encode())
                self._servers[key] = _Server(process, ours)
            return self._servers[key]

    def _spawn(self, role: Role, request: bytes) -> tuple[int, Channel]:
        with self._lock:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            arguments = "autograder.sandbox.portable", role.module, request.decode()
            process = self._python(*arguments, folder=self._home, **pipes)
            assert process.stdin and process.stdout
            self._fresh = [*(p for p in self._fresh if p.poll() is None), process]
        return process.pid, Channel(process.stdout, process.stdin)


class _Server:
    def __init__(self, process: subprocess.Popen[bytes], control: socket.socket) -> None:
        self.process, self.control = process, control
        self._lock = threading.Lock()

    def fork(self, request: bytes) -> tuple[int, Channel]:
        import fcntl  # not on Windows, which has no fork server

        (their_read, our_write), (our_read, their_write) = os.pipe(), os.pipe()
        for pipe in (our_write, our_read):
            with suppress(OSError):  # a data matrix then crosses in one write
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
        channel = Channel(os.fdopen(our_read, "rb"), os.fdopen(our_write, "wb"))
        with self._lock:
            try:
                socket.send_fds(self.control, [request], [their_read, their_write])
            finally:
                os.close(their_read)
                os.close(their_write)
            return int(self.control.recv(32)), channel
