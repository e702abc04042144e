"""The experiment: change held-out rows at the source, run the code again, and compare."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from autograder.leaks import marking, verdicts
from autograder.leaks.claims import UNCLEAR, Claim, Difference, changes_labels
from autograder.leaks.locating import Trail
from autograder.leaks.records import Edit, Record, Rows, Trial, as_rows
from autograder.leaks.verdicts import LeakVerdict
from autograder.model.failure import Place

Run = Callable[[Trial], Record]
GENTLER = ("within", "inward")  # fallback styles, for code that fails on unseen values


def first_run(run: Run, record: Record) -> Record:
    """Complete the record of the unchanged run, by identifying rows that it could not."""
    if not record.failure and any(map(marking.has_unknown_rows, record.events.values())):
        marking.identify(run, record)
    return record


class Experiment:
    def __init__(self, run: Run, base: Record) -> None:
        self._run, self.base, self.verdict = run, base, LeakVerdict()
        self.until: Place | None = None  # reruns may stop after this line
        self._records: dict[object, Record] = {}

    def record(self, *edits: Edit, traced: Rows | None = None) -> Record:
        """Run the code with these edits and the first run's splits. Results are cached."""
        key = [(e.style, e.label, e.rows.tobytes(), e.donors.tobytes()) for e in edits]
        known = *key, self.until, None if traced is None else traced.tobytes()
        if known not in self._records:
            self._records[known] = record = self._run(
                Trial(edits, self.base.pins, traced, self.until)
            )
            marking.borrow(self.base, record, is_split_same=not changes_labels(edits))
        return self._records[known]

    def test(self, claim: Claim, *edits: Edit, is_needed: bool = False) -> bool:
        """Whether the claim survives these edits. If a needed edit proves nothing, set a doubt."""
        edits = tuple(replace(edit, label=claim.label) for edit in edits)
        if not claim.difference(
            self.record(*edits), edits
        ):  # usually one run with all edits is enough
            return True
        for edit in edits:
            has_gentler = is_needed and not changes_labels([edit])
            for style in (edit.style, *(GENTLER if has_gentler else ())):
                alone = (replace(edit, style=style),)
                if (difference := claim.difference(self.record(*alone), alone)) is not UNCLEAR:
                    break
            if difference is UNCLEAR and has_gentler:
                self.verdict.doubt = "refused"
                return False
            if difference and difference is not UNCLEAR:
                self._confirm(claim, alone)
                return False
        return True

    def _confirm(self, claim: Claim, edits: Sequence[Edit]) -> None:
        """Record a leak if the difference recurs with the edit, and not in an unchanged run."""
        rows, model = edits[0].rows, claim.model
        for traced in (rows, as_rows()):
            # If tracing takes too long, confirm without finding the line.
            control, again = (self.record(*e, traced=traced) for e in ((), edits))
            difference = None if claim.difference(control, ()) else claim.difference(again, edits)
            if difference and difference is not UNCLEAR:
                is_shared = bool(model and np.isin(rows, model.rows).any())
                trail = Trail(control, again, _start(control, difference), follows_copies=is_shared)
                self.verdict.add(*verdicts.named(claim, difference, edits, trail))
                return
        self.verdict.doubt = "unrepeatable"


def _start(control: Record, difference: Difference) -> int | None:
    """The statement in which the difference shows. For a result, it is the function's last."""
    if difference.event:
        twin = control.events.get(difference.event.number)
        return twin.statement if twin else None
    return max((n for n, s in enumerate(control.statements) if s.caller is None), default=None)


def halves(rows: Rows) -> tuple[Rows, Rows]:
    """The later half first: lagged features of the earlier half cannot depend on it."""
    return rows[len(rows) // 2 :], rows[: len(rows) // 2]
