"""A program that unpacks an otter zip or master notebook into a folder, and describes it there."""

import ast
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from otter.run import AutograderConfig
from pydantic import ValidationError

from autograder.judge import suite
from autograder.judge.borrowing import USUAL_MEANINGS
from autograder.model import libraries
from autograder.model.errors import UserError
from autograder.model.grade import DAYS_LATE, TOTAL
from autograder.model.otter_assignment import DESCRIPTION, Notes, OtterAssignment, Question
from autograder.model.storage import save
from autograder.model.text import read_text
from autograder.sources import scanning
from autograder.sources.masters import Master
from autograder.sources.otter_files import INPUTS, REFUSED, ZIP

NOTES = "vidra.json"  # added to the zip of a master notebook; otter passes over it
MAX_UNPACKED, MAX_FILES = 2**30, 20_000
CONFIGURED = ("assignment_name", "seed", "seed_variable", "points_possible", "score_threshold")
IMPORTS = (ast.Import, ast.ImportFrom)
HARMLESS_PLUGINS = ("RateLimiting", "GmailNotifications")


def _extract(file: Path, folder: Path) -> None:
    """The zip may have been made of the folder around its files."""
    with zipfile.ZipFile(file) as archive, tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        members = archive.infolist()
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED:
            raise UserError(f"holds more than {MAX_FILES} files or 1 GB")
        archive.extractall(draft)
        tests = [f for depth in ("", "*/") for f in sorted(Path(draft).glob(f"{depth}tests/[!.]*"))]
        if not tests:
            raise UserError(
                "has no tests/ folder, so it is no autograder zip; the assignment comes before"
                " the submissions"
            )
        shutil.copytree(tests[0].parents[1], folder, dirs_exist_ok=True)
    shutil.copyfile(file, folder / ZIP)


def _from_master(file: Path, folder: Path) -> tuple[list[Path], list[Any]]:
    with tempfile.TemporaryDirectory() as out:
        master = Master(file, Path(out).resolve())
        with zipfile.ZipFile(master.zip) as archive:
            if not any(name.startswith("tests/") for name in archive.namelist()):
                raise UserError("has no question with a test")
        _extract(master.zip, folder)
        save(folder / NOTES, master.notes(folder / "files").model_dump_json())
        with zipfile.ZipFile(folder / ZIP, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.write(folder / NOTES, NOTES)
        shutil.copytree(master.student_folder, folder / "student")
        shutil.copyfile(master.solution, folder / "solution.ipynb")
        master.copy_solution_files(folder / "solution")
        return [path for path in master.inputs if path.is_relative_to(file.parent)], master.plugins


def _configuration(folder: Path, plugins: list[Any]) -> dict[str, Any]:
    file = folder / "otter_config.json"
    config = AutograderConfig(json.loads(read_text(file)) if file.is_file() else {})
    if config.lang != "python":
        raise UserError("is not in Python, and Vidra grades no other language")
    if config.grade_from_log:
        raise UserError("sets grade_from_log, which would unpickle students' files; turn it off")
    if (folder / "files" / "vidra_tests").exists():
        raise UserError("was built by Vidra for stock otter; here, give the assignment's name")
    for plugin in (*plugins, *config.plugins):
        name = plugin if isinstance(plugin, str) else next(iter(plugin))
        if not name.endswith(HARMLESS_PLUGINS):
            raise UserError(f"the plug-in {name} may change scores, and Vidra runs none; remove it")
    return {key: getattr(config, key) for key in CONFIGURED}


def _questions(folder: Path, notes: Notes) -> Iterator[tuple[Question, list[Any]]]:
    """Each with its code, in the master's order, or else with q2 before q10."""

    def position(file: Path) -> tuple[int, str]:
        known = notes.order.index(file.stem) if file.stem in notes.order else len(notes.order)
        return known, re.sub(r"\d+", lambda number: number[0].zfill(9), file.stem)

    for file in sorted(folder.glob("tests/[!.]*.py"), key=position):
        if file.name != "__init__.py":
            tests = suite.read(file, source := read_text(file))
            cases = scanning.code_of(tests, source)
            yield (
                Question(
                    id=str(tests.name),
                    file=file.stem,
                    points=sum(case.points for case in tests.test_cases),
                    defines=tuple(sorted(set[str]().union(*map(scanning.students_names, cases)))),
                    all_or_nothing=bool(tests.all_or_nothing),
                ),
                [statement for case in cases for statement in case],
            )


def describe(folder: Path, plugins: list[Any]) -> OtterAssignment:
    configured, files = _configuration(folder, plugins), folder / "files"
    has_notes = (folder / NOTES).is_file()
    notes = Notes.model_validate_json((folder / NOTES).read_bytes()) if has_notes else Notes()
    solution = scanning.parsed(cell.source for cell in notes.solution if cell.is_code)
    own_modules = {
        ".".join(file.relative_to(files).with_suffix("").parts): scanning.parsed([read_text(file)])
        for file in sorted(files.rglob("*.py"))
    }
    of_modules = list(scanning.imports(node for code in own_modules.values() for node in code))
    always = scanning.imports(node for node in solution if isinstance(node, IMPORTS))
    handed_in = {path.stem for path in folder.glob("solution/*")}
    written = set(re.findall(r"writefile (\w+)\.py", " ".join(c.source for c in notes.solution)))
    needed = (
        {m.partition(".")[0] for m in scanning.third_party(always, files)} - handed_in - written
    )
    required = [*scanning.requirements(folder), *sorted(needed)]
    try:
        with suite.importable(files, folder):
            questions = list(_questions(folder, notes))
    except UserError as error:
        if isinstance(cause := error.__cause__, ModuleNotFoundError) and cause.name:
            absent = libraries.missing([*required, cause.name.partition(".")[0]])
            raise UserError(libraries.how_to_install(absent) if absent else str(error)) from error
        raise
    if taken := [q.id for q, _ in questions if q.id.lower() in (TOTAL, DAYS_LATE)]:
        raise UserError(f"a question may not be named {taken[0]}, as that is what an override sets")
    of_tests = scanning.third_party(
        scanning.imports(x for _, code in questions for x in code), files
    )
    known = {module.partition(".")[0] for module in (*libraries.SLOW_TO_LOAD, *libraries.PACKAGES)}
    required += sorted(known.intersection(module.partition(".")[0] for module in of_tests))
    used = {name for question, _ in questions for name in question.defines}
    shared = {
        module: code
        for module, code in own_modules.items()
        if f"{module.replace('.', '/')}.py" not in notes.withheld
    }
    meanings = {n: m for n, m in scanning.meanings(solution, shared).items() if n in used or not m}
    imported = {*scanning.imports(solution), *of_modules, *scanning.modules_of(required)}
    borrowed = {name for name, home in (USUAL_MEANINGS | meanings).items() if home}
    return OtterAssignment(
        name="", root=Path(), file=Path(), language="", is_personal=False, notes=notes,
        parts=tuple(
            q.model_copy(update={"defines": tuple(n for n in q.defines if n not in borrowed)})
            for q, _ in questions
        ),
        requirements=tuple(dict.fromkeys(required)),
        imports=tuple(scanning.third_party(imported, files)),
        test_imports=tuple(scanning.third_party([*of_tests, *of_modules], files)),
        meanings=meanings,
        **configured,
    )  # fmt: skip


def main(file: Path, folder: Path) -> None:
    try:
        if file.suffix.lower() == ".zip":
            _extract(file, folder)
            inputs, plugins = list[Path](), list[Any]()
        else:
            inputs, plugins = _from_master(file, folder)
        assignment = describe(folder, plugins)
        if not assignment.points:
            raise UserError("its tests are worth no points")
    except Exception as error:  # otter has no one class for what is wrong with its input
        told = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        is_plain = isinstance(error, UserError | ValidationError)
        told = told if is_plain else f"otter cannot read it: {type(error).__name__}: {told}"
        print("\0" + told.replace(f"{folder}{os.sep}", ""), file=sys.stderr)
        sys.exit(REFUSED)
    save(folder / DESCRIPTION, assignment.model_dump_json())
    save(folder / INPUTS, json.dumps(list(map(str, inputs))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
