"""Packs the code that tests need where Vidra is not installed: in the notebook and under otter."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from string import ascii_uppercase
from typing import Any

from autograder.model.assignment import PACKAGE, Assignment, Part
from autograder.model.errors import UserError
from autograder.model.storage import tree, zipped
from autograder.model.text import read_text
from autograder.probes.leaks import WORDED_IN
from autograder.probes.student import Setup
from autograder.report import catalogues

# Named one by one, so that nothing reaches a student by being added to a folder.
PUBLIC_MODULES = (
    "model/console", "model/variant", "model/failure", "model/finding", "model/message",
    "model/places", "checker/notebook", "checker/otter_tests", "probes/forms", "probes/inspector",
    "probes/calls", "probes/records", "probes/standalone", "probes/student", "probes/values",
)  # fmt: skip
OWN_IMPORT = re.compile(
    r"^\s*(?:from|import) ((?:autograder|support)\b[\w.]*)(?: import (.*))?", re.M
)
OK_FORMAT = re.compile(r"^OK_FORMAT *= *True", re.MULTILINE)
POINTED = "[vars(case) | {'code': case.body} for case in OKTestFile.from_spec(test).test_cases]"
STUDENT_PACKAGE, OTTER_PACKAGE, LESSON_PACKAGE = "vidra_checks", "vidra_tests", "vidra_lesson"


def _modules(package: str) -> set[str]:
    return {f"{package}/{file.stem}" for file in (PACKAGE / package).glob("[!_]*.py")}


def _leak_finder() -> set[str]:
    """The leak finder's modules. They know no assignment, so they give no answer away."""
    in_use = "checker/practice", "probes/leaks", "probes/state"
    return {*PUBLIC_MODULES, *_modules("leaks"), *in_use}


def _words(assignment: Assignment, *, on_leaks: bool) -> dict[str, Any]:
    words = catalogues.load(assignment, "public")
    if on_leaks:
        entries = {**words.entries, **catalogues.of_engine(words.language, "leaks").entries}
        entries["checker.check_open"] = entries["leaks.practice_open"]
        words = replace(words, entries=entries)
    return asdict(words)


def _renamed(source: str, package: str) -> str:
    """Rename the package in imports, so that the copy never mixes with an installed Vidra."""
    return re.sub(r"\b(from|import) autograder\b", rf"\1 {package}", source)


def _tests(assignment: Assignment, part: Part, package: str, *visibilities: str) -> str:
    sources = [assignment.test_code(part, visibility) for visibility in visibilities]
    formats = {bool(OK_FORMAT.search(source)) for source in sources}
    if len(formats) > 1:
        raise UserError(f"{assignment.folder}: the two test files of {part.id} differ in OK_FORMAT")
    if formats == {True} and len(sources) > 1:  # each sets `test`, so their cases are joined
        cases = f"_cases = {POINTED}\n", f"test['suites'][0]['cases'] = _cases + {POINTED}\n"
        pieces = (f"{source}\n{line}" for source, line in zip(sources, cases, strict=True))
        sources = ["from otter.test_files import OKTestFile", *pieces, "test['points'] = None"]
    return _renamed("\n\n".join(sources), package)


def _package(name: str, modules: set[str], bundle: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for folder in ("", "checker/", "leaks/", "model/", "probes/"):
        yield f"{name}/{folder}__init__.py", ""
    for module in sorted(modules):
        source = read_text(PACKAGE / f"{module}.py")
        yield f"{name}/{module}.py", _renamed(source, name)
    yield f"{name}/bundle.json", json.dumps(bundle)


def _require_public_imports(assignment: Assignment) -> None:
    shipped = {f"autograder.{module.replace('/', '.')}" for module in PUBLIC_MODULES}
    for part in assignment.parts:
        file = assignment.test_file(part, "public")
        for module, names in OWN_IMPORT.findall(assignment.test_code(part, "public")):
            as_modules = {f"{module}.{name}" for name in re.findall(r"\w+", names)}
            if module not in shipped and not (as_modules and as_modules <= shipped):
                raise UserError(
                    f"{file}: {module} is not in the notebook, so no public test can use it"
                )


def for_students(assignment: Assignment) -> bytes:
    _require_public_imports(assignment)
    letters = {name: tuple(ascii_uppercase[: len(ids)]) for name, ids in assignment.choices.items()}
    parts, practised = assignment.parts, assignment.practised
    bundle = {
        "setup": asdict(replace(Setup.of(assignment, probe_seed=0), choices=letters)),
        "words": _words(assignment, on_leaks=bool(practised)),
        "tests": {p.id: _tests(assignment, p, STUDENT_PACKAGE, "public") for p in parts},
        "practice": {p.id: _tests(assignment, p, STUDENT_PACKAGE, "practice") for p in practised},
    }
    modules = _leak_finder() if practised else set(PUBLIC_MODULES)
    return zipped(_package(STUDENT_PACKAGE, modules, bundle))


def for_lesson(assignment: Assignment) -> bytes:
    bundle = {"words": _words(assignment, on_leaks=True)}
    return zipped(_package(LESSON_PACKAGE, _leak_finder(), bundle))


def with_leak_finder(otter_zip: bytes) -> bytes:
    """Add the leak finder to an otter zip whose tests use it, so that stock otter can run them."""
    with zipfile.ZipFile(io.BytesIO(otter_zip)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tests = (content for name, content in members.items() if name.startswith("tests/"))
    if not any(b"autograder.probes.leaks" in test for test in tests):
        return otter_zip
    packed: dict[str, str | bytes] = dict(_package("autograder", _leak_finder(), {}))
    for name in WORDED_IN:
        packed[f"autograder/report/messages/en/{name}"] = read_text(catalogues.ENGINE / "en" / name)
    return zipped({**members, **{f"files/{name}": text for name, text in packed.items()}}.items())


def for_otter(assignment: Assignment, probe_seed: int) -> bytes:
    """The zip that `otter run` takes: one test file for each part, public cases first."""
    probes = _modules("probes") | _modules("leaks")
    bundle = {
        "setup": asdict(Setup.of(assignment, probe_seed)),
        "words": asdict(catalogues.load(assignment)),
    }
    files: list[tuple[str, str | bytes]] = [
        ("otter_config.json", json.dumps({"logo": False, "print_summary": False}))
    ]
    for part in assignment.parts:
        tests = _tests(assignment, part, OTTER_PACKAGE, "public", "hidden")
        files.append((f"tests/{part.id}.py", tests))
    for name, source in _package(OTTER_PACKAGE, probes | set(PUBLIC_MODULES), bundle):
        files.append((f"files/{name}", source))
    for file in sorted(assignment.folder.glob("support/**/*.py")):
        name = file.relative_to(assignment.folder).as_posix()
        files.append((f"files/{name}", _renamed(read_text(file), OTTER_PACKAGE)))
    return zipped([*files, *tree(assignment.files, "files/")])
