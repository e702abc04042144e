"""Output in a notebook or a terminal."""

import sys


def say(line: str) -> None:
    """Print even where the console's code page lacks a letter."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(line.encode(encoding, "replace").decode(encoding), flush=True)
