"""A fork server: loads a role and its libraries once, then forks for each job. Linux only."""

import ctypes
import gc
import importlib
import json
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from autograder.sandbox import host, limits, scratch, threads
from autograder.sandbox.channel import Channel

PR_SET_PDEATHSIG = 1
Confine = Callable[[Path, list[str]], None]


def _confinement(is_confined: bool, user: int | None, secrets: list[str]) -> list[Confine]:
    if is_confined:
        return [_file_rules(secrets), _call_filter()]
    if user is None:
        return []
    return [partial(_drop_to, user), *([_call_filter()] if host.has_seccomp() else [])]


def _file_rules(secrets: list[str]) -> Confine:
    from autograder.sandbox import filesystem

    rules = filesystem.library_rules(map(Path, secrets))
    held = filesystem.hold_open(rules)

    def confine(folder: Path, readable: list[str]) -> None:
        os.closerange(held.start, held.stop)
        filesystem.restrict(rules, folder, readable)

    return confine


def _call_filter() -> Confine:
    from autograder.sandbox import syscalls  # needs libseccomp, unlike the rest

    allowed = syscalls.compiled()
    threads.allow_thread_pools()
    return lambda *_: syscalls.restrict(allowed)


def _drop_to(user: int, folder: Path, readable: list[str]) -> None:
    for above in folder.parents[:2]:
        above.chmod(0o711)
    for path in (folder, *folder.rglob("*")):
        os.chown(path, user, user, follow_symlinks=False)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def _set_apart() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(OSError):  # where memory runs out, the kernel then ends a job, not the grader
        Path("/proc/self/oom_score_adj").write_text("1000")
    silence = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):  # 0 was the socket to the grader
        os.dup2(silence, standard)
    for kind, most in {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + limits.MEMORY,
        resource.RLIMIT_FSIZE: limits.FILE_SIZE,
        resource.RLIMIT_NOFILE: limits.OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }.items():
        with suppress(ValueError):  # the host's own limit is lower still
            resource.setrlimit(kind, (most, most))


def _end_children() -> None:
    children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    psutil.wait_procs(children, timeout=5)


def main(role_module: str, *libraries: str) -> None:
    control, home = socket.socket(fileno=0), Path.cwd()
    confinement = _confinement(*json.loads(control.recv(2**20)))
    gc.disable()  # imports create many objects and free few
    for library in libraries:
        with suppress(Exception):  # the code that needs it will meet the error
            importlib.import_module(library)
    role = importlib.import_module(role_module)
    gc.set_threshold(20_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        while True:
            request, pipes, _, _ = socket.recv_fds(control, 2**18, 2)
            if not request:  # the grader has ended, even if by `kill -9`
                break
            folder, brief, readable = json.loads(request)
            role.prepare(brief)
            gc.freeze()
            if not (pid := os.fork()):
                try:
                    _set_apart()
                    for confine in confinement:
                        confine(Path(folder), readable)
                    channel = Channel(os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
                    role.serve(channel, Path(folder), brief)
                finally:
                    os._exit(1)
            for pipe in pipes:
                os.close(pipe)
            control.send(str(pid).encode())
    except ConnectionError:  # the grader ended while this server was busy
        pass
    finally:
        _end_children()
    scratch.remove(home)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
