"""Looks for leaks in a whole program, which is run again from its start."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from autograder.leaks import marking, tuning, verdicts
from autograder.leaks.claims import ScoreClaim
from autograder.leaks.experiment import Experiment, Run, halves
from autograder.leaks.records import MAX_DEPTH, ROWS_PER_SOURCE, Edit, Event, Record, Rows, Trial
from autograder.leaks.scorings import Scoring, scorings
from autograder.leaks.verdicts import LeakVerdict

MAX_ROUNDS = 8
FEW = 6  # the fewest rows worth changing for an evaluation


def _held_out(own: list[Scoring], test_sides: set[frozenset[int]]) -> list[Scoring]:
    """Among one model's scorings, those of its test set, even one that overlaps training."""
    sets = {s: frozenset(s.rows.tolist()) for s in own}
    trained = frozenset(own[0].model.known_rows.tolist())
    apart = [s for s in own if sets[s].isdisjoint(trained)]
    if not any(trained.isdisjoint(s.event.known_rows.tolist()) for s in own):
        mixed = [s for s in own if s not in apart and not sets[s] >= trained]
        if overlapping := [
            s
            for s in own
            if (sets[s] in test_sides and s not in apart)
            or (s in mixed and not sets[s] <= trained and len(sets[s]) > len(trained) / 10)
        ]:
            return overlapping
    largest = [s for s in apart if not any(sets[s] < sets[other] for other in apart)]
    return [s for s in apart if sets[s] in test_sides] or largest


def evaluations(record: Record) -> list[Scoring]:
    """The scorings that are meant as tests: not of training rows, nor after a final refit."""
    test_sides = {frozenset(split.known_rows.tolist()) for split in record.of("split")}
    by_model: dict[Event, list[Scoring]] = {}
    for scoring in scorings(record):
        is_labelled = not scoring.model.label or not np.isnan(scoring.labels).all()
        is_identified = len(scoring.rows) >= len(scoring.event.rows) / 10
        if is_labelled and is_identified and len(scoring.model.known_rows):
            by_model.setdefault(scoring.model, []).append(scoring)
    found = [s for own in by_model.values() for s in _held_out(own, test_sides)]
    # A search's own folds count only if nothing else does.
    found = [s for s in found if s.event.parent is None] or found
    if not found:  # a manual split may have sliced both parts from the same end
        every = (scoring for own in by_model.values() for scoring in own)
        split = (s for s in every if len(s.model.rows) < 0.95 * min(record.sizes))
        found = [s for s in split if 0.1 < len(s.rows) / len(s.model.rows) < 0.9]
    return _without_validations(sorted(found, key=lambda scoring: scoring.event.number))


def _without_validations(found: list[Scoring]) -> list[Scoring]:
    """Drop validation sets: rows may guide choices if separate, untouched rows are the test."""
    sides = {s: (frozenset(s.rows.tolist()), frozenset(s.model.known_rows.tolist())) for s in found}
    last = {pair: s.event.number for s, pair in sides.items()}

    def is_validation(own: tuple[frozenset[int], frozenset[int]]) -> bool:
        return any(
            test.isdisjoint(own[0])
            and test.isdisjoint(own[1])
            and not train.isdisjoint(own[1])
            and (last[test, train] > last[own] or not train.isdisjoint(own[0]))
            for test, train in last
        )

    validations = set(filter(is_validation, last))
    return [s for s in found if sides[s] not in validations] or found


def _with_their_groups(claim: ScoreClaim, rows: Rows) -> Rows:
    """Extend the rows to whole groups: in a grouped split, a row may depend on its group."""
    for pin in claim.base.pins.values():
        if len(pin.groups):
            own = pin.rows[np.isin(pin.groups, pin.groups[np.isin(pin.rows, rows)])]
            return np.union1d(rows, np.intersect1d(own, claim.rows))
    return rows


def _rounds(claims: list[ScoreClaim]) -> Iterator[tuple[Rows, list[ScoreClaim]]]:
    """Group the claims by shared held-out rows, so that one run tests a whole group."""
    waiting, share = sorted(claims, key=lambda claim: -len(claim.rows)), 0.4
    while waiting:
        first, group = waiting[0], []
        rows = first.rows
        for claim in waiting:
            shared = rows[np.isin(rows, claim.rows)]
            is_enough = len(shared) >= max(min(FEW, len(claim.rows)), share * len(first.rows))
            if claim is first or (is_enough and claim.label == first.label):
                rows = shared
                group.append(claim)
        count = min(len(halves(claim.rows)[0]) for claim in group)
        yield _with_their_groups(first, rows[-count:]), group
        waiting, share = [claim for claim in waiting if claim not in group], 0


def _further_styles(base: Record, claim: ScoreClaim, rows: Rows) -> Iterator[str]:
    scoring, model = claim.scoring, claim.scoring.model
    earlier = (step for step in verdicts.suspects(base, rows) if step.number < model.number)
    if any("model" not in step.roles and step.site != model.site for step in earlier):
        yield "beyond"  # this also changes numeric columns that look categorical
    used = np.union1d(scoring.model.known_rows, scoring.rows)
    if len(used) < base.sizes[rows[0] // ROWS_PER_SOURCE]:
        yield "inward"  # some rows were dropped, perhaps as outliers


def examine(run: Run, base: Record) -> LeakVerdict:
    if base.failure:
        return LeakVerdict(doubt="failed")
    has_unknown_rows = any(len(fit.known_rows) < len(fit.rows) / 2 for fit in base.fits("model"))
    if not (found := evaluations(base)) and has_unknown_rows:
        marking.identify(run, base)
        if not (found := evaluations(base)):
            return _examine_later_steps(run)
    return _examine(run, base, found) if found else LeakVerdict(doubt="no_evaluation")


def _examine_later_steps(run: Run) -> LeakVerdict:
    """Treat an unidentified table, such as a join, as a source. Earlier steps go untested."""

    def adopting(trial: Trial) -> Record:
        return run(replace(trial, adopts=True))

    found = evaluations(base := adopting(Trial()))
    return LeakVerdict(_examine(adopting, base, found).leaks if found else [], "lost_rows")


def _examine(run: Run, base: Record, found: list[Scoring]) -> LeakVerdict:
    # In a loop over splits, test the last iteration: it also shows state left by earlier ones.
    last = {scoring.event.site: scoring.rows for scoring in found}
    claims = [ScoreClaim(base, s) for s in found if np.array_equal(s.rows, last[s.event.site])]
    experiment, standing = Experiment(run, base), []
    tested = {claim.model.number for claim in claims if claim.model}
    sites = {e.site for e in base.of("predict") if e.owner in tested and len(e.known_rows)}
    if all(len(site) in range(1, MAX_DEPTH) for site in sites):
        # Stop early: later plots can be very slow.
        experiment.until = max(site[-1] for site in sites)
    for turn, (rows, group) in enumerate(_rounds(claims)):
        if turn == MAX_ROUNDS:
            experiment.verdict.doubt = "too_many"
            break
        for claim in group:
            edits = Edit("outward", rows), Edit("opposite", rows)
            if experiment.test(claim, *edits, is_needed=True) and all(
                experiment.test(claim, Edit(style, rows))
                for style in (_further_styles(base, claim, rows) if not turn else ())
            ):
                standing.append(claim)
    experiment.until = None
    tuning.examine(experiment, standing)
    experiment.verdict.has_clean_model = bool(standing)
    return experiment.verdict
