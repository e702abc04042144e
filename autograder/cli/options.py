"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Any

import click

lazy from autograder.sources.find import locate

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class PathOrAddress(click.Path):
    """An existing path, or an http(s) address, which is returned as a string."""

    def __init__(self) -> None:
        super().__init__(exists=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_address = isinstance(value, str) and value.lower().startswith(("http://", "https://"))
        return value if is_address else super().convert(value, param, ctx)


def _known(context: click.Context, parameter: click.Parameter, name: str) -> str:
    locate(name)  # before the paths are checked, in case the two are swapped
    return name


assignment = click.argument("name", metavar="ASSIGNMENT", callback=_known)
out = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
graded_folder = click.argument("out", type=click.Path(exists=True, file_okay=False, path_type=Path))
replace = click.option(
    "--replace",
    multiple=True,
    metavar="STUDENT",
    help="Replace the grade that a person entered in the LMS: an id, a Neptun code, or `all`.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Submissions graded at once.  [default: the usable cores]",
)
no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Run student code unconfined: trusted files only."
)
language = click.option(
    "--lang",
    type=click.Choice(["hu", "en"]),
    help="The language that students read.  [default: hu, or the assignment's only one]",
)
policy = click.option("--policy", type=FILE, help="The course policy, a TOML file.")
probe_seed = click.option(
    "--probe-seed",
    envvar="VIDRA_PROBE_SEED",
    show_envvar=True,
    default="",
    help="Any secret text. The hidden tests draw their data from it.",
)
