"""`python -m autograder` is the `vidra` command."""

from autograder.cli import main

main(prog_name="vidra")
