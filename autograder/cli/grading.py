"""The commands that grade."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from autograder.cli import options
from autograder.cli.terminal import say
from autograder.model.errors import UserError
lazy from autograder.authoring import sample
lazy from autograder.classroom import gradescope as container
lazy from autograder.classroom import summary
lazy from autograder.classroom.accepting import AcceptRequest
lazy from autograder.classroom.batch import Scope
lazy from autograder.classroom.run import grade_class
lazy from autograder.grading.doctor import examine
lazy from autograder.lms.moodle.activity import address
lazy from autograder.model.policy import read_policy
lazy from autograder.report import catalogues
lazy from autograder.sandbox import host
lazy from autograder.sources import find

REMEMBERED = (
    "roster", "groups", "policy", "column", "lang", "report-lang", "timeout", "probe-seed",
)  # fmt: skip
RUN_OPTIONS = (
    click.option(
        "--roster",
        type=options.FILE,
        help="Moodle's worksheet, Canvas's gradebook, or a list of Neptun codes or e-mails.",
    ),
    click.option("--groups", type=options.FILE, help="The roster CSV of a Canvas group set."),
    options.policy,
    options.language,
    click.option("--column", help="The title or id of the Canvas assignment to fill in."),
    click.option(
        "--report-lang",
        type=click.Choice(["hu", "en"]),
        help="The language of report.html and grades.xlsx.  [default: as --lang]",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="CPU time for one statement or call.  [default: the assignment's]",
    ),
    options.probe_seed,
    click.option(
        "--forget",
        type=click.Choice(REMEMBERED),
        multiple=True,
        metavar="OPTION",
        help="Drop one of the options above, such as roster. The output folder remembers them.",
    ),
    options.replace,
    options.jobs,
    options.no_sandbox,
)


def _with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


def _run(
    out: Path,
    named: dict[str, Any],
    scope: str = "CHANGED",
    *,
    forget: tuple[str, ...] = (),
    jobs: int | None = None,
    no_sandbox: bool = False,
    decision: AcceptRequest | None = None,
    replace: tuple[str, ...] = (),
    **remembered: Any,
) -> None:
    source = click.get_current_context().get_parameter_source
    typed = {k: v for k, v in remembered.items() if source(k) is not ParameterSource.DEFAULT}
    forgotten = [option.replace("-", "_") for option in forget]
    if both := typed.keys() & forgotten:
        raise UserError(f"--{min(both).replace('_', '-')} is both given and forgotten")
    try:
        run = grade_class(
            out,
            named | typed,
            forgotten=forgotten,
            scope=Scope[scope],
            confined=not no_sandbox,
            jobs=jobs or host.usable_cores(),
            decision=decision,
            replacing=replace,
        )
    except KeyboardInterrupt:
        say("\nStopped. Finished results are saved, and the same command resumes.")
        sys.exit(130)
    say(*summary.findings(run, out, catalogues.load(run.assignment, language="en")))
    say(*summary.next_steps(run, out))


@click.command(epilog="Example: vidra grade feature-selection submissions/ --out out")
@options.assignment
@click.argument("paths", metavar="PATH...", nargs=-1, type=options.PathOrAddress())
@options.out
@_with_run_options
def grade(name: str, paths: tuple[Path | str, ...], out: Path, **settings: Any) -> None:
    """Grade a class.

    ASSIGNMENT is a name from `vidra list`, an otter autograder zip, or a master notebook.

    A PATH is a notebook, a script, a zip, a folder of them, or a Moodle or Canvas export.
    The address of a Moodle assignment fetches its work: see `vidra login`.

    The output folder remembers the paths and the options: what you leave out keeps its value.
    """
    name, source = find.locate(name)
    named: dict[str, Any] = {"assignment": name, "root": source}
    if addresses := [path for path in paths if isinstance(path, str)]:
        if len(paths) > 1:
            raise UserError("give a Moodle assignment's address alone, with no other PATH")
        named["moodle"] = address(addresses[0])
    elif paths:
        named["paths"] = paths
    _run(out, named, **settings)


@click.command(epilog="Example: vidra regrade out")
@options.graded_folder
@click.option("--marks-only", is_flag=True, help="Read no submission, and run no student code.")
@click.option("--all", "everybody", is_flag=True, help="Grade unchanged work again too.")
@_with_run_options
def regrade(out: Path, marks_only: bool, everybody: bool, **settings: Any) -> None:
    """Repeat an output folder's last run.

    It resumes, grades what changed, and takes in your marks. An option replaces its earlier value.
    """
    if marks_only and everybody:
        raise UserError("--marks-only grades nobody, and --all everybody; give one of them")
    _run(out, {}, "NOBODY" if marks_only else "EVERYBODY" if everybody else "CHANGED", **settings)


@click.command(epilog="Example: vidra accept out no_answers")
@options.graded_folder
@click.argument("groups", metavar="[GROUP]...", nargs=-1)
@click.option("--student", "students", multiple=True, help="An id, Neptun code or e-mail address.")
@click.option("--reason", default="", help="For the student to read, and for changes.csv.")
@click.option("--undo", is_flag=True, help="Hold these grades again.")
def accept(
    out: Path, groups: tuple[str, ...], students: tuple[str, ...], reason: str, undo: bool
) -> None:
    """Release grades that are held for a doubt, with their points as they are.

    Name a GROUP of the report, a --student, or both. To give other points, use marks.xlsx.
    """
    if not groups and not students:
        raise click.UsageError("Name a GROUP or a --student.")
    _run(out, {}, "NOBODY", decision=AcceptRequest(groups, students, reason, undo))


@click.command(epilog="Example: vidra demo feature-selection --out out")
@options.assignment
@options.out
def demo(name: str, out: Path) -> None:
    """Write a sample class of made-up students, and grade it."""
    folder = out / "submissions"
    if ((out / "records").exists() or folder.exists()) and not (folder / sample.LABEL).exists():
        raise UserError(f"{out} holds the work of a real class; use another --out")
    sample.write(found := find.load(name), folder)
    command = "vidra", "grade", name, str(folder), "--out", str(out)
    say(f"A made-up class is in {folder}. Running: {shlex.join(command)}")
    named = {"assignment": found.name, "root": found.source, "paths": (folder,)}
    _run(out, named, no_sandbox=not host.can_confine())


@click.command(hidden=True)
@options.assignment
@click.argument("root", type=options.EXISTING)
@options.policy
@options.language
@options.probe_seed
def gradescope(
    name: str, root: Path, policy: Path | None, lang: str | None, probe_seed: str
) -> None:
    """What `run_autograder` calls inside Gradescope."""
    container.grade(
        find.load(name, lang, is_personal=read_policy(policy).variants), root, probe_seed
    )


@click.command(epilog="Example: vidra doctor")
def doctor() -> None:
    """Report whether this host can confine student code, and try it."""
    for line in examine():
        say(line)
