"""What Vidra needs to know of an unpacked otter zip: its questions, settings and libraries."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from otter.run import AutograderConfig

from autograder.judge import suite
from autograder.judge.borrowing import USUAL_MEANINGS
from autograder.model import libraries
from autograder.model.errors import UserError
from autograder.model.grade import DAYS_LATE, TOTAL
from autograder.model.otter_assignment import MasterDetails, OtterAssignment, Question
from autograder.model.text import read_text
from autograder.sources import scanning

CONFIGURED = ("assignment_name", "seed", "seed_variable", "points_possible", "score_threshold")
HARMLESS_PLUGINS = ("RateLimiting", "GmailNotifications")
WELL_KNOWN = {module.partition(".")[0] for module in (*libraries.SLOW_TO_LOAD, *libraries.PACKAGES)}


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


def _questions(folder: Path, notes: MasterDetails) -> Iterator[tuple[Question, list[Any]]]:
    """Each question with its tests' code, in the master's order, or else with q2 before q10."""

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


def _loaded(
    folder: Path, notes: MasterDetails, required: list[str]
) -> list[tuple[Question, list[Any]]]:
    try:
        with suite.importable(folder / "files", folder):
            questions = list(_questions(folder, notes))
    except UserError as error:
        cause = error.__cause__
        module = cause.name if isinstance(cause, ModuleNotFoundError) else None
        if module and (absent := libraries.missing([*required, module.partition(".")[0]])):
            raise UserError(libraries.how_to_install(absent)) from error
        raise
    if taken := [q.id for q, _ in questions if q.id.lower() in (TOTAL, DAYS_LATE)]:
        raise UserError(f"a question may not be named {taken[0]}, as that is what an override sets")
    if not any(question.points for question, _ in questions):
        raise UserError("its tests are worth no points")
    return questions


def _own_modules(files: Path) -> dict[str, list[ast.stmt]]:
    """The parsed modules among the assignment's files, by path."""
    listed = sorted(files.rglob("*.py"))
    return {f.relative_to(files).as_posix(): scanning.parsed([read_text(f)]) for f in listed}


def _needed_by_solution(folder: Path, notes: MasterDetails, solution: list[ast.stmt]) -> list[str]:
    """The packages that the solution imports at top level, apart from its own modules."""
    always = (node for node in solution if isinstance(node, ast.Import | ast.ImportFrom))
    modules = scanning.third_party(scanning.imports(always), folder / "files")
    written = re.findall(r"writefile (\w+)\.py", " ".join(cell.source for cell in notes.solution))
    own = {*written, *(path.stem for path in folder.glob("solution/*"))}
    return sorted({module.partition(".")[0] for module in modules} - own)


def describe(folder: Path, notes: MasterDetails, plugins: list[Any]) -> OtterAssignment:
    configured, files = _configuration(folder, plugins), folder / "files"
    solution = scanning.parsed(cell.source for cell in notes.solution if cell.is_code)
    required = [*scanning.requirements(folder), *_needed_by_solution(folder, notes, solution)]
    questions, modules = _loaded(folder, notes, required), _own_modules(files)

    of_modules = list(scanning.imports(node for code in modules.values() for node in code))
    of_tests = list(scanning.imports(node for _, code in questions for node in code))
    packages = (module.partition(".")[0] for module in scanning.third_party(of_tests, files))
    # An unknown one may be a student's module.
    required += sorted(WELL_KNOWN.intersection(packages))
    of_code = [*scanning.imports(solution), *of_modules, *scanning.modules_of(required)]

    shared = {
        path.removesuffix(".py").replace("/", "."): code
        for path, code in modules.items()
        if path not in notes.withheld
    }
    meanings = scanning.meanings(solution, shared)
    borrowed = {name for name, home in (USUAL_MEANINGS | meanings).items() if home}
    parts = (
        question.model_copy(update={"defines": tuple(sorted(set(question.defines) - borrowed))})
        for question, _ in questions
    )
    unplaced: Any = {"name": "", "root": "", "file": "", "language": "", "is_personal": False}
    return OtterAssignment(
        parts=tuple(parts),
        notes=notes,
        requirements=tuple(dict.fromkeys(required)),
        imports=tuple(scanning.third_party(of_code, files)),
        test_imports=tuple(scanning.third_party([*of_tests, *of_modules], files)),
        meanings=meanings,
        **configured | unplaced,
    )
