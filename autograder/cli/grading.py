"""The commands that grade."""

import shlex
import sys
from pathlib import Path

import click

from autograder.cli import options
from autograder.cli.terminal import say
from autograder.model.errors import UserError
from autograder.model.options import Options


@click.command(epilog="Example: vidra grade feature-selection submissions/ --out out")
@options.assignment
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.EXISTING)
@options.out
@click.option(
    "--roster",
    type=options.FILE,
    help="Moodle's grading worksheet, Canvas's gradebook, or a list with Neptun codes or e-mails.",
)
@options.policy
@options.language
@click.option("--column", help="The title or id of the Canvas assignment to fill in.")
@click.option(
    "--report-lang",
    type=click.Choice(["hu", "en"]),
    help="The language of report.html and grades.xlsx.  [default: as --lang]",
)
@options.jobs
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="CPU time for one statement or call.  [default: the assignment's]",
)
@options.probe_seed
@click.option("--no-sandbox", is_flag=True, help="Run student code unconfined: trusted files only.")
def grade(
    name: str,
    paths: tuple[Path, ...],
    out: Path,
    roster: Path | None,
    policy: Path | None,
    column: str | None,
    lang: str,
    report_lang: str | None,
    jobs: int | None,
    timeout: float | None,
    probe_seed: str,
    no_sandbox: bool,
) -> None:
    """Grade a class.

    A PATH is a notebook, a script, a zip, a folder of them, or a Moodle or Canvas export.

    Run it again to resume, to regrade what changed, or to take in your marks.
    """
    from autograder.classroom import course, summary
    from autograder.classroom.run import grade_class
    from autograder.report import catalogues
    from autograder.sandbox import host

    if not no_sandbox:
        host.require_confinement()
    found = course.load(name, policy, roster, column, lang, report_lang)
    settings = Options(timeout, probe_seed, confined=not no_sandbox)
    try:
        run = grade_class(found, paths, out, settings, jobs or host.usable_cores())
    except KeyboardInterrupt:
        say("\nStopped. Finished results are saved, and the same command resumes.")
        sys.exit(130)
    say(*summary.lines(run, out, catalogues.load(found.assignment, language="en")))


@click.command(epilog="Example: vidra demo feature-selection --out out")
@options.assignment
@options.out
@click.pass_context
def demo(context: click.Context, name: str, out: Path) -> None:
    """Write a sample class of made-up students, and grade it."""
    from autograder.authoring import sample
    from autograder.model import assignment
    from autograder.sandbox import host

    folder = out / "submissions"
    if ((out / "records").exists() or folder.exists()) and not (folder / sample.LABEL).exists():
        raise UserError(f"{out} holds the work of a real class; use another --out")
    sample.write(assignment.load(name), folder)
    command = "vidra", "grade", name, str(folder), "--out", str(out)
    say(f"A made-up class is in {folder}. Running: {shlex.join(command)}")
    context.invoke(grade, name=name, paths=[folder], out=out, no_sandbox=not host.can_confine())


@click.command(hidden=True)
@options.assignment
@click.argument("root", type=options.EXISTING)
@options.policy
@options.language
@options.probe_seed
def gradescope(name: str, root: Path, policy: Path | None, lang: str, probe_seed: str) -> None:
    """What `run_autograder` calls inside Gradescope."""
    from autograder.classroom.gradescope import grade
    from autograder.model import assignment
    from autograder.model.policy import read_policy

    grade(assignment.load(name, lang, is_personal=read_policy(policy).variants), root, probe_seed)


@click.command(epilog="Example: vidra doctor")
def doctor() -> None:
    """Report whether this host can confine student code, and try it."""
    from autograder.grading.doctor import examine

    for line in examine():
        say(line)
