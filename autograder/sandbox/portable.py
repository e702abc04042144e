"""A process in a fresh interpreter, for hosts with no fork server. Nothing confines it."""

import importlib
import json
import os
import sys
import threading
from pathlib import Path

import psutil

from autograder.sandbox.channel import Channel


def _end_with(grader: psutil.Process) -> None:
    grader.wait()
    os._exit(1)


def main(role_module: str, request: str) -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    silence = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(silence, standard)
    threading.Thread(target=_end_with, args=[psutil.Process().parent()], daemon=True).start()

    folder, brief, _ = json.loads(request)
    role = importlib.import_module(role_module)  # only now, in case a library prints
    role.prepare(brief)
    os.dup2(silence, 2)
    role.serve(channel, Path(folder), brief)


if __name__ == "__main__":
    main(*sys.argv[1:])
