"""What this machine offers for confining student code."""

import platform
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.model.errors import UserError

WAYS_FORWARD = """Ways forward:
  - on Windows, run Vidra inside WSL 2;
  - anywhere, build the container from Vidra's Containerfile;
  - for files that you trust, add --no-sandbox: their code then runs with all your rights."""
# The container's own count, in cgroup v2 or v1, and else the whole machine's.
MEMORY_EVENTS = (
    "/sys/fs/cgroup/memory.events",
    "/sys/fs/cgroup/memory/memory.oom_control",
    "/proc/vmstat",
)


@dataclass(frozen=True)
class Feature:
    name: str
    is_present: bool
    detail: str


def _landlock() -> Feature:
    import py_landlock

    try:
        return Feature("Landlock", True, f"ABI {py_landlock.get_abi_version()}")
    except py_landlock.LandlockError as error:
        return Feature("Landlock", False, f"{error}; it needs Linux 5.13 or newer")


def _seccomp() -> Feature:
    try:
        import pyseccomp
    except (OSError, RuntimeError) as error:
        return Feature("seccomp", False, f"{error}; install the libseccomp2 package")
    return Feature("seccomp", pyseccomp.get_api() > 1, f"API level {pyseccomp.get_api()}")


def has_seccomp() -> bool:
    return _seccomp().is_present


def has_fork_server() -> bool:
    return sys.platform.startswith("linux")


def features() -> list[Feature]:
    linux = Feature("Linux", has_fork_server(), f"{platform.system()} {platform.release()}")
    return [linux, _landlock(), _seccomp()] if linux.is_present else [linux]


def can_confine() -> bool:
    return all(feature.is_present for feature in features())


def require_confinement() -> None:
    if missing := [f"no {f.name} ({f.detail})" for f in features() if not f.is_present]:
        raise UserError(f"this host cannot confine student code: {missing[0]}\n{WAYS_FORWARD}")


def memory_kills() -> int:
    """How many processes the kernel has ended for lack of memory."""
    for file in MEMORY_EVENTS:
        with suppress(OSError):
            if count := re.search(r"^oom_kill (\d+)", Path(file).read_text(), re.MULTILINE):
                return int(count[1])
    return 0


def usable_cores() -> int:
    """Cores that this process may use, within a container's CPU quota too."""
    from joblib import cpu_count

    return int(cpu_count())
