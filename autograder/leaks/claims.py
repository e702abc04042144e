"""Claims that held-out rows affect nothing, and the differences between runs that refute them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from autograder.leaks import changes
from autograder.leaks.records import Edit, Event, Record, Rows, alike, as_rows
from autograder.leaks.scorings import Scoring, scorings


@dataclass(frozen=True)
class Difference:
    what: Literal["model", "rows", "inputs", "choice", "flipped", "result", "unclear"]
    event: Event | None = None  # where it shows in the unchanged run; None for the result


UNCLEAR = Difference("unclear")  # the change proves nothing: the code failed, or the split moved


def altered(edits: Sequence[Edit]) -> Rows:
    """The rows whose features change."""
    rows = [edit.rows for edit in edits if edit.style in changes.OF_FEATURES]
    return np.concatenate([as_rows(), *rows])


def changes_labels(edits: Sequence[Edit]) -> bool:
    return any(edit.style not in changes.OF_FEATURES for edit in edits)


class Claim:
    """A claim that these held-out rows do not affect some part of the run."""

    model: Event | None = None  # the fit that the rows must not affect

    def __init__(self, base: Record, rows: Rows, label: str) -> None:
        self.base, self.rows, self.label = base, rows, label or base.label

    def difference(self, other: Record, edits: Sequence[Edit]) -> Difference | None:
        raise NotImplementedError


class UnusedRowsClaim(Claim):
    """The rows must affect nothing: neither the result, nor what `step` learns."""

    def __init__(
        self,
        base: Record,
        rows: Rows,
        is_same: Callable[[Record], bool],
        step: Event | None = None,
        *,
        is_split_given: bool = False,
    ) -> None:
        super().__init__(base, rows, "")
        self._is_same, self.model, self._is_split_given = is_same, step, is_split_given

    def difference(self, other: Record, edits: Sequence[Edit]) -> Difference | None:
        if other.failure:
            return UNCLEAR
        step, fits = self.model, other.fits()
        is_repeated = not step or any(alike(fit.learned, step.learned) for fit in fits)
        if is_repeated and self._is_same(other):
            return None
        # A stratified split rightly changes with the labels, so that proves nothing.
        pairs = list(zip(self.base.fits(), fits, strict=False))
        is_moved = any(a.site == b.site and not np.array_equal(a.rows, b.rows) for a, b in pairs)
        if changes_labels(edits) and is_moved and not self._is_split_given:
            return UNCLEAR
        return Difference("result") if is_repeated else Difference("model", step)


class ScoreClaim(Claim):
    """The rows must affect neither the model that is scored on them, nor each other's inputs."""

    def __init__(self, base: Record, scoring: Scoring, *, checks_relabelled: bool = False) -> None:
        rows = np.unique(scoring.rows)
        seen_last = np.argsort(np.isin(rows, scoring.model.rows), kind="stable")
        super().__init__(base, rows[seen_last], scoring.model.label)
        self.scoring, self.model = scoring, scoring.model
        self._checks_relabelled = checks_relabelled

    def difference(self, other: Record, edits: Sequence[Edit]) -> Difference | None:
        here = [s for s in scorings(other) if s.event.site == self.scoring.event.site]
        return self._difference(self.scoring, here, other, edits)

    def _difference(
        self, old: Scoring, now: list[Scoring], other: Record, edits: Sequence[Edit]
    ) -> Difference | None:
        """Compare a scoring with `now`, its possible counterparts in the changed run."""
        changed, now = altered(edits), [new for new in now if _covers(new, old.rows)]
        if now and self._has_made_up_rows(old, changed) and not _is_among(old.model, other):
            return Difference("model", old.model)  # the synthetic rows have changed too
        if not (now := [new for new in now if _has_arrived(old, new, changed)]):
            return UNCLEAR
        if any(new.model.repeats(old.model) for new in now):
            edited = [row for edit in edits for row in edit.rows]
            intact = np.setdiff1d(old.rows, changed if self._checks_relabelled else edited)
            difference = self._of_inputs(old, [*now, *scorings(other)], intact)
        else:
            difference = self._of_model(old, now, other, edits)
        return difference if not difference or self._is_comparable(old, other) else UNCLEAR

    def _of_inputs(self, old: Scoring, now: list[Scoring], intact: Rows) -> Difference | None:
        """Compare the inputs of unchanged rows.

        One match suffices: other calls may shuffle them.
        """
        before = [old, *(s for s in scorings(self.base) if s.model is old.model)]
        after = [s for s in now if s.model.repeats(old.model) and _covers(s, intact)]
        if any(a.treats_alike(b, intact) for a in before if _covers(a, intact) for b in after):
            return None
        return Difference("inputs", old.event) if after else UNCLEAR

    def _of_model(
        self, old: Scoring, now: list[Scoring], other: Record, edits: Sequence[Edit]
    ) -> Difference:
        model = old.model
        new = max(now, key=lambda s: (s.model.site == model.site, np.isin(s.rows, old.rows).mean()))
        was_there = _is_among(new.model, self.base)
        if _has_crossed(old, new):
            return UNCLEAR
        if was_there and _is_among(model, other):
            return Difference("choice", old.event)
        if set(model.known_rows) != set(new.model.known_rows):
            return UNCLEAR if changes_labels(edits) else Difference("rows", model)
        # A different model proves nothing if an earlier step left the global random state
        # different.
        return (
            Difference("model", model)
            if was_there or model.random_state == new.model.random_state
            else UNCLEAR
        )

    def _has_made_up_rows(self, old: Scoring, changed: Rows) -> bool:
        """Whether some scored rows are synthetic, from a sampler that saw the changed rows."""
        has_sampled = any(np.isin(changed, fit.rows).any() for fit in self.base.fits("sampler"))
        return has_sampled and len(old.event.known_rows) < 0.95 * len(old.event.rows)

    def _is_comparable(self, old: Scoring, other: Record) -> bool:
        """Whether the categories found in all rows are unchanged. Listing them is not a leak."""
        trained, known = len(np.unique(old.model.rows)), {v for _, v in self.base.vocabularies}
        of_all = (v for size, v in other.vocabularies if size > trained or size == len(old.rows))
        return known.issuperset(of_all)


# A function that finds the metric behind a returned number, and the scorings that give it.
Explain = Callable[[Record], tuple[str, list[Scoring]]]


class ReturnedScoreClaim(ScoreClaim):
    """The same claim, for the model behind a returned score. Any other model may leak."""

    def __init__(self, base: Record, explain: Explain, candidates: list[Scoring]) -> None:
        super().__init__(base, candidates[-1], checks_relabelled=True)
        # Two models can give the same number by chance. One of them must pass every experiment.
        self._explain, self._candidates = explain, candidates
        self.metrics = [explain(base)[0]]  # one per run; "" if no known metric gives the number

    def difference(self, other: Record, edits: Sequence[Edit]) -> Difference | None:
        if other.failure:
            return UNCLEAR
        metric, now = self._explain(other)
        pool = now if metric and self.metrics[0] else [*scorings(other), *now]
        differences = {old: self._difference(old, pool, other, edits) for old in self._candidates}
        if pool is not now:  # no metric matched, so the number's model is unknown
            differences |= {
                old: UNCLEAR
                for old, difference in differences.items()
                if difference and difference.what != "inputs" and _is_among(old.model, other)
            }
        if not (alive := [old for old, difference in differences.items() if not difference]):
            moved = [old for old in differences if not _is_among(old.model, other)]
            likeliest = (moved or self._candidates)[-1]
            return UNCLEAR if UNCLEAR in differences.values() else differences[likeliest]
        self._candidates, self.scoring = alive, alive[-1]
        self.metrics += [] if len(altered(edits)) else [metric]
        return Difference("flipped") if (self.metrics[0], metric) == ("auc", "inverted") else None


def _covers(scoring: Scoring, rows: Rows) -> bool:
    return not len(rows) or bool(np.isin(rows, scoring.rows).mean() > 0.4)


def _is_among(model: Event, record: Record) -> bool:
    return any(fit.site == model.site and fit.repeats(model) for fit in record.fits("model"))


def _has_arrived(old: Scoring, new: Scoring, changed: Rows) -> bool:
    """Whether the change reached the scored rows. If not, the rows were misidentified."""
    before, after = old.inputs_of(new, changed)
    is_all_there = len(before) == np.isin(np.unique(old.rows), changed).sum()
    return bool(is_all_there and (not len(before) or np.mean(~np.isclose(before, after)) > 1 / 3))


def _has_crossed(old: Scoring, new: Scoring) -> bool:
    """Whether a row has moved to the other side of the split."""
    held_out, trained = old.rows[~old.is_seen], np.setdiff1d(old.model.known_rows, old.rows)
    return bool(
        np.isin(held_out, new.model.rows).any() or np.isin(trained, new.rows[~new.is_seen]).any()
    )
