"""The NumPy and SciPy types that are sent by value: a dtype as in an .npy file, and raw bytes."""

import math
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from scipy import sparse

from autograder.boundary.kinds import Kind, require

MAX_ARRAY_BYTES = 64 * 2**20
SCALARS = tuple(set(np.sctypeDict.values()) - {np.object_, np.float64, np.int64})
DTYPES = tuple(
    kind
    for name in np.dtypes.__all__
    if isinstance(kind := getattr(np.dtypes, name), type) and name != "StringDType"
)
SPARSE = {
    kind.__name__: kind
    for layout in ("csr", "csc", "coo")
    for kind in (getattr(sparse, f"{layout}_matrix"), getattr(sparse, f"{layout}_array"))
}


class TooLarge(Exception):
    """A value is too large to send. Values are never truncated."""


def _take_apart(array: Any) -> tuple[Any, ...]:
    if array.nbytes > MAX_ARRAY_BYTES:
        raise TooLarge
    require(array.dtype == object or not array.dtype.hasobject)
    order = "F" if array.flags.fnc else "C"  # the memory order affects how sums are rounded
    content = array.ravel(order).tolist() if array.dtype == object else array.tobytes(order)
    return dtype_to_descr(array.dtype), array.shape, order, content


def _array(description: Any, shape: tuple[int, ...], order: Any, content: Any) -> Any:
    require(all(type(length) is int and length >= 0 for length in shape))
    if isinstance(content, list):
        flat = np.fromiter(content, object, len(content))
    else:
        dtype = descr_to_dtype(description)
        require(not dtype.hasobject and len(content) == dtype.itemsize * math.prod(shape))
        flat = np.frombuffer(content, dtype).copy()
    return flat.reshape(shape, order=order)


def _overwrite(old: Any, new: Any) -> None:
    require(old.dtype == new.dtype and old.size == new.size)
    if old.shape != new.shape:
        # Safe: the size is the same, so nothing is reallocated.
        old.resize(new.shape, refcheck=False)
    if old.flags.writeable:
        old[...] = new


def _scalar(array: Any) -> Any:
    require(array.ndim == 0 and array.dtype != object)
    return array[()]


def _masked(data: Any, mask: Any) -> Any:
    require(mask.dtype == bool and mask.shape in ((), data.shape))
    return np.ma.MaskedArray(data, mask if mask.ndim else np.ma.nomask)


def _sparse_parts(matrix: Any) -> tuple[Any, ...]:
    is_listed = matrix.format == "coo"
    first, second = (matrix.row, matrix.col) if is_listed else (matrix.indices, matrix.indptr)
    return type(matrix).__name__, *matrix.shape, matrix.data, first, second


def _sparse(kind: str, rows: int, columns: int, data: Any, first: Any, second: Any) -> Any:
    """Build a sparse matrix, checking its indices in full: SciPy's compiled code trusts them."""
    require(data.dtype.kind in "biufc" and first.dtype.kind == second.dtype.kind == "i")
    if kind.startswith("coo"):
        return SPARSE[kind]((data, (first, second)), shape=(rows, columns))
    require((second[1:] >= second[:-1]).all())
    matrix = SPARSE[kind]((data, first, second), shape=(rows, columns))
    matrix.check_format(full_check=True)
    return matrix


ARRAY_KINDS = (
    Kind(
        "array",
        np.ndarray,
        _take_apart,
        _array,
        ((str, list), tuple, str, (bytes, list)),
        _overwrite,
    ),
    Kind("float64", np.float64, lambda number: [float(number)], np.float64, (float,)),
    Kind("int64", np.int64, lambda number: [int(number)], np.int64, (int,)),
    Kind("scalar", SCALARS, lambda number: [np.asarray(number)], _scalar, (np.ndarray,)),
    Kind("dtype", DTYPES, lambda dtype: [dtype_to_descr(dtype)], descr_to_dtype, ((str, list),)),
    Kind("matrix", np.matrix, lambda m: [np.asarray(m)], np.asmatrix, (np.ndarray,), _overwrite),
    Kind(
        "masked",
        np.ma.MaskedArray,
        lambda array: (np.asarray(array.data), np.asarray(array.mask)),
        _masked,
        (np.ndarray, np.ndarray),
    ),
    Kind(
        "sparse", tuple(SPARSE.values()), _sparse_parts, _sparse, (str, int, int, *[np.ndarray] * 3)
    ),
)
