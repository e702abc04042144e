"""Arrays, frames, sparse matrices and lists, all read as rows of numbers."""

import math
import zlib
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from autograder.leaks.records import Numbers

Matrix = NDArray[np.floating[Any]]
MAX_PARTS = 4000  # the most parts of one object to hash, outermost first
SPARSE_COLUMNS = 4  # a sparse matrix is projected onto this many random columns


@cache
def weights(*shape: int) -> Matrix:
    return np.random.default_rng(0).uniform(1, 2, shape)


def length(thing: Any) -> int:
    """The number of rows, or 0 if it is not a table."""
    if isinstance(
        thing, np.ndarray | pd.DataFrame | pd.Series | pd.api.extensions.ExtensionArray
    ) or sparse.issparse(thing):
        return thing.shape[0] if thing.ndim else 0
    is_list = isinstance(thing, list) and len(thing)
    cells = (str, int, float, np.generic, list, tuple, np.ndarray)
    return len(thing) if is_list and isinstance(thing[0], cells) else 0


def width(thing: Any) -> int:
    shape = np.array(thing[0], object).shape if isinstance(thing, list) else thing.shape[1:]
    return int(math.prod(shape))


def _column(values: Any) -> Matrix:
    """A column as floats. Text is hashed to an integer that a 32-bit float holds exactly."""
    with suppress(TypeError, ValueError):
        return np.asarray(values, dtype=float)
    texts = pd.Series(values).astype(str).to_numpy(object, na_value="")
    codes = pd.util.hash_array(texts, categorize=False) >> 40
    return np.asarray(np.where(pd.isna(values), np.nan, codes), dtype=float)


def as_matrix(thing: Any) -> Matrix:
    """A table as a float matrix. This must never raise, as it runs inside the student's calls."""
    with suppress(Exception):
        if sparse.issparse(thing):
            return np.asarray(thing @ weights(thing.shape[1], SPARSE_COLUMNS), dtype=float)
        return np.asarray(thing, dtype=float).reshape(len(thing), -1 if width(thing) else 1)
    with suppress(Exception):
        return np.column_stack([_column(column) for _, column in pd.DataFrame(thing).items()])
    return np.zeros((length(thing), 1))


def row_hashes(matrix: Matrix) -> NDArray[np.uint64]:
    """A hash of each row, taken in 32-bit floats so that a cast does not change it."""
    bits = (matrix + 0.0).astype(np.float32).view(np.uint32).astype(np.uint64)
    factors = (weights(matrix.shape[1]) * 2**52).astype(np.uint64) | 1
    hashes: NDArray[np.uint64] = bits @ factors
    return hashes


def row_sums(matrix: Matrix) -> Numbers:
    """A weighted sum of each row, scaled so that large columns do not hide small ones."""
    sums = np.arcsinh(matrix) @ weights(matrix.shape[1])
    if not np.isfinite(sums).all():
        return row_sums(np.nan_to_num(matrix, nan=0.123))
    return np.asarray(sums, dtype=float)


def sketch(*columns: Numbers) -> Numbers:
    """A short fingerprint of these arrays, which depends on their values and their order."""
    parts = (np.bincount(np.arange(len(c)) % 8, c * weights(len(c)), 8) for c in columns)
    return np.concatenate([part / np.sqrt(max(1, len(columns[0]) / 8)) for part in parts])


def _content(thing: Any) -> Any:
    """The bytes of a plain value or a table. For any other object, a list of its parts."""
    if isinstance(thing, str | bytes | int | float | range | np.generic | None):
        return repr(thing).encode(errors="replace")
    if length(thing) and (not isinstance(thing, list) or len(thing) > 100):
        with suppress(Exception):
            return np.ascontiguousarray(as_matrix(thing)).data
    if isinstance(thing, set | frozenset):
        return sorted(map(repr, thing))
    if isinstance(thing, dict):
        return [part for item in thing.items() for part in item]
    if isinstance(thing, list | tuple | pd.Index):
        return list(thing)
    has_state = not callable(thing) and type(thing).__name__ != "module"
    parts = [type(thing).__name__, *(getattr(thing, "__dict__", {}).values() if has_state else ())]
    with suppress(Exception):  # a selector's state may be hidden inside its model
        parts.append(thing.get_support())
    return parts


def digest(thing: Any, depth: int = 7) -> int:
    """A hash of an object's content, equal in every process. The limits allow for cycles."""
    total, queue = 0, [(thing, depth)]
    for part, left in islice(queue, MAX_PARTS):
        if isinstance(content := _content(part), list):
            queue += [(inner, left - 1) for inner in content[:200] if left]
            content = b"[%d]" % len(content)
        total = zlib.crc32(b",", zlib.crc32(content, total))
    return total


def take(thing: Any, positions: Any) -> Any:
    if isinstance(thing, pd.DataFrame | pd.Series):
        return thing.take(positions)
    if isinstance(thing, list):
        return [thing[position] for position in positions]
    return (thing.tocsr() if sparse.issparse(thing) else thing)[positions]
