"""The fork server: loads the libraries once, then forks a worker for each job. Linux only."""

import ctypes
import gc
import json
import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np
import psutil
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from autograder.sandbox import limits, scratch, threads, worker
from autograder.sandbox.channel import Channel

PR_SET_PDEATHSIG = 1
Confine = Callable[[Path], None]


def _warm_up() -> None:
    """Pay scikit-learn's lazy imports and first-use caches once, not in every fork."""
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = make_pipeline(SelectKBest(k=2), LogisticRegression()).fit(X_train, y_train)
    roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
    mutual_info_classif(X, y)


def _confinement(secrets: list[Path]) -> Confine:
    from autograder.sandbox import filesystem, syscalls  # need libseccomp, unlike the rest

    rules = filesystem.library_rules(secrets)
    threads.allow_thread_pools()

    def confine(folder: Path) -> None:
        filesystem.restrict(rules, folder)
        syscalls.restrict()

    return confine


def _drop_to(user: int | None, folder: Path) -> None:
    if user is not None:
        folder.parent.chmod(0o711)
        os.chown(folder, user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)


def _become_worker(pipes: list[int], folder: Path, confine: Confine) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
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
        confine(folder)
        worker.serve(Channel(os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")), folder)
    finally:
        os._exit(1)


def main() -> None:
    control = socket.socket(fileno=0)
    home = Path.cwd()
    try:
        settings = json.loads(control.recv(2**20))
        confine: Confine = partial(_drop_to, settings["user"])
        if settings["confined"]:
            confine = _confinement([Path(secret) for secret in settings["secrets"]])
        _warm_up()
        gc.freeze()
        gc.set_threshold(20_000)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            request, pipes, _, _ = socket.recv_fds(control, 4096, 2)
            if not request:  # the grader has ended, even if by `kill -9`
                break
            pid = os.fork()
            if not pid:
                _become_worker(pipes, Path(os.fsdecode(request)), confine)
            for pipe in pipes:
                os.close(pipe)
            control.send(str(pid).encode())
    finally:
        children = psutil.Process().children(recursive=True)
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(children, timeout=5)
        scratch.remove(home)
    os._exit(0)


if __name__ == "__main__":
    main()
