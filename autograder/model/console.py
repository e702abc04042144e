"""Output in a notebook or a terminal."""

import sys
import textwrap


def say(line: str) -> None:
    """Print even where the console's code page lacks a letter."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(line.encode(encoding, "replace").decode(encoding), flush=True)


def say_wrapped(text: str, indent: int = 0, hanging: int = 0) -> None:
    """A notebook would break a long line in the middle of a word."""
    for line in text.split("\n"):
        first, rest = " " * indent, " " * (indent + hanging)
        say(textwrap.fill(line, 88, initial_indent=first, subsequent_indent=rest))
