"""Relabels the held-out rows so that another model scores best, to expose a choice made on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from autograder.leaks import changes
from autograder.leaks.records import Edit, Event, Numbers, Rows, as_numbers
from autograder.leaks.scorings import Scoring


@dataclass(eq=False)
class CandidateModel:
    """One model's predictions for the held-out rows, joined over the folds of a search."""

    model: Event
    scores: Numbers  # NaN for rows that it did not predict
    decided: Numbers

    def gap(self, other: "CandidateModel") -> float:
        if "classifier" not in self.model.roles:
            return float(np.nansum(np.abs(self.decided - other.decided)))
        differing = np.sum(np.abs(self.decided - other.decided) > 0)
        return float(differing + np.nansum(np.abs(self.scores - other.scores)) / len(self.scores))


def candidates(scorings: list[Scoring], rows: Rows) -> list[CandidateModel]:
    """The models that predicted any of these rows without training on them. `rows` is sorted."""
    found: dict[object, list[CandidateModel]] = {}
    for scoring in {s.model: s for s in sorted(scorings, key=lambda s: len(s.rows))}.values():
        part, model = scoring.only(np.isin(scoring.rows, rows) & ~scoring.is_seen), scoring.model
        if len(at := np.searchsorted(rows, part.rows)):
            alike = found.setdefault((model.step, model.settings, model.width), [])
            if not alike or not np.isnan(alike[-1].decided[at]).all():
                alike.append(CandidateModel(model, *np.full((2, len(rows)), np.nan)))
            is_chance = np.all((part.scores >= 0) & (part.scores <= 1))
            alike[-1].scores[at] = part.scores if is_chance else expit(part.scores)
            alike[-1].decided[at] = part.decided
    return [candidate for alike in found.values() for candidate in alike]


def relabelled(scoring: Scoring, wanted: Numbers) -> Edit:
    """An edit that gives each row the existing label nearest to `wanted`. NaN means no change."""
    wanted = np.where(np.isnan(wanted), scoring.labels, wanted)
    order = np.argsort(scoring.labels)
    known = scoring.labels[order]
    nearest = np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
    if np.ptp(known[nearest]) == 0:  # metrics reject labels that are all the same
        nearest[0] = len(known) - 1 if known[nearest[0]] == known[0] else 0
    return Edit(changes.COPIED, scoring.rows, scoring.model.label, scoring.rows[order[nearest]])


def favouring(candidate: CandidateModel, over: CandidateModel) -> Iterator[Numbers]:
    """Labels under which one model beats the other: by decisions, by ranking, and by a loss."""
    if "classifier" not in candidate.model.roles:
        yield candidate.decided + np.sign(candidate.decided - over.decided) * 0.3 * np.nanstd(
            candidate.decided
        )
        return
    yield candidate.decided
    is_shared = ~np.isnan(candidate.scores + over.scores)
    for measure in (rankdata, as_numbers) if is_shared.any() else ():
        wanted = np.full(len(is_shared), np.nan)
        lead = measure(candidate.scores[is_shared]) - measure(over.scores[is_shared])
        wanted[is_shared] = np.where(lead, lead > 0, np.nan)
        yield wanted
