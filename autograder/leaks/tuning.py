"""Finds a choice that a program makes by the test score, even one that it only prints."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from autograder.leaks import choices, verdicts
from autograder.leaks.claims import ScoreClaim
from autograder.leaks.experiment import Experiment
from autograder.leaks.locating import Trail
from autograder.leaks.records import Edit, Numbers, Output, Record, Rows, Site
from autograder.leaks.scorings import Scoring, metrics, reads_as, scorings

MAX_COMPARISONS = 4
OutputId = tuple[Site, str, int]  # an output's site, name and occurrence number


class ModelComparison:
    """Models that a program may compare: those scored at one site, or anywhere if `site` is None.

    They are scored on `rows`, or each on its own split if that is None.
    """

    def __init__(self, record: Record, site: Site | None, rows: Rows | None) -> None:
        self.record, self.site, self.rows = record, site, rows
        every = [s for s in scorings(record) if rows is None or np.isin(s.rows, rows).any()]
        entered = [s for s in every if site in (None, s.event.site) and not s.is_seen.all()]
        whole = [s for s in entered if rows is None or np.array_equal(s.rows, rows)]
        self.entries = list({s.model: s for s in sorted(whole, key=_has_scores)}.values())
        self.candidates = [] if rows is None else choices.candidates(entered, rows)
        self._end = max((s.event.number for s in whole or entered), default=0)
        kinds = {(candidate.model.step, candidate.model.settings) for candidate in self.candidates}
        later = {(s.model.step, s.model.settings) for s in every if s.event.number > self._end}
        self.is_winner_reused = bool(kinds & later) and (len(kinds) == 1 or not kinds <= later)
        self._table = [metrics(entry) for entry in self.entries]

    def of(self, other: Record) -> "ModelComparison":
        return ModelComparison(other, self.site, self.rows)

    def _outputs(self) -> Iterator[tuple[OutputId, Output]]:
        turns: Counter[object] = Counter()
        for output in self.record.outputs if len(self._table) > 1 and all(self._table) else ():
            turns[output.site, output.name] += 1
            if output.after > self._end:
                yield (output.site, output.name, turns[output.site, output.name]), output

    def best_scores(self) -> dict[tuple[OutputId, str], set[int]]:
        """The outputs that show only a metric's best score, with the models that have it."""
        found: dict[tuple[OutputId, str], set[int]] = {}
        outputs = list(self._outputs())
        for metric in self._table[0] if outputs else ():
            values = np.array([row.get(metric, np.nan) for row in self._table])
            texts = (text for _, output in outputs for text in output.numbers)
            if self.rows is None and any(reads_as(text, values.mean()) for text in texts):
                continue  # the mean is shown, so the maximum only describes the spread
            for output_id, output in outputs:
                if entries := _showing_best(output, values):
                    found[output_id, metric] = entries
        return found

    def names(self) -> dict[OutputId, str]:
        """Variables that may name the winner: strings, or a setting in which the models differ."""
        settings = [set(entry.model.given.values()) for entry in self.entries] or [set()]
        differing = set.union(*settings) - set.intersection(*settings)
        words = ((output_id, output.word) for output_id, output in self._outputs() if output.word)
        return {
            output_id: word for output_id, word in words if not word.isdigit() or word in differing
        }

    def forced(self, own: Scoring) -> list[Edit]:
        """Two relabellings, each of which makes another model win."""
        firsts = [next(iter(row.values()), 0) for row in self._table]  # the accuracy, or R²
        ranked, edits = [self.entries[n] for n in np.argsort(firsts)], []
        if self.rows is None:
            return [choices.relabelled(entry, entry.decided) for entry in ranked[:2]]
        favoured = choices.candidates(ranked[-1:] or [own], self.rows)[0]
        for _ in range(2):
            beaten, favoured = favoured, max(self.candidates, key=favoured.gap)
            edits.append(choices.relabelled(own, next(choices.favouring(favoured, beaten))))
        return edits


def _showing_best(output: Output, values: Numbers) -> set[int]:
    """The models whose score the output shows, if it shows only the best score.

    A number with one decimal may be a setting, so it does not count as a worse score.
    """
    shown = {t: {n for n, v in enumerate(values) if reads_as(t, v)} for t in output.numbers}
    winning = [entries for entries in shown.values() if values.argmax() in entries]
    losing = [t for t, entries in shown.items() if entries and entries not in winning]
    return (
        set() if any(text[-2] != "." for text in losing) else min(winning, key=len, default=set())
    )


def _has_scores(scoring: Scoring) -> bool:
    return not np.isnan(scoring.scores).any()


def _comparisons(
    base: Record, claims: list[ScoreClaim]
) -> Iterator[tuple[ModelComparison, list[ScoreClaim]]]:
    by_rows: dict[bytes, list[ScoreClaim]] = {}
    for claim in claims:
        if not np.isnan(claim.scoring.labels).any() and len(claim.rows) == len(claim.scoring.rows):
            by_rows.setdefault(claim.scoring.rows.tobytes(), []).append(claim)
    for group in by_rows.values():
        rows, sizes = group[0].scoring.rows, set()
        sites = dict.fromkeys(s.event.site for s in scorings(base) if np.isin(s.rows, rows).any())
        for comparison in (ModelComparison(base, site, rows) for site in (*sites, None)):
            has_alternatives = comparison.candidates and any(
                map(comparison.candidates[0].gap, comparison.candidates)
            )
            is_new = comparison.site or len(comparison.candidates) not in sizes
            is_suspect = (
                comparison.is_winner_reused or comparison.best_scores() or comparison.names()
            )
            if has_alternatives and is_new and is_suspect:
                sizes.add(len(comparison.candidates))
                yield comparison, group
        for site in dict.fromkeys(claim.scoring.event.site for claim in group):
            comparison = ModelComparison(base, site, None)
            if len({s.rows.tobytes() for s in comparison.entries}) > 2 and comparison.best_scores():
                yield comparison, group


def _following(
    experiment: Experiment, comparison: ModelComparison, edits: list[Edit]
) -> Iterator[OutputId]:
    """The outputs that follow the winner under these edits, by showing its score or its name."""
    found = comparison.best_scores()
    for edit in edits:
        now = comparison.of(experiment.record(edit)).best_scores() if found else {}
        found = {key: entries & now[key] for key, entries in found.items() if key in now}
    yield from (output_id for (output_id, _), entries in found.items() if not entries)
    if names := comparison.names():
        renamed = comparison.of(experiment.record(edits[0])).names()
        yield from (
            output_id for output_id, name in names.items() if renamed.get(output_id, name) != name
        )


def _compares(trail: Trail, comparison: ModelComparison, output_id: OutputId) -> bool:
    """Whether the output really depends on several models' scores, or on those compared."""
    near = {*trail.passed, *trail.sources(trail.passed)}
    scored = [event for number in near for event in trail.events(number, "predict")]
    is_score = any(output_id in key for key in comparison.best_scores())
    is_kept = any(trail.control.statements[number].reads for number in trail.branches)
    is_from_site = any(event.site == comparison.site for event in scored)
    return len({event.owner for event in scored}) > 1 or (is_from_site and (is_kept or is_score))


def examine(experiment: Experiment, claims: list[ScoreClaim]) -> None:
    for comparison, group in islice(_comparisons(experiment.base, claims), MAX_COMPARISONS):
        edits = comparison.forced(group[0].scoring)
        if comparison.is_winner_reused and not all(
            experiment.test(claim, edits[0]) for claim in group
        ):
            continue
        for output_id in dict.fromkeys(_following(experiment, comparison, edits)):
            control, again = (experiment.record(*e, traced=edits[0].rows) for e in ((), edits[:1]))
            same, trail = (
                comparison.of(control),
                Trail(control, again, _statement(control, output_id)),
            )
            if (same.best_scores(), same.names()) != (comparison.best_scores(), comparison.names()):
                experiment.verdict.doubt = "unrepeatable"
            elif _compares(trail, comparison, output_id):
                experiment.verdict.add(verdicts.choice(group[0], trail))
                break


def _statement(record: Record, output_id: OutputId) -> int | None:
    """The traced statement behind an output. A variable's site may be the start of a whole loop."""
    (place, *_), variable, _ = output_id
    numbered = list(enumerate(record.statements))
    if variable:
        places = [s.place for _, s in numbered if variable in s.writes and s.place >= place][:1]
    else:  # a print may take several lines
        places = sorted(s.place for _, s in numbered if s.place <= place)[-1:]
    return max((n for n, s in numbered if s.place in places), default=None)
