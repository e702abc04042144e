"""Output in a notebook or a terminal."""

import sys
import textwrap


def say(line: str) -> None:
    """Print a line, replacing any letter that the console's encoding lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(line.encode(encoding, "replace").decode(encoding), flush=True)


def say_wrapped(text: str, indent: int = 0, hanging: int = 0) -> None:
    """Print text wrapped at spaces: a notebook would wrap it in the middle of a word."""
    for line in text.split("\n"):
        first, rest = " " * indent, " " * (indent + hanging)
        say(textwrap.fill(line, 88, initial_indent=first, subsequent_indent=rest))
