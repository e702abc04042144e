"""Sets up .venv with the pinned versions, then runs the demo, the tests or a tool from it.

python3 run.py demo                grade a made-up class into out/
python3 run.py test                run the tests
python3 run.py test -m external    run those against a browser, PostgreSQL, Jupyter and stock otter
python3 run.py vidra list          anything else is a command of the environment
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
TOOLS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
SHORTCUTS = {
    "demo": ["vidra", "demo", "feature-selection", "--out", "out"],
    "test": ["pytest", "--numprocesses=auto", "--dist=loadfile", "-m", "not external"],
}


def set_up() -> None:
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Setting up .venv; this takes a few minutes the first time.", flush=True)
    venv.create(ENVIRONMENT, clear=True, with_pip=True)  # it may be another Python's
    install = ["install", "--quiet", "-r", "requirements.txt", "-e", "."]
    subprocess.run([TOOLS / "python", "-m", "pip", *install], cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def main() -> int:
    if sys.version_info < (3, 15):
        sys.exit("Vidra needs Python 3.15 or newer.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    tool, *arguments = SHORTCUTS.get(sys.argv[1], sys.argv[1:2]) + sys.argv[2:]
    return subprocess.run([TOOLS / tool, *arguments], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
