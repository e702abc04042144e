"""The pandas types that are sent by value, with their labels and dtypes."""

import datetime
from operator import attrgetter
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from pandas.api.types import pandas_dtype

from autograder.boundary.arrays import MAX_ARRAY_BYTES, TooLarge
from autograder.boundary.kinds import ZONE, Kind, constant, require

COLUMN = (np.ndarray, ExtensionArray)
INDEXES = (
    pd.Index, pd.CategoricalIndex, pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex,
    pd.IntervalIndex,
)  # fmt: skip
# Extension arrays that are rebuilt from their items, and dtypes rebuilt from their names.
BY_ITEMS = (
    "IntegerArray", "FloatingArray", "BooleanArray", "StringArray", "ArrowStringArray",
    "PeriodArray", "IntervalArray", "SparseArray", "ArrowExtensionArray",
)  # fmt: skip
BY_NAME = tuple(
    getattr(pd, name)
    for name in pd.__all__
    if name.endswith("Dtype") and name not in ("CategoricalDtype", "StringDtype")
)


def _column(holder: Any) -> Any:
    return holder.to_numpy() if isinstance(holder.dtype, np.dtype) else holder.array


def _flat(values: Any) -> Any:
    require(values.ndim == 1)
    return values


def _index_parts(index: Any) -> tuple[Any, ...]:
    has_step = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
    return _column(index), index.name, index.freqstr if has_step else None


def _index(values: Any, name: Any, step: str | None) -> Any:
    index = pd.Index(_flat(values), dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=step) if step else index


def _multi_index(levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    require(all(issubclass(type(level), pd.Index) for level in levels))
    require(all(type(code) is np.ndarray for code in codes))
    return pd.MultiIndex([_listed(level) for level in levels], codes, names=names)


def _listed(index: Any) -> Any:
    """Limit an index's length: a few bytes can describe a huge `RangeIndex`."""
    require(len(index) <= MAX_ARRAY_BYTES // 8)
    return index


def _series(values: Any, index: Any = None, name: Any = None) -> Any:
    require(index is None or len(index) == len(values))
    return pd.Series(_flat(values), index, values.dtype, name, copy=False)


def _frame_parts(frame: Any) -> tuple[Any, ...]:
    if frame.size > MAX_ARRAY_BYTES // 8:
        raise TooLarge
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        return frame.to_numpy(), frame.index, frame.columns, frame.attrs
    return [_column(series) for _, series in frame.items()], frame.index, frame.columns, frame.attrs


def _frame(content: Any, index: Any, columns: Any, attrs: dict[Any, Any]) -> Any:
    frame = _table(content, index, columns)
    frame.attrs = attrs
    return frame


def _table(content: Any, index: Any, columns: Any) -> Any:
    if isinstance(content, np.ndarray):
        require(content.shape == (len(_listed(index)), len(_listed(columns))))
        return pd.DataFrame(content, index, columns, content.dtype, copy=False)
    require(all(issubclass(type(one), COLUMN) and len(one) == len(index) for one in content))
    rows = pd.RangeIndex(len(index))
    frame = pd.DataFrame(dict(enumerate(map(_series, content))), rows, copy=False)
    frame.index, frame.columns = index, columns
    return frame


def _reinitialise(old: Any, new: Any) -> None:
    old.__init__(new)


def _in_utc(moments: Any) -> tuple[Any, Any]:
    naive = moments.tz_convert(None) if moments.tz else moments
    return naive.to_numpy(), moments.tz


def _in_zone(moments: Any, zone: datetime.tzinfo | None) -> Any:
    return moments.tz_localize("UTC").tz_convert(zone) if zone else moments


def _times(values: Any) -> Any:
    require(values.dtype.kind in "mM")
    return pd.array(_flat(values))


def _named_dtype(dtype: Any) -> list[str]:
    require(pandas_dtype(str(dtype)) == dtype)
    return [str(dtype)]


def _text_dtype(storage: str, has_na: bool) -> Any:
    return pd.StringDtype(storage) if has_na else pd.StringDtype(storage, np.nan)


def _categorical(codes: Any, dtype: Any) -> Any:
    return pd.Categorical.from_codes(_flat(codes), dtype=dtype)


FRAME_KINDS = (
    Kind(
        "frame",
        pd.DataFrame,
        _frame_parts,
        _frame,
        ((np.ndarray, list), pd.Index, pd.Index, dict),
        _reinitialise,
    ),
    Kind(
        "series",
        pd.Series,
        lambda series: (_column(series), series.index, series.name),
        _series,
        (COLUMN, pd.Index, object),
        _reinitialise,
    ),
    Kind("index", INDEXES, _index_parts, _index, (COLUMN, object, (str, NoneType))),
    Kind(
        "rangeindex",
        pd.RangeIndex,
        attrgetter("start", "stop", "step", "name"),
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
        (int, int, int, object),
    ),
    Kind(
        "multiindex",
        pd.MultiIndex,
        lambda index: (list(index.levels), [np.asarray(c) for c in index.codes], list(index.names)),
        _multi_index,
        (list, list, list),
    ),
    Kind(
        "categorical",
        pd.Categorical,
        attrgetter("codes", "dtype"),
        _categorical,
        (np.ndarray, pd.CategoricalDtype),
    ),
    Kind(
        "extension",
        tuple(getattr(pd.arrays, name) for name in BY_ITEMS),
        lambda values: (np.asarray(values, object), values.dtype),
        lambda items, dtype: pd.array(_flat(items), dtype),
        (np.ndarray, ExtensionDtype),
    ),
    Kind(
        "datetimes",
        pd.arrays.DatetimeArray,
        _in_utc,
        lambda values, zone: _in_zone(_times(values), zone),
        (np.ndarray, ZONE),
    ),
    Kind("timedeltas", pd.arrays.TimedeltaArray, lambda a: [a.to_numpy()], _times, (np.ndarray,)),
    Kind(
        "categories",
        pd.CategoricalDtype,
        attrgetter("categories", "ordered"),
        lambda among, ordered: pd.CategoricalDtype(_listed(among), ordered),
        (pd.Index, (bool, NoneType)),
    ),
    Kind(
        "text", pd.StringDtype, lambda d: (d.storage, d.na_value is pd.NA), _text_dtype, (str, bool)
    ),
    Kind("nameddtype", BY_NAME, _named_dtype, pandas_dtype, (str,)),
    Kind(
        "timestamp",
        pd.Timestamp,
        _in_utc,
        lambda moment, zone: _in_zone(pd.Timestamp(moment), zone),
        (np.datetime64, ZONE),
    ),
    Kind("duration", pd.Timedelta, lambda d: [d.to_numpy()], pd.Timedelta, (np.timedelta64,)),
    Kind(
        "period",
        pd.Period,
        attrgetter("ordinal", "freqstr"),
        lambda ordinal, step: pd.Period(ordinal=ordinal, freq=step),
        (int, str),
    ),
    Kind(
        "interval",
        pd.Interval,
        attrgetter("left", "right", "closed"),
        pd.Interval,
        (object, object, str),
    ),
    constant("na", pd.NA),
    constant("nat", pd.NaT),
)
