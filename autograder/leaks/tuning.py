"""Finds a choice that a program makes by the test score, even one that it only prints."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from autograder.leaks import choices, verdicts
from autograder.leaks.claims import Scored
from autograder.leaks.experiment import Experiment
from autograder.leaks.locating import Trail
from autograder.leaks.records import Edit, Numbers, Output, Record, Rows, Site
from autograder.leaks.scorings import Scoring, metrics, reads_as, scorings

MAX_CONTESTS = 4
Spot = tuple[Site, str, int]  # an output's site, name and occurrence number


class Contest:
    """Models that a program may compare: those scored at one site, or anywhere if `site` is None.

    They are scored on `rows`, or each on its own split if that is None.
    """

    def __init__(self, record: Record, site: Site | None, rows: Rows | None) -> None:
        self.record, self.site, self.rows = record, site, rows
        every = [s for s in scorings(record) if rows is None or np.isin(s.rows, rows).any()]
        entered = [s for s in every if site in (None, s.event.site) and not s.is_seen.all()]
        whole = [s for s in entered if rows is None or np.array_equal(s.rows, rows)]
        self.entries = list({s.model: s for s in sorted(whole, key=_has_scores)}.values())
        self.rivals = [] if rows is None else choices.rivals(entered, rows)
        self._end = max((s.event.number for s in whole or entered), default=0)
        kinds = {(rival.model.step, rival.model.settings) for rival in self.rivals}
        later = {(s.model.step, s.model.settings) for s in every if s.event.number > self._end}
        self.is_taken_up = bool(kinds & later) and (len(kinds) == 1 or not kinds <= later)
        self._table = [metrics(entry) for entry in self.entries]

    def of(self, other: Record) -> "Contest":
        return Contest(other, self.site, self.rows)

    def _outputs(self) -> Iterator[tuple[Spot, Output]]:
        turns: Counter[object] = Counter()
        for output in self.record.outputs if len(self._table) > 1 and all(self._table) else ():
            turns[output.site, output.name] += 1
            if output.after > self._end:
                yield (output.site, output.name, turns[output.site, output.name]), output

    def best_scores(self) -> dict[tuple[Spot, str], set[int]]:
        """The outputs that show only a metric's best score, with the models that have it."""
        found: dict[tuple[Spot, str], set[int]] = {}
        outputs = list(self._outputs())
        for metric in self._table[0] if outputs else ():
            values = np.array([row.get(metric, np.nan) for row in self._table])
            texts = (text for _, output in outputs for text in output.numbers)
            if self.rows is None and any(reads_as(text, values.mean()) for text in texts):
                continue  # the mean is shown, so the maximum only describes the spread
            for spot, output in outputs:
                if entries := _showing_best(output, values):
                    found[spot, metric] = entries
        return found

    def names(self) -> dict[Spot, str]:
        """Variables that may name the winner: strings, or a setting in which the models differ."""
        settings = [set(entry.model.given.values()) for entry in self.entries] or [set()]
        differing = set.union(*settings) - set.intersection(*settings)
        words = ((spot, output.word) for spot, output in self._outputs() if output.word)
        return {spot: word for spot, word in words if not word.isdigit() or word in differing}

    def forced(self, own: Scoring) -> list[Edit]:
        """Two relabellings, each of which makes another model win."""
        firsts = [next(iter(row.values()), 0) for row in self._table]  # the accuracy, or R²
        ranked, edits = [self.entries[n] for n in np.argsort(firsts)], []
        if self.rows is None:
            return [choices.relabelled(entry, entry.decided) for entry in ranked[:2]]
        favoured = choices.rivals(ranked[-1:] or [own], self.rows)[0]
        for _ in range(2):
            beaten, favoured = favoured, max(self.rivals, key=favoured.gap)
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


def _contests(base: Record, claims: list[Scored]) -> Iterator[tuple[Contest, list[Scored]]]:
    by_rows: dict[bytes, list[Scored]] = {}
    for claim in claims:
        if not np.isnan(claim.scoring.labels).any() and len(claim.rows) == len(claim.scoring.rows):
            by_rows.setdefault(claim.scoring.rows.tobytes(), []).append(claim)
    for group in by_rows.values():
        rows, sizes = group[0].scoring.rows, set()
        sites = dict.fromkeys(s.event.site for s in scorings(base) if np.isin(s.rows, rows).any())
        for contest in (Contest(base, site, rows) for site in (*sites, None)):
            has_rivals = contest.rivals and any(map(contest.rivals[0].gap, contest.rivals))
            is_new = contest.site or len(contest.rivals) not in sizes
            is_suspect = contest.is_taken_up or contest.best_scores() or contest.names()
            if has_rivals and is_new and is_suspect:
                sizes.add(len(contest.rivals))
                yield contest, group
        for site in dict.fromkeys(claim.scoring.event.site for claim in group):
            contest = Contest(base, site, None)
            if len({s.rows.tobytes() for s in contest.entries}) > 2 and contest.best_scores():
                yield contest, group


def _following(experiment: Experiment, contest: Contest, edits: list[Edit]) -> Iterator[Spot]:
    """The outputs that follow the winner under these edits, by showing its score or its name."""
    found = contest.best_scores()
    for edit in edits:
        now = contest.of(experiment.record(edit)).best_scores() if found else {}
        found = {key: entries & now[key] for key, entries in found.items() if key in now}
    yield from (spot for (spot, _), entries in found.items() if not entries)
    if names := contest.names():
        renamed = contest.of(experiment.record(edits[0])).names()
        yield from (spot for spot, name in names.items() if renamed.get(spot, name) != name)


def _compares(trail: Trail, contest: Contest, spot: Spot) -> bool:
    """Whether the output really depends on several models' scores, or on those compared."""
    near = {*trail.passed, *trail.sources(trail.passed)}
    scored = [event for number in near for event in trail.events(number, "predict")]
    is_score = any(spot in key for key in contest.best_scores())
    is_kept = any(trail.control.statements[number].reads for number in trail.branches)
    is_from_site = any(event.site == contest.site for event in scored)
    return len({event.owner for event in scored}) > 1 or (is_from_site and (is_kept or is_score))


def examine(experiment: Experiment, claims: list[Scored]) -> None:
    for contest, group in islice(_contests(experiment.base, claims), MAX_CONTESTS):
        edits = contest.forced(group[0].scoring)
        if contest.is_taken_up and not all(experiment.test(claim, edits[0]) for claim in group):
            continue
        for spot in dict.fromkeys(_following(experiment, contest, edits)):
            control, again = (experiment.record(*e, traced=edits[0].rows) for e in ((), edits[:1]))
            same, trail = contest.of(control), Trail(control, again, _statement(control, spot))
            if (same.best_scores(), same.names()) != (contest.best_scores(), contest.names()):
                experiment.verdict.doubt = "unrepeatable"
            elif _compares(trail, contest, spot):
                experiment.verdict.add(verdicts.choice(group[0], trail))
                break


def _statement(record: Record, spot: Spot) -> int | None:
    """The traced statement behind an output. A variable's site may be the start of a whole loop."""
    (place, *_), variable, _ = spot
    numbered = list(enumerate(record.statements))
    if variable:
        places = [s.place for _, s in numbered if variable in s.writes and s.place >= place][:1]
    else:  # a print may take several lines
        places = sorted(s.place for _, s in numbered if s.place <= place)[-1:]
    return max((n for n, s in numbered if s.place in places), default=None)
