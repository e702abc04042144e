"""What the commands print, and how a user's mistake ends them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import click

from autograder.model import console
from autograder.model.errors import GraderFault, UserError
from autograder.model.message import Unworded


class _Misuse(click.ClickException):
    exit_code = 2


def _printable(text: str) -> str:
    """Replaces control characters, so that a file name cannot send escape codes to the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def say(*lines: object) -> None:
    console.say(_printable("\n".join(map(str, lines))))


@contextmanager
def errors_as_one_line() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "vidra"
        cause = _printable(error.format_message())
        raise _Misuse(f"{cause} See `{command} --help`.") from error
    except (UserError, GraderFault, Unworded) as error:
        raise click.ClickException(_printable(str(error))) from error
    except BrokenPipeError:  # click ends quietly on this
        raise
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise click.ClickException(_printable(cause)) from error
