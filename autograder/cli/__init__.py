"""The `vidra` command. Its imports are lazy, so that each subcommand loads only what it needs."""

import os
import sys
from typing import Any

import click

from autograder import __version__
from autograder.cli import authoring, grading, leaks, moodle, service
from autograder.cli.terminal import errors_as_one_line


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with errors_as_one_line():
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: click.Context) -> Any:
        with errors_as_one_line():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[
        grading.demo, authoring.list_, authoring.build, grading.grade, grading.regrade,
        grading.accept, moodle.login, moodle.upload, leaks.leaks, grading.doctor, authoring.new,
        authoring.verify, service.serve, service.worker, service.invite, service.register,
        grading.gradescope,
    ],
    context_settings={"help_option_names": ["--help", "-h"]},
    epilog="Example: vidra grade feature-selection submissions/ --out out",
)  # fmt: skip
@click.version_option(__version__)
def main() -> None:
    """Build auto-graded notebooks, and grade a class of them."""


def run() -> None:
    """File names are UTF-8 whatever the locale, since no other encoding holds every name."""
    if sys.getfilesystemencoding() != "utf-8":
        terminal = {"PYTHONIOENCODING": sys.stdout.encoding, **os.environ}
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], terminal)
    main(prog_name="vidra")
