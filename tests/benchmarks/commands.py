"""Each command from its start to its end, as the median of three runs.

python -m tests.benchmarks.commands
"""

import subprocess
import sys
import tempfile
from statistics import median

from tests.benchmarks.timing import seconds
from tests.helpers import ASSIGNMENT

LINES = (
    "--help",
    "list",
    "doctor",
    f"build {ASSIGNMENT.name} --out built --no-lesson-html",
    f"build {ASSIGNMENT.name} --out built",
    f"build {ASSIGNMENT.name}-2 --out built-2",
    f"grade {ASSIGNMENT.name} built/staff/solution.ipynb --out one-RUN",
    f"grade {ASSIGNMENT.name} built/staff/solution.ipynb --out one-0",
    f"grade {ASSIGNMENT.name}-2 built-2/staff/solution.ipynb --out two-RUN",
    f"demo {ASSIGNMENT.name} --out demo-RUN",
    "regrade demo-0",
    "regrade demo-0 --marks-only",
    "new own-RUN",
    "build own-RUN --out own-built",
    "verify own-0",
    "leaks own-built/staff/solution.ipynb own-built/staff/lakasok.csv --out leaks-RUN",
)


def run(line, folder):
    command = [sys.executable, "-m", "autograder", *line.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for line in LINES:
            taken = median(seconds(run, line.replace("RUN", str(n)), scratch) for n in range(3))
            print(f"{taken:6.2f} s  vidra {line}")
