"""The ways to change rows. Each column keeps its type, missing values and set of categories."""

import re
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

Column = Any  # a NumPy array of any type
FEW = 12  # a numeric column with at most this many distinct values may be categorical
NEW_WORDS = " zebrawood quillwort" * 20


def _is_number(values: Column) -> bool:
    return values.dtype.kind in "iuf"


def _is_measured(values: Column) -> bool:
    return _is_number(values) and len(np.unique(values)) > min(FEW, max(2, len(values) / 3))


def _is_prose(values: Column) -> bool:
    if _is_number(values):
        return False
    words = [len(text.split()) for text in set(map(str, values[:100]))]
    return len(words) > len(values[:100]) / 2 and sum(words) >= 3 * len(words)


def _like(new: Column, values: Column) -> Column:
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        new = new.clip(limits.min, limits.max)
    return new if (values % 1).any() else new.round()


def _beyond(values: Column, at: Any, rng: Generator) -> Column:
    """Values far outside the column's range. A non-negative column stays non-negative."""
    if not _is_number(values):
        return _within(values, at, rng)
    noise, spread = rng.normal(size=len(at)), values.std() or 1.0
    if values.min() >= 0:
        return _like(values.max() + spread * (1 + 10 * np.abs(noise)), values)
    return _like(values.mean() + spread * (10 + 30 * noise), values)


def _within(values: Column, at: Any, rng: Generator) -> Column:
    """Values that already occur among these rows, so they pass the same filters and groupings.

    The first row with each value keeps it, so that no category disappears.
    """
    codes, kinds = pd.factorize(values)
    if _is_measured(values):
        new = rng.choice(np.sort(values[at])[-1 - len(at) // 10 :], len(at))
    else:  # use the second most common value, which may change the mode
        common = np.argsort(-np.bincount(codes), kind="stable")
        new = kinds[common[np.isin(common, codes[at])][:2][-1]]
    return np.where(np.isin(at, np.unique(codes, return_index=True)[1]), values[at], new)


def _outward(values: Column, at: Any, rng: Generator) -> Column:
    if _is_prose(values):  # append words of other rows, and words that no row has
        known = " ".join(re.findall(r"[^\W\d]+", " ".join(map(str, values[:5])))[:60])
        return np.array([f"{text} {known}{NEW_WORDS}" for text in values[at]], object)
    return (_beyond if _is_measured(values) else _within)(values, at, rng)


def _inward(values: Column, at: Any, rng: Generator) -> Column:
    """Values near the median, which narrow the limits of an outlier filter."""
    if not _is_measured(values):
        return values[at]
    low, high = np.quantile(values, [0.4, 0.6])
    return _like(rng.uniform(low, high, len(at)), values)


def _blurred(values: Column, at: Any, rng: Generator) -> Column:
    """Values with added noise, which favours a model that uses more columns."""
    if not _is_measured(values):
        return values[at]
    return _like(values[at] + 2 * values.std() * rng.normal(size=len(at)), values)


def _blank(values: Column, at: Any, rng: Generator) -> Column:
    return values[at] * np.nan if values.dtype.kind == "f" and rng.random() < 0.5 else values[at]


def _typical(values: Column, at: Any, rng: Generator) -> Column:
    return np.repeat(np.median(values) if _is_measured(values) else values[0], len(at))


def _opposite(values: Column, at: Any, rng: Generator) -> Column:
    """The next class, or a number from the other half of the range."""
    codes, kinds = pd.factorize(values, sort=_is_number(values))
    step = len(kinds) // 2 if _is_measured(values) else 1
    is_last_one = np.bincount(np.delete(codes, at), minlength=len(kinds))[codes[at]] == 0
    new = kinds[(codes[at] + step) % len(kinds)]
    return np.where(is_last_one & (not _is_measured(values)), values[at], new)


Style = Callable[[Column, Any, Generator], Column]
OF_FEATURES: dict[str, Style] = {
    "outward": _outward, "beyond": _beyond, "within": _within, "inward": _inward,
    "blurred": _blurred, "blank": _blank, "typical": _typical,
}  # fmt: skip
OF_LABELS: dict[str, Style] = {"opposite": _opposite, "one_label": _within}
COPIED = "copied"  # the style that gives rows the labels of other rows


def changed(column: Column, positions: Any, style: str) -> Column:
    """A copy of the column with these positions changed. Equal columns get equal changes."""
    is_there = ~pd.isna(column)
    if column.dtype.kind == "f":
        is_there &= np.isfinite(column)
    values, result = column[is_there], column.copy()
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("integer", "floating"):
        values = np.array(values.tolist())
    targets = positions if style == "typical" else positions[is_there[positions]]
    if len(targets) and len(values):
        at = (np.cumsum(is_there)[targets] - 1).clip(0)
        rng = np.random.default_rng(zlib.crc32(repr(values[:20].tolist()).encode()))
        result[targets] = (OF_FEATURES | OF_LABELS)[style](values, at, rng)
    return result
