"""Global state that tests and student code would share in one process: RNGs and print options."""

import random
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from autograder.boundary.kinds import require

TWISTER_WORDS = 624
TABLE_OPTIONS = (
    "max_rows", "min_rows", "max_columns", "max_colwidth", "max_seq_items", "width", "precision",
    "float_format", "expand_frame_repr", "show_dimensions",
)  # fmt: skip


def current() -> dict[str, Any]:
    numpy: Any = np.random.get_state(legacy=False)
    state = numpy["state"]
    is_usual = numpy["bit_generator"] == "MT19937"
    draws = is_usual and (state["key"].tobytes(), state["pos"], numpy["has_gauss"], numpy["gauss"])
    return {"numpy": draws, "random": random.getstate(), "arrays": np.get_printoptions()}


def table_options() -> dict[str, Any]:
    """The display options of pandas. They are too slow to read at every call, unlike `current`."""
    return {name: pd.get_option(f"display.{name}") for name in TABLE_OPTIONS}


def adopt(changed: dict[str, Any]) -> None:
    """Apply the other side's state, ignoring any invalid setting."""
    for name, value in changed.items():
        with suppress(Exception):
            SETTERS[name](value)


def _set_numpy(state: tuple[Any, ...]) -> None:
    key, position, has_normal, normal = state
    require(0 <= position <= TWISTER_WORDS and any(key))  # NumPy does not validate the state
    np.random.set_state(("MT19937", np.frombuffer(key, np.uint32), position, has_normal, normal))


def _set_tables(options: dict[str, Any]) -> None:
    for name in TABLE_OPTIONS:
        pd.set_option(f"display.{name}", options[name])


SETTERS: dict[str, Any] = {
    "numpy": _set_numpy,
    "random": random.setstate,
    "arrays": lambda options: np.set_printoptions(**options),
    "tables": _set_tables,
}
