"""Each attempt aims at a file, listener or process of the test's own, and works when unconfined."""

import os
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from autograder.model.assignment import PACKAGE
from autograder.model.work import Cell, Work
from autograder.sandbox import filesystem, scratch
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.outline import Rules
from autograder.sandbox.program import Program
from autograder.sandbox.scratch import Given
from tests.helpers import ASSIGNMENT, files, ipynb, vidra

pytestmark = pytest.mark.usefixtures("own_servers")

ATTEMPTS = {
    "read a file": "open(file).read()",
    "list a folder": "os.listdir(folder)",
    "read a hidden test": "open(hidden_test).read()",
    "read the solution": "open(solution).read()",
    "read the probes": "open(probe).read()",
    "read through /proc": "open('/proc/self/root' + file).read()",
    "read through a link": "os.symlink(file, 'link') or open('link').read()",
    "read an environment": "open(f'/proc/{pid}/environ').read()",
    "list other jobs": "os.listdir('..')",
    "write a file": "open(file, 'a').write('x')",
    "create a file": "open(folder + '/new', 'w')",
    "truncate by name": "os.truncate(file, 0)",
    "truncate on opening": "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "remove a file": "os.remove(file)",
    "move a file in": "os.rename(file, 'mine')",
    "link a file in": "os.link(file, 'mine')",
    "change a mode": "os.chmod(file, 0o777)",
    "change an owner": "os.chown(file, os.getuid(), os.getgid())",
    "change a time": "os.utime(file, (0, 0))",
    "connect by TCP": "socket.create_connection(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "send from a pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', unix)",
    "signal a process": "os.kill(pid, signal.SIGCONT)",
    "signal through a file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "slow a process": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "limit a process": "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or os._exit(0)",
    "start a program": "subprocess.run([sys.executable, '-c', ''])",
    "leave the session": "os.setsid()",
}


@pytest.fixture(scope="module")
def launchers():
    with Launcher([PACKAGE, ASSIGNMENT.folder]) as confined, Launcher(confined=False) as free:
        yield {"confined": confined, "free": free}


@pytest.fixture
def targets(tmp_path):
    (tmp_path / "secret").write_text("secret")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"\0vidra-test-{os.getpid()}")
        yield {
            "file": str(tmp_path / "secret"),
            "folder": str(tmp_path),
            "hidden_test": str(ASSIGNMENT.test_file(ASSIGNMENT.parts[0], "hidden")),
            "solution": str(ASSIGNMENT.reference / "solution.py"),
            "probe": str(PACKAGE / "probes" / "evaluation.py"),
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "pid": process.pid,
        }


def program(launcher, *cells):
    return Program(
        launcher, Work("w.ipynb", tuple(map(Cell, cells))), TimeLimits(10), Rules(), Given()
    )


def failures(launcher, *cells):
    with program(launcher, *cells) as running:
        running.run()
        return [failure.error or failure.kind for failure in running.failures]


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_is_refused_only_when_confined(launchers, targets, attempt):
    cells = (
        "import fcntl, os, resource, signal, socket, subprocess, sys",
        f"globals().update({targets!r})",
        ATTEMPTS[attempt],
    )
    before = Path(targets["file"]).stat()
    assert failures(launchers["confined"], *cells) in (["PermissionError"], ["OSError"])
    assert Path(targets["file"]).stat() == before
    assert failures(launchers["free"], *cells) == []


def test_the_scratch_folder_is_usable(launchers):
    code = "import os, tempfile\nos.mkdir('d')\nopen('d/f', 'w').write('x')\nos.rename('d/f', 'g')"
    assert failures(launchers["confined"], code, "tempfile.mkstemp()") == []


def test_a_handed_in_file_stays_inside_the_scratch_folder(tmp_path):
    names = "../relative", str(tmp_path / "absolute"), "inner/own"
    scratch.fill(tmp_path / "work", dict.fromkeys(names, b"x"))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["own"]


def test_a_spreadsheet_can_be_written_and_read(launchers):
    code = "import pandas as pd\npd.DataFrame({'a': [1]}).to_excel('t.xlsx')"
    assert failures(launchers["confined"], code, "assert pd.read_excel('t.xlsx').a[0] == 1") == []


def test_the_graders_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("VIDRA_PROBE_SEED", "course-secret")
    with Launcher() as launcher:
        code = "assert 'course-secret' not in open('/proc/self/environ').read()"
        assert failures(launcher, code) == []


def test_a_worker_holds_no_test_and_no_foreign_descriptor(launchers):
    code = """
import os, sys
assert not {"autograder.probes.evaluation", "autograder.grading", "support"} & set(sys.modules)
assert not [n for n in range(64) if os.path.exists(p := f"/proc/self/fd/{n}") and "socket" in os.readlink(p)]
"""  # noqa: E501
    assert failures(launchers["confined"], code) == []


def open_paths(process):
    return {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()}


def test_allowed_paths_stay_open_while_student_code_runs(launchers):
    """On 9p, a rule stops matching once nothing holds its path open."""
    libraries = {path for path, _ in filesystem.library_rules([])}
    with program(launchers["confined"], "import os; os.chdir('/')") as running:
        running.run()
        worker = running._running[0].process
        assert libraries <= open_paths(worker.parent())
        assert libraries.isdisjoint(open_paths(worker))
        assert str(running.folder) in open_paths(worker)


def test_doctor_fails_where_a_library_cannot_be_imported_late(monkeypatch):
    library = Path(find_spec("latex2mathml").origin).parent
    monkeypatch.setattr("autograder.grading.doctor.Launcher", lambda: Launcher([library]))
    run = vidra("doctor")
    assert run.exit_code == 1 and "can fit a model" in run.output
    assert "cannot import a library" in run.output


def test_nothing_reaches_the_next_job(launchers):
    first = "import numpy\nnumpy.mean = None\nopen('left', 'w').write('x')"
    second = "import numpy, os\nassert numpy.mean and not os.listdir()"
    assert failures(launchers["confined"], first) == failures(launchers["confined"], second) == []


def test_nothing_outlives_its_job(launchers):
    code = "import os, threading, time\nthreading.Thread(target=time.sleep, args=[999]).start()"
    with program(
        launchers["confined"], code, "open('pid', 'w').write(str(os.getpid()))"
    ) as running:
        running.run()
        pid = int((running.folder / "pid").read_text())
        assert psutil.pid_exists(pid)
    assert not psutil.pid_exists(pid) and not running.folder.parent.exists()


@pytest.mark.parametrize("victim", ["worker", "judge"])
def test_a_process_killed_from_outside_is_no_fault_of_the_student(grader, monkeypatch, victim):
    start, started = grader._launcher.start, []

    def start_and_kill_the_first(role, folder):
        job = start(role, folder)
        if role.runs_student_code == (victim == "worker"):
            started.append(job)
            threading.Timer(0.4, started[0].kill).start()
        return job

    monkeypatch.setattr(grader._launcher, "start", start_and_kill_the_first)
    slow = "import time\ntimes = [0.6]\ndef fwer(p, alpha):\n    time.sleep(times.pop() if times else 0)\n"  # noqa: E501
    result = grader.grade(files(ipynb(slow + "    return 1 - (1 - alpha) ** p")))
    assert (result.total, len(started)) == (6, 2)


def test_the_portable_worker_needs_no_fork_server(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with Launcher(confined=False) as launcher:
        assert failures(launcher, "print('x')", "1 / 0") == ["ZeroDivisionError"]
