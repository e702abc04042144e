"""Words the evidence of a leak: which fit saw how many held-out rows, and from which line."""

from typing import Any

import numpy as np

from autograder.model.finding import Finding
from autograder.probes.lineage import Rows
from autograder.probes.records import Event
from autograder.probes.trace import Trace, known_rows, place_of

LEAKS_BY_ROLE = {
    "search": "leak.search",
    "selector": "leak.selection",
    "imputer": "leak.imputation",
    "scaler": "leak.scaling",
    "classifier": "leak.model",
}
MAX_PICTURED = 8


def held_out_seen(event: Event, held_out: Rows) -> int:
    return len(np.intersect1d(known_rows(event), held_out))


def _learning_steps(trace: Trace) -> list[Event]:
    return [e for e in trace.events if e.action != "predict" and "pipeline" not in e.roles]


def culprits(trace: Trace, held_out: Rows) -> list[Event]:
    """The steps that were given held-out rows, those with a known role first."""
    steps = [event for event in _learning_steps(trace) if held_out_seen(event, held_out)]
    return sorted(steps, key=lambda event: not LEAKS_BY_ROLE.keys() & event.roles)


def _picture(trace: Trace, held_out: Rows) -> dict[str, Any]:
    bars: dict[Any, dict[str, Any]] = {}
    for event in _learning_steps(trace):
        test = held_out_seen(event, held_out)
        train = len(np.unique(known_rows(event))) - test
        bar = {"step": _label(event), "place": place_of(event), "train": train, "test": test}
        if train + test and not any("search" in a.roles for a in trace.ancestors(event)):
            bars.setdefault((event.step, event.place, bool(test)), bar)
    n_test = len(np.unique(held_out))
    fits = list(bars.values())[:MAX_PICTURED]
    return {"train": len(trace.data.y) - n_test, "test": n_test, "fits": fits}


def _label(event: Event) -> str:
    return f"{event.step}.fit" if event.action == "fit" else event.step


def leak(key: str, name: str, trace: Trace, held_out: Rows, step: Event | None = None) -> Finding:
    evidence: dict[str, Any] = {"name": name, "picture": _picture(trace, held_out)}
    if step:
        evidence |= {"step": _label(step), "place": place_of(step)}
        evidence |= {"seen": held_out_seen(step, held_out), "total": len(np.unique(held_out))}
    return Finding(key, **evidence)


def blame(name: str, trace: Trace, held_out: Rows, suspects: list[Event]) -> Finding:
    """The finding for a result that held-out rows are known to shape."""
    if not suspects:
        return leak("leak.by_hand", name, trace, held_out)
    step = suspects[0]
    key = next((key for role, key in LEAKS_BY_ROLE.items() if role in step.roles), "leak.fit")
    return leak(key, name, trace, held_out, step)
