import time

import psutil


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def busy_seconds():
    """Of the whole machine, since no process waits for the forks. Keep it otherwise idle."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
