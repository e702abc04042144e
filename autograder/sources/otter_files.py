"""Loads otter's autograder zips and master notebooks.

Each version is unpacked once, into a cache.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import platformdirs

from autograder.model import libraries
from autograder.model.assignment import PACKAGE
from autograder.model.errors import UserError
from autograder.model.message import LANGUAGES, literal
from autograder.model.otter_assignment import DESCRIPTION, OtterAssignment
from autograder.model.storage import digest

SUFFIXES = (".zip", ".ipynb")
INPUTS, ZIP = "inputs.json", "autograder.zip"
STAMP = re.compile(r"-autograder(_\d{4}_[\d_T]+)?$")  # as `otter assign` names its zip
KEPT_FOR = 30 * 24 * 3600  # seconds to keep old versions, which a service may still use
REFUSED = 2  # the unpacker's exit code when it has a message for the user


def name_of(file: Path) -> str:
    folder = file.absolute().parent
    is_in_own_folder = file.stem == "autograder" and folder.parent.name == "assignments"
    return folder.name if is_in_own_folder else STAMP.sub("", file.stem)


def available(folder: Path) -> dict[str, Path]:
    """The otter assignments: `NAME.zip`, `NAME.ipynb`, or either or `autograder.zip` in `NAME/`."""
    files = (file for pattern in ("*", "*/*") for file in sorted(folder.glob(pattern)))
    named = ((name_of(file), file) for file in files if file.suffix.lower() in SUFFIXES)
    return {
        name: file
        for name, file in sorted(named, key=lambda pair: pair[1].suffix != ".zip")
        if file.parent in (folder, folder / name) and not (file.parent / "assignment.toml").exists()
    }


def _unpacked(file: Path) -> Path:
    """The file's cache folder, which is rebuilt if the file or any file that it names changes."""
    code = [Path(__file__).parent, PACKAGE / "model" / "otter_assignment.py"]
    place = f"{file.resolve()} {metadata.version('otter-grader')}".encode(errors="replace")
    cache = platformdirs.user_cache_path("vidra") / "otter"
    cache.mkdir(0o700, parents=True, exist_ok=True)  # private, as it holds hidden tests
    versions = cache / hashlib.sha256(place).hexdigest()[:24]

    def version(inputs: Path) -> Path:
        return versions / digest([file, *code, *map(Path, json.loads(inputs.read_bytes()))])

    with suppress(OSError, ValueError):
        kept = version(versions / INPUTS)
        if (kept / DESCRIPTION).is_file():
            return kept
    versions.mkdir(exist_ok=True)
    for old in versions.glob("*/"):
        if old.stat().st_mtime < time.time() - KEPT_FOR:
            shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=versions) as draft:
        _unpack(file, made := Path(draft, "made"))
        (made / INPUTS).replace(versions / INPUTS)
        kept = version(versions / INPUTS)
        with suppress(OSError):  # another process may have unpacked it first
            made.rename(kept)
    return kept


def _unpack(file: Path, folder: Path) -> None:
    """Unpack in a subprocess, since otter changes the working folder and runs the tests' code."""
    program = f"import sys; sys.path.insert(0, {str(PACKAGE.parent)!r}); import runpy;"
    program += " runpy.run_module('autograder.sources.unpacking', run_name='__main__')"
    python = [sys.executable, "-B", "-P", "-X", "utf8"]
    command = [*python, "-c", program, str(file.absolute()), str(folder)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        told = said.rpartition("\0")[2] if done.returncode == REFUSED else said[-1000:]
        raise UserError(f"{file}: {told}")


def load(file: Path, name: str, language: str) -> OtterAssignment:
    """Load an otter assignment. `file` may also be a stored description, which has no tests."""
    folder = file.parent if file.name == DESCRIPTION else _unpacked(file)
    found = json.loads((folder / DESCRIPTION).read_bytes())
    given = {"name": name, "root": folder, "file": file, "language": language, "is_personal": False}
    assignment = OtterAssignment.model_validate(found | given)
    titles = {"title": literal(assignment.notes.title or name)}
    for question in (*assignment.exercises, *assignment.markable):
        titles |= dict.fromkeys([f"exercise.{question}", f"part.{question}"], literal(question))
    wording = {code: {"public": titles} for code in LANGUAGES}
    return assignment.model_copy(update={"wording": wording})


def require_libraries(assignment: OtterAssignment) -> None:
    if missing := libraries.missing(assignment.requirements):
        raise UserError(f"{assignment.file}: {libraries.how_to_install(missing)}")
