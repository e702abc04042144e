"""Which files student code may read and write, enforced by Landlock."""

import fcntl
import mimetypes
import os
import resource
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs
from py_landlock.prctl import set_no_new_privs

from autograder.sandbox import limits

SYSTEM_READABLE = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/localtime",
    "/usr/share/fonts", "/usr/share/zoneinfo", "/dev/urandom",
    *mimetypes.knownfiles,  # openpyxl reads them as it is imported
    # How libraries count the cores.
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
    "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu",
)  # fmt: skip

READ = AccessFs.READ_FILE | AccessFs.READ_DIR
WRITE = (
    AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.REFER
    | AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR
)  # fmt: skip

Rule = tuple[str, AccessFs]


def library_rules(secrets: Iterable[Path]) -> list[Rule]:
    """Rules that allow reading the interpreter and its libraries, except the secrets.

    Not `sys.path`: an editable install puts the whole checkout there.
    """
    packages = {Path(path).resolve() for path in site.getsitepackages()}
    for library in ("numpy", "pandas", "sklearn", "matplotlib"):
        if (spec := find_spec(library)) and spec.origin:
            packages.add(Path(spec.origin).resolve().parents[1])
    standard = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")}
    system = {Path(path).resolve() for path in (*SYSTEM_READABLE, Path(sys.base_prefix, "lib"))}

    # Any site-packages folder may hold a copy of Vidra, with its hidden tests.
    folders = packages | {path / "site-packages" for path in standard}
    hidden = {path.resolve() for path in secrets} | {path / "autograder" for path in folders}
    hidden = {path for path in hidden if path.exists()}
    roots = [path for path in packages | standard | system if path.exists()]
    return list(dict(rule for root in roots for rule in _around(root, hidden)).items())


def _around(path: Path, hidden: set[Path]) -> Iterator[Rule]:
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield str(path), READ if path.is_dir() else AccessFs.READ_FILE
        return
    yield str(path), AccessFs.READ_DIR  # imports list the folder
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _around(child, hidden)


def hold_open(rules: list[Rule]) -> range:
    """Keep these paths open in this process, under numbers that its forks have no use for.

    A rule is tied to an inode, and 9p (WSL's /mnt/c) makes a new one for a path that is not open.
    """
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    last = limits.OPEN_FILES - 1
    for path, _ in rules:
        descriptor = os.open(path, os.O_PATH)
        with suppress(OSError):  # too many, which matters only on such a file system
            last = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, last + 1)
        os.close(descriptor)
    return range(limits.OPEN_FILES, last + 1)


def restrict(libraries: list[Rule], scratch: Path, readable: Iterable[str]) -> None:
    """The server holds the libraries open. The job's own few paths stay open here."""
    own = [
        *((path, READ) for path in readable),
        (str(scratch), READ | WRITE),
        (os.devnull, AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE),
        (f"/proc/{os.getpid()}", READ),
    ]
    supported = get_supported_fs(landlock.get_abi_version())
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=supported))

    def allow(path: str, access: AccessFs) -> int:
        descriptor = os.open(path, os.O_PATH)
        landlock.add_rule(ruleset, landlock.PathBeneathAttr(access & supported, descriptor))
        return descriptor

    for rule in libraries:
        os.close(allow(*rule))
    for rule in own:
        allow(*rule)
    set_no_new_privs()
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)
