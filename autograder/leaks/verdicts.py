"""Names a confirmed leak: its cause, its lines, and which steps saw the held-out rows."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from autograder.leaks.claims import Claim, Difference, altered
from autograder.leaks.locating import Trail
from autograder.leaks.records import Edit, Event, Record, Rows
from autograder.model.failure import Place
from autograder.model.message import Message

BY_ROLE = {
    "sampler": "resampling", "search": "search", "selector": "selection", "imputer": "imputation",
    "scaler": "scaling", "model": "model",
}  # fmt: skip
KINDS = {
    "preprocessing": ("selection", "scaling", "imputation", "fit"),
    "by_hand": ("by_hand", "row_filter", "labels", "own_label", "gaps"),
    "refit": ("refit", "refit_by_hand"),
    "overlap": ("overlap", "model", "resampling", "carried"),
    "tuning": ("tuning", "search", "flipped"),
}
MAX_LINES = 5


@dataclass(frozen=True)
class Leak:
    cause: str  # its message is `leak.CAUSE`
    places: tuple[Place, ...]  # the first is where it arises
    evidence: dict[str, Any]

    @property
    def kind(self) -> str:
        return next(kind for kind, causes in KINDS.items() if self.cause in causes)

    @property
    def message(self) -> Message:
        places = list(map(asdict, self.places))
        where = {"place": places[0] if places else None, "marked_places": places}
        return Message(f"leak.{self.cause}", where | self.evidence)


@dataclass
class LeakVerdict:
    leaks: list[Leak] = field(default_factory=list)
    doubt: str = ""  # why the experiment cannot decide; its message is `unsure.DOUBT`
    has_clean_model: bool = False  # some evaluation in the program was found clean

    def add(self, *found: Leak) -> None:
        """Add leaks, skipping duplicates: several evaluations may reveal the same one."""
        for leak in found:
            if not any(
                leak.places[:1] == old.places[:1]
                or (leak.cause == old.cause and set(leak.places) & set(old.places))
                for old in self.leaks
            ):
                self.leaks.append(leak)


def _seen(event: Event, rows: Rows) -> int:
    return len(np.intersect1d(event.rows, rows))


def suspects(record: Record, held_out: Rows) -> list[Event]:
    """The steps that were fitted on held-out rows."""
    return [fit for fit in record.fits() if "pipeline" not in fit.roles and _seen(fit, held_out)]


def _title(event: Event) -> str:
    return event.step if "ranker" in event.roles else f"{event.step}.fit"


def _picture(claim: Claim, step: Event) -> dict[str, Any]:
    """Data for the feedback's diagram: the rows seen by the leaking step, and by the model."""
    rows, model = claim.rows, claim.model

    def bar(event: Event) -> dict[str, Any]:
        seen = {"train": len(np.setdiff1d(event.known_rows, rows)), "test": _seen(event, rows)}
        return {"step": _title(event), "place": event.place and asdict(event.place)} | seen

    below = [bar(model)] if model and model is not step and not _seen(model, rows) else []
    train = bar(model)["train"] if model else max(claim.base.sizes[0] - len(rows), 0)
    bars = [bar(step), *below]
    return {"train": max(train, bars[0]["train"]), "test": len(rows), "fits": bars}


def _by_step(cause: str, claim: Claim, step: Event) -> Leak:
    evidence = {"step": _title(step), "seen": _seen(step, claim.rows), "total": len(claim.rows)}
    return Leak(cause, step.site[:1], evidence | {"picture": _picture(claim, step)})


def _by_lines(cause: str, lines: Iterable[Place]) -> Leak:
    return Leak(cause, tuple(dict.fromkeys(lines))[:MAX_LINES], {})


def _scoring_statements(trail: Trail, rows: Rows) -> list[int]:
    """The statements on the trail, or feeding its origins, in which a model predicts these rows."""
    near = sorted(
        {*trail.passed, *trail.sources(trail.origins)} - ({trail.start} - {*trail.origins})
    )
    return [n for n in near if any(_seen(event, rows) for event in trail.events(n, "predict"))]


def _follows_scores(trail: Trail, rows: Rows, model: Event | None) -> bool:
    """Whether predictions for these rows are on the trail, or come before a condition on it."""
    last_branch = max(trail.branches, default=0)
    before = (e for e in trail.control.of("predict") if (e.statement or 0) < last_branch)
    on_trail = {*_scoring_statements(trail, rows)} - {model and model.statement}
    return bool(on_trail) or any(_seen(event, rows) for event in before)


def choice(claim: Claim, trail: Trail) -> Leak:
    """A tuning leak, with the lines that use the scores and then those that compute them."""

    def lines_of(numbers: Iterable[int]) -> list[Place]:
        is_setup = {n: trail.events(n, "fit") or trail.events(n, "split") for n in numbers}
        return trail.places(n for n in is_setup if not is_setup[n] or trail.events(n, "predict"))

    scoring = _scoring_statements(trail, claim.rows)[-1:]
    last = max([*scoring, *trail.origins], default=0)
    chosen_at = dict.fromkeys(lines_of([*trail.branches, *(n for n in trail.passed if n > last)]))
    lines = [*list(chosen_at)[:3], *lines_of([*trail.origins[-1:], *scoring])]
    return _by_lines("tuning", lines or trail.places(trail.origins))


def _cause_of(step: Event, claim: Claim, difference: Difference) -> str:
    if difference.what == "inputs" and np.isin(step.known_rows, claim.rows).all():
        return "refit"
    return next((cause for role, cause in BY_ROLE.items() if role in step.roles), "fit")


def _cause_by_hand(difference: Difference, edits: Sequence[Edit], trail: Trail) -> str:
    if trail.has_copies:
        return "resampling"
    if not len(altered(edits)):
        return "own_label" if difference.what == "inputs" else "labels"
    if edits[0].style == "blank":
        return "gaps"
    return {"inputs": "refit_by_hand", "rows": "row_filter"}.get(difference.what, "by_hand")


def _of_step(
    number: int, claim: Claim, difference: Difference, trail: Trail, rows: Rows
) -> Leak | None:
    """The leak in a statement that fits a step on the changed rows, if it does."""

    def has_learned(step: Event) -> bool:
        twin = trail.changed.events.get(step.number)
        is_hidden = not {"model", "ranker", "sampler"}.isdisjoint(step.roles)
        return not twin or twin.state != step.state or is_hidden

    def has_only_copies(step: Event) -> bool:
        """Whether it saw only training rows, into which an earlier line put the copies."""
        trained = claim.model.rows if claim.model and trail.has_copies else ()
        return np.array_equal(step.rows, trained) and "sampler" not in step.roles

    here = [step for step in suspects(trail.control, rows) if step.statement == number]
    steps = [step for step in here if has_learned(step) and not has_only_copies(step)]
    trying = [step for step in steps if {"search", "model"} & {*step.roles}]
    if trying and any(_seen(event, rows) for event in trail.events(number, "predict")):
        return _by_step("search", claim, trying[0])
    step = next((step for step in steps if BY_ROLE.keys() & step.roles), next(iter(steps), None))
    return _by_step(_cause_of(step, claim, difference), claim, step) if step else None


def named(claim: Claim, difference: Difference, edits: Sequence[Edit], trail: Trail) -> list[Leak]:
    """The leaks on a trail: one for each step fitted on held-out rows, and one for other code."""
    if difference.what == "flipped":
        return [_by_lines("flipped", trail.places([*trail.branches, *trail.passed[::-1]][:1]))]
    rows, model = np.concatenate([edit.rows for edit in edits]), claim.model
    if model and (seen := _seen(model, claim.rows)) and not trail.has_copies:
        return [_by_step("model" if seen == len(claim.rows) else "overlap", claim, model)]
    own, moved = (
        r.events.get(model.number if model else -1) for r in (trail.control, trail.changed)
    )
    # The model's own line may run a cross-validation, whose other folds rightly train on these
    # rows.
    folded = (
        own.statement
        if own and (trail.has_copies or trail.events(own.statement, "split"))
        else None
    )
    earlier = [number for number in trail.passed if number != folded]
    found = {n: leak for n in earlier if (leak := _of_step(n, claim, difference, trail, rows))}
    if own and moved and difference.what == "model" and own.is_given_the_same_as(moved):
        # Same input, different model: it continues an earlier fit, or stops early on these rows.
        is_carried = own.is_continued and trail.origins != [own.statement]
        return [_by_lines("carried", own.site[:1]) if is_carried else choice(claim, trail)]
    is_learned = difference.what in ("model", "result")
    if difference.what == "choice" or (is_learned and _follows_scores(trail, rows, own)):
        searches = [leak for leak in found.values() if leak.cause == "search"]
        return searches[:1] or [choice(claim, trail)]
    leaks, by_hand = list(found.values()), [n for n in trail.origins if n not in found]
    if by_hand or not leaks:
        by_hand = [number for number in by_hand if number not in trail.branches] or by_hand
        lines = trail.places([*by_hand, *(n for n in trail.uses(by_hand) if n not in found)])
        leaks.insert(0, _by_lines(_cause_by_hand(difference, edits, trail), lines))
    return sorted(leaks, key=lambda leak: leak.places[:1])
