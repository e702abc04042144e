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
class Rival:
    """One model's predictions for the held-out rows, joined over the folds of a search."""

    model: Event
    scores: Numbers  # NaN for rows that it did not predict
    decided: Numbers

    def gap(self, other: "Rival") -> float:
        if "classifier" not in self.model.roles:
            return float(np.nansum(np.abs(self.decided - other.decided)))
        differing = np.sum(np.abs(self.decided - other.decided) > 0)
        return float(differing + np.nansum(np.abs(self.scores - other.scores)) / len(self.scores))


def rivals(scorings: list[Scoring], rows: Rows) -> list[Rival]:
    """The models that predicted any of these rows without training on them. `rows` is sorted."""
    found: dict[object, list[Rival]] = {}
    for scoring in {s.model: s for s in sorted(scorings, key=lambda s: len(s.rows))}.values():
        part, model = scoring.only(np.isin(scoring.rows, rows) & ~scoring.is_seen), scoring.model
        if len(at := np.searchsorted(rows, part.rows)):
            alike = found.setdefault((model.step, model.settings, model.width), [])
            if not alike or not np.isnan(alike[-1].decided[at]).all():
                alike.append(Rival(model, *np.full((2, len(rows)), np.nan)))
            is_chance = np.all((part.scores >= 0) & (part.scores <= 1))
            alike[-1].scores[at] = part.scores if is_chance else expit(part.scores)
            alike[-1].decided[at] = part.decided
    return [rival for alike in found.values() for rival in alike]


def relabelled(scoring: Scoring, wanted: Numbers) -> Edit:
    """An edit that gives each row the existing label nearest to `wanted`. NaN means no change."""
    wanted = np.where(np.isnan(wanted), scoring.labels, wanted)
    order = np.argsort(scoring.labels)
    known = scoring.labels[order]
    nearest = np.searchsorted((known[1:] + known[:-1]) / 2, wanted)
    if np.ptp(known[nearest]) == 0:  # metrics reject labels that are all the same
        nearest[0] = len(known) - 1 if known[nearest[0]] == known[0] else 0
    return Edit(changes.COPIED, scoring.rows, scoring.model.label, scoring.rows[order[nearest]])


def favouring(rival: Rival, over: Rival) -> Iterator[Numbers]:
    """Labels under which one model beats the other: by decisions, by ranking, and by a loss."""
    if "classifier" not in rival.model.roles:
        yield rival.decided + np.sign(rival.decided - over.decided) * 0.3 * np.nanstd(rival.decided)
        return
    yield rival.decided
    is_shared = ~np.isnan(rival.scores + over.scores)
    for measure in (rankdata, as_numbers) if is_shared.any() else ():
        wanted = np.full(len(is_shared), np.nan)
        lead = measure(rival.scores[is_shared]) - measure(over.scores[is_shared])
        wanted[is_shared] = np.where(lead, lead > 0, np.nan)
        yield wanted
