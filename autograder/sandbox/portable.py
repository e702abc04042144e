"""A worker in a fresh interpreter, for hosts with no fork server. Nothing confines it."""

import os
import threading
from pathlib import Path

import psutil

from autograder.sandbox.channel import Channel


def _end_with(grader: psutil.Process) -> None:
    grader.wait()
    os._exit(1)


def main() -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    silence = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(silence, standard)
    threading.Thread(target=_end_with, args=[psutil.Process().parent()], daemon=True).start()

    from autograder.sandbox import worker  # only now, in case a library prints

    os.dup2(silence, 2)
    worker.serve(channel, Path.cwd())


if __name__ == "__main__":
    main()
