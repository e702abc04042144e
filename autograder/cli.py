"""The `vidra` command. Each subcommand imports what it needs, so that the others start at once."""

import io
import re
import sys
from pathlib import Path
from typing import Any

import click

from autograder import __version__, service_cli
from autograder.model.errors import GraderFault, UserError
from autograder.model.message import Unworded
from autograder.model.options import Options

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

assignment_argument = click.argument("name", metavar="ASSIGNMENT")
out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Submissions graded at once.  [default: the usable cores]",
)
language_option = click.option(
    "--lang",
    type=click.Choice(["hu", "en"]),
    default="hu",
    show_default=True,
    help="The language that students read.",
)
policy_option = click.option("--policy", type=FILE, help="The course policy, a TOML file.")
secret_option = click.option(
    "--probe-seed",
    envvar="VIDRA_PROBE_SEED",
    show_envvar=True,
    default="",
    help="Any secret text. The hidden tests draw their data from it.",
)


def _printable(text: str) -> str:
    """A file name must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def say(text: str) -> None:
    click.echo(_printable(text))


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        try:
            return super().invoke(ctx)
        except (UserError, GraderFault, Unworded) as error:
            raise click.ClickException(_printable(str(error))) from error
        except BrokenPipeError:  # click ends quietly on this
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(_printable(cause)) from error


@click.group(
    cls=_Commands,
    commands=service_cli.COMMANDS,
    epilog="Example: vidra grade feature-selection submissions/ --out out",
)
@click.version_option(__version__)
def main() -> None:
    """Build auto-graded notebooks, and grade a class of them."""


@main.command("list", epilog="Example: vidra list")
def list_() -> None:
    """Show the assignments."""
    from autograder.model import assignment
    from autograder.report import catalogues

    for name in assignment.available():
        languages = assignment.languages(name)
        found = assignment.load(name, languages[0])
        title = catalogues.load(found, "public").text("title")
        say(f"{name}  {found.points:g} points  {'/'.join(languages)}  {title}")


@main.command(epilog="Example: vidra build feature-selection --out handout")
@assignment_argument
@out_option
@policy_option
@language_option
@secret_option
@click.option("--no-lesson-html", is_flag=True, help="Do not run the lesson: that takes a while.")
def build(
    name: str, out: Path, policy: Path | None, lang: str, probe_seed: str, no_lesson_html: bool
) -> None:
    """Write the student's notebook, the staff's files and the lesson."""
    from autograder.authoring.build import build
    from autograder.model import assignment
    from autograder.model.policy import read_policy

    found = assignment.load(name, lang, is_personal=read_policy(policy).variants)
    for path in build(found, out, Options(probe_secret=probe_seed), runs_lesson=not no_lesson_html):
        say(str(path))


@main.command(epilog="Example: vidra grade feature-selection submissions/ --out out")
@assignment_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=EXISTING)
@out_option
@click.option(
    "--roster",
    type=FILE,
    help="Moodle's grading worksheet, Canvas's gradebook, or a list with Neptun codes or e-mails.",
)
@policy_option
@language_option
@click.option("--column", help="The title or id of the Canvas assignment to fill in.")
@click.option(
    "--report-lang",
    type=click.Choice(["hu", "en"]),
    help="The language of report.html and grades.xlsx.  [default: as --lang]",
)
@jobs_option
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="CPU time for one statement or call.  [default: the assignment's]",
)
@secret_option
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
    """Grade notebooks, scripts, zips, folders of them, or a Moodle or Canvas export.

    Run it again to resume, to regrade what changed, or to take in your marks.
    """
    from autograder.classroom import course, summary
    from autograder.classroom.run import grade_class
    from autograder.report import catalogues
    from autograder.sandbox import host

    if not no_sandbox:
        host.require_confinement()
    found = course.load(name, policy, roster, column, lang, report_lang)
    options = Options(timeout, probe_seed, confined=not no_sandbox)
    try:
        run = grade_class(found, paths, out, options, jobs or host.usable_cores())
    except KeyboardInterrupt:
        say("\nStopped. Finished results are saved, and the same command resumes.")
        sys.exit(130)
    say("\n".join(summary.lines(run, out, catalogues.load(found.assignment, language="en"))))


@main.command(epilog="Example: vidra new scaling")
@click.argument("name")
def new(name: str) -> None:
    """Start an assignment of your own in this folder, from a small working one."""
    from autograder.authoring.scaffold import create

    say("\n".join(map(str, create(name, Path()))))
    say(f"Next: vidra verify {name}")


@main.command(epilog="Example: vidra demo feature-selection --out out")
@assignment_argument
@out_option
@click.pass_context
def demo(context: click.Context, name: str, out: Path) -> None:
    """Write a sample class of made-up students, and grade it."""
    from autograder.authoring import sample
    from autograder.model import assignment
    from autograder.sandbox import host

    folder = out / "submissions"
    sample.write(assignment.load(name), folder)
    say(f"A made-up class is in {folder}. Running: vidra grade {name} {folder} --out {out}")
    context.invoke(grade, name=name, paths=[folder], out=out, no_sandbox=not host.can_confine())


@main.command(hidden=True)
@assignment_argument
@click.argument("root", type=EXISTING)
@policy_option
@language_option
@secret_option
def gradescope(name: str, root: Path, policy: Path | None, lang: str, probe_seed: str) -> None:
    """What `run_autograder` calls inside Gradescope."""
    from autograder.classroom.gradescope import grade
    from autograder.model import assignment
    from autograder.model.policy import read_policy

    grade(assignment.load(name, lang, is_personal=read_policy(policy).variants), root, probe_seed)


@main.command(epilog="Example: vidra verify feature-selection --seeds 20")
@assignment_argument
@click.argument("files", metavar="[CORPUS.toml]...", nargs=-1, type=FILE)
@click.option("--seeds", type=click.IntRange(min=0), default=0, help="Further probe seeds to try.")
@click.option(
    "--variants",
    type=click.IntRange(min=0),
    default=0,
    help="Grade the solution on this many personal variants, in place of the corpus.",
)
@jobs_option
@secret_option
def verify(
    name: str, files: tuple[Path, ...], seeds: int, variants: int, jobs: int | None, probe_seed: str
) -> None:
    """Grade the solution, the template, the corpus and the mutants, and count wrong verdicts.

    Corpus files given here take the place of the assignment's corpus and mutants.
    """
    from autograder.authoring import corpus, mutants
    from autograder.authoring.verify import verify
    from autograder.model import assignment
    from autograder.sandbox import host

    found = assignment.load(name, is_personal=variants > 0)
    if variants:
        known = corpus.variants(found, variants)
    else:
        cases = corpus.read(found, files or corpus.bundled(found))
        changed = [] if files else mutants.cases(found)
        wrong = sum(bool(case.lost) for case in cases)
        say(f"{len(cases) - wrong} right and {wrong} wrong solutions, {len(changed)} mutants\n")
        known = corpus.as_work(found, cases + changed)
    options = Options(probe_secret=probe_seed, confined=host.can_confine())
    tally = verify(found, known, options, jobs or host.usable_cores(), seeds)
    say("\n".join(tally.lines([part.id for part in found.parts])))
    sys.exit(1 if tally.errors else 0)


@main.command(epilog="Example: vidra doctor")
def doctor() -> None:
    """Report whether this host can confine student code, and try it."""
    from autograder.grading.doctor import examine

    for line in examine():
        say(line)
