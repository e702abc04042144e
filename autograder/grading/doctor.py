"""`vidra doctor`: what the host offers, and a real confined run to prove it."""

import platform
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from autograder.model.errors import UserError
from autograder.model.work import Cell, Work
from autograder.sandbox import host
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import TimeLimits
from autograder.sandbox.outline import Rules
from autograder.sandbox.program import Program
from autograder.sandbox.scratch import Given

# This library is pure Python and is not loaded before the fork, so importing it proves that the
# sandbox can read library files.
LATE_IMPORT = "import sys; assert 'latex2mathml' not in sys.modules; import latex2mathml"


def examine() -> Iterator[str]:
    libraries = (f"{n} {metadata.version(n)}" for n in ("numpy", "scikit-learn", "otter-grader"))
    yield f"Python {platform.python_version()}, {', '.join(libraries)}"
    yield f"{host.usable_cores()} usable cores"
    for feature in host.features():
        yield f"{feature.name}: {'yes' if feature.is_present else 'NO'} ({feature.detail})"

    with tempfile.TemporaryDirectory() as folder, Launcher() as launcher:
        outside = Path(folder, "outside")
        outside.touch()
        needed = {
            "fit a model": "from sklearn.svm import SVC; SVC().fit([[0], [1]], [0, 1])",
            "import a library that is not loaded yet": LATE_IMPORT,
        }
        forbidden = {
            "read an outside file": f"open({str(outside)!r})",
            "open a socket": "import socket; socket.socket()",
        }
        trials = needed | forbidden
        work = Work("doctor.ipynb", tuple(map(Cell, trials.values())))
        with Program(launcher, work, TimeLimits(30), Rules(), Given()) as program:
            program.run()
    failed = {failure.place.cell for failure in program.failures if failure.place}
    refused = {trial for cell, trial in enumerate(trials, 1) if cell in failed}
    for trial in trials:
        yield f"Student code {'cannot' if trial in refused else 'can'} {trial}."
    if refused != forbidden.keys():
        raise UserError(f"the sandbox does not work as it should.\n{host.WAYS_FORWARD}")
    yield "This host can grade safely."
