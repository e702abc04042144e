"""Looks for a leak in a function, which is called again with changed arguments."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from autograder.leaks import choices, programs, verdicts
from autograder.leaks.claims import Claim, Explain, ReturnedScoreClaim, UnusedRowsClaim
from autograder.leaks.experiment import Experiment, Run, first_run, halves
from autograder.leaks.records import Edit, Record, alike, as_numbers, as_rows
from autograder.leaks.scorings import Scoring, metrics, reads_as, roc_auc, scorings
from autograder.leaks.tables import digest
from autograder.leaks.verdicts import LeakVerdict

MAX_CANDIDATES, MAX_NUMBERS = 3, 500


def first_change(claim: Claim) -> tuple[Edit, Edit]:
    """Edits that change the features of half of the rows, and the labels of all."""
    half, _ = halves(claim.rows)
    return Edit("outward", half, claim.label), Edit("opposite", claim.rows, claim.label)


def change_rows(experiment: Experiment, claim: Claim, *, twice: bool = True) -> bool:
    one, other = halves(claim.rows)
    if not experiment.test(claim, *first_change(claim), is_needed=True):
        return False
    return not twice or experiment.test(claim, Edit("beyond", other), Edit("one_label", one))


def forced_labels(base: Record, own: Scoring) -> Iterator[Edit]:
    """Relabellings that favour or disfavour each of the models most different from this one."""
    held = own.only(np.unique(own.rows, return_index=True)[1])
    if np.isnan(held.labels).any() or not (winner := choices.candidates([own], held.rows)):
        return
    found = choices.candidates([s for s in scorings(base) if s.model is not own.model], held.rows)
    for candidate in sorted(filter(winner[0].gap, found), key=winner[0].gap)[::-1][:MAX_CANDIDATES]:
        for wanted in choices.favouring(candidate, winner[0]):
            yield choices.relabelled(held, wanted)
        for wanted in list(choices.favouring(winner[0], candidate))[1:]:
            yield choices.relabelled(held, wanted)


def force_choices(experiment: Experiment, claim: ReturnedScoreClaim) -> bool:
    """Test labels under which the model is bad, perfect, and worse than each other candidate."""
    own = claim.scoring
    edits = [Edit("opposite", claim.rows), *forced_labels(claim.base, own)]
    if not np.isnan(own.labels).any():
        is_ranked = "classifier" in own.model.roles and not np.isnan(own.scores).any()
        perfect = own.scores > np.median(own.scores) if is_ranked else own.decided
        edits.insert(1, choices.relabelled(own, perfect.astype(float)))
    return all(experiment.test(claim, edit) for edit in edits)


def leave_unused(experiment: Experiment, claim: UnusedRowsClaim) -> bool:
    """Test that the rows affect nothing at all. Returns whether the claim survives."""
    base, rows = claim.base, claim.rows
    if not experiment.test(claim, Edit("outward", rows), Edit("opposite", rows), is_needed=True):
        return False
    scored = [s.only(np.isin(s.rows, rows)) for s in scorings(base)]
    scored = [s for s in scored if len(s.rows)]
    edits = [Edit("inward", rows)] if scored or verdicts.suspects(base, rows) else []
    edits += [Edit("opposite", rows), *forced_labels(base, scored[-1])] if scored else []
    return all(experiment.test(claim, edit) for edit in edits)


def _numbers(thing: Any) -> list[Any]:
    if isinstance(thing, dict):
        thing = list(thing.values())
    with suppress(Exception):
        if isinstance(thing, list | tuple | set) or np.ndim(thing):
            found = [number for part in islice(thing, MAX_NUMBERS) for number in _numbers(part)]
            return found[:MAX_NUMBERS]
    return [thing] if isinstance(thing, int | float | np.number) else []


def _is_same(one: Any, other: Any) -> bool:
    numbers = as_numbers(_numbers(one)), as_numbers(_numbers(other))
    return digest(one) == digest(other) or (0 < len(numbers[0]) < MAX_NUMBERS and alike(*numbers))


def _explaining(position: int) -> Explain:
    def explain(record: Record) -> tuple[str, list[Scoring]]:
        fitting: dict[str, list[Scoring]] = {}
        for number in _numbers(record.returned)[position : position + 1]:
            written = f"{number:.3f}" if round(number, 3) == number else f"{number:.9f}".rstrip("0")
            for scoring in scorings(record):
                inverted = {"inverted": 1 - roc_auc(scoring.labels, scoring.scores)}
                for metric, value in (metrics(scoring) | inverted).items():
                    if reads_as(written, value):
                        fitting.setdefault(metric, []).append(scoring)
        every = list(dict.fromkeys(scoring for found in fitting.values() for scoring in found))
        return next(iter(fitting), ""), every

    return explain


def examine(run: Run, base: Record, unused: Any = None) -> LeakVerdict:
    """Look for leaks. `unused` are rows that must affect nothing; scored rows are found anyway."""
    experiment, numbers = Experiment(run, first_run(run, base)), _numbers(base.returned)
    if not base.sizes:
        return LeakVerdict(doubt="lost_rows")
    everything, evaluations = as_rows(np.arange(base.sizes[0])), programs.evaluations(base)
    is_choice_of_columns = numbers and all(isinstance(n, int | np.integer) for n in numbers)
    if unused is None and is_choice_of_columns and (steps := base.fits("ranker") or base.fits()):
        unused = np.setdiff1d(everything, steps[0].rows)
    if unused is not None:
        if not len(rows := everything[np.asarray(unused)]):
            return LeakVerdict(doubt="no_evaluation")
        claim = UnusedRowsClaim(base, rows, lambda other: _is_same(other.returned, base.returned))
        leave_unused(experiment, claim)
        return experiment.verdict
    explainers = [
        _explaining(at) for at, n in enumerate(numbers) if isinstance(n, float | np.floating)
    ]
    claims = []
    for explain in explainers[:10]:
        behind = {(s.model, s.event) for s in explain(base)[1]}
        if candidates := [s for s in evaluations if (s.model, s.event) in behind]:
            claims.append(ReturnedScoreClaim(base, explain, candidates))
    if not claims:
        verdict = programs.examine(run, base)
        is_aside = verdict.has_clean_model and any(leak.kind != "tuning" for leak in verdict.leaks)
        # The leak may not feed the result.
        return LeakVerdict(doubt="unexplained") if is_aside else verdict
    all(change_rows(experiment, claim) and force_choices(experiment, claim) for claim in claims)
    return experiment.verdict
