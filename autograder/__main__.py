"""`python -m autograder` is the `vidra` command."""

from autograder.cli import run

run()
