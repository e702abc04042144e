"""Makes a cell's text available to tracebacks and `inspect.getsource`."""

import linecache

from autograder.model.places import cell_file


def remember_source(cell: int, source: str) -> None:
    linecache.cache[cell_file(cell)] = len(source), None, source.splitlines(True), ""
