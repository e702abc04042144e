"""The Huey queue that wakes the workers, beside the database."""

from collections.abc import Callable
from functools import cache
from typing import Any

import huey
from django.conf import settings

on_wake: list[Callable[[], None]] = []  # filled only in a worker


def _work() -> None:
    for work in on_wake:
        work()


@cache
def _task() -> Any:
    options = {"name": "vidra", "results": False}
    if settings.DATABASE_URL:
        queue = huey.PostgresHuey(dsn=settings.DATABASE_URL, **options)
    else:
        queue = huey.SqliteHuey(filename=f"{settings.DATA}/queue.sqlite3", **options)
    return queue.task()(_work)


def wake() -> None:
    _task()()


def is_empty() -> bool:
    return not _task().huey.pending_count()


def consume(threads: int) -> None:
    """Until SIGINT or SIGTERM."""
    timing = {"initial_delay": 0.05, "max_delay": 0.1, "periodic": False}
    _task().huey.create_consumer(workers=threads, worker_type="thread", **timing).run()
