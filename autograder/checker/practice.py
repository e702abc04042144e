"""Tells students, in their own notebook, whether a function leaks and where."""

from typing import Any

from autograder.model.console import say_wrapped
from autograder.model.failure import Place
from autograder.model.finding import Finding
from autograder.model.message import Catalogue
from autograder.model.places import code_at
from autograder.probes.leaks import require_no_leak
from autograder.probes.standalone import bundle


def say_verdict(finding: Finding | None, words: Catalogue, indent: int = 0) -> None:
    if not finding:
        say_wrapped(words.text("leaks.practice_clean"), indent=indent)
        return
    wording, place = words(finding.message), finding.message.params.get("place")
    code = code_at(Place(**place)) if place else ""
    where = words.text("leaks.practice_line", line=place["line"], code=code) if place else ""
    for line in filter(None, (wording.text, where, wording.hint)):
        say_wrapped(line.replace("`", ""), indent=indent)


def find_leaks(function: Any, /, *args: Any, **kwargs: Any) -> None:
    """Print whether a function leaks, for the lesson. The arguments are `require_no_leak`'s."""
    found, Finding.catalogue = None, (words := Catalogue(**bundle()["words"]))
    try:
        require_no_leak(function, *args, **kwargs)
    except Finding as finding:
        found = finding
    say_verdict(found, words)
