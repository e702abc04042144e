"""`vidra verify`: grades submissions whose verdicts are known, and counts the errors."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from autograder.authoring.corpus import SOLUTION, CorpusCase, Loss
from autograder.grading.grader import Grader
from autograder.model.assignment import Assignment
from autograder.model.located import is_choice, marked_by, region_of
from autograder.model.options import Options
from autograder.model.result import Outcome, PartResult, Result
from autograder.model.work import Work
from autograder.probes.student import Setup
from autograder.report import catalogues
from autograder.report.feedback import Feedback

COLUMNS = ("right", "wrong", "false accepts", "false rejects", "other errors")
# Known mistakes are ordinary ones, and should not need a person.
MAX_HELD_SHARE, FEW = 0.03, 3


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by part and column
    errors: list[str] = field(default_factory=list)
    diagnoses: set[str] = field(default_factory=set)
    scored: list[str] = field(default_factory=list)  # the checks that carry points
    tested: set[str] = field(default_factory=set)  # those that a known mistake fails
    cases: int = 0
    held: list[str] = field(default_factory=list)
    pointed: Counter[str] = field(default_factory=Counter)  # mistakes, by `_pointing`

    def add(self, case: CorpusCase, part: PartResult, with_other_seeds: list[PartResult]) -> None:
        self.counts[part.id, "right" if part.id in case.full else "wrong"] += 1
        self.diagnoses.update(_diagnoses(part))
        self.tested |= {f"{part.id}/{check}" for check in _failing(part)}
        error = _error(case, part)
        moved = {_brief(other) for other in with_other_seeds if other.score != part.score}
        if error or moved:
            self.counts[part.id, error or "other errors"] += 1
            also = f"; with other probe seeds {' | '.join(sorted(moved))}" if moved else ""
            self.errors.append(f"{case.id}: {part.id} got {_brief(part)}{also}")

    def add_pointing(self, case: CorpusCase, part: PartResult, result: Result) -> None:
        has_code = any(c.message and not is_choice(c.message) for c in part.checks)
        if (loss := case.lost.get(part.id)) and loss.pieces and has_code:
            self.pointed[how := _pointing(loss, part, result)] += 1
            if how == "missed":
                self.counts[part.id, "other errors"] += 1
                self.errors.append(f"{case.id}: {part.id} does not point at `{loss.pieces[0]}`")

    def lines(self, parts: list[str]) -> Iterator[str]:
        yield f"{'part':<16}" + "".join(f"{column:>15}" for column in COLUMNS)
        for part in parts:
            yield f"{part:<16}" + "".join(f"{self.counts[part, c]:>15}" for c in COLUMNS)
        yield f"\n{len(self.diagnoses)} distinct diagnoses were given."
        if pointed := self.pointed:
            yield (
                f"Of {pointed.total()} guilty lines, the feedback marks {pointed['marked']},"
                f" and quotes {pointed['quoted']} unmarked."
            )
        yield f"{len(self.held)} of {self.cases} cases would be held for a person."
        yield from (f"  {case}" for case in self.held)
        yield from (f"No known mistake fails {c}." for c in self.scored if c not in self.tested)
        yield from (f"ERROR {error}" for error in self.errors)


def _diagnoses(part: PartResult) -> list[str]:
    return list(dict.fromkeys(check.message.key for check in part.checks if check.message))


def _error(case: CorpusCase, part: PartResult) -> str | None:
    """The column under which this verdict counts as an error."""
    if part.id in case.full:
        return "false rejects" if part.score < part.points or _diagnoses(part) else None
    loss = case.lost[part.id]
    if part.score == part.points or (loss.at_most is not None and part.score > loss.at_most):
        return "false accepts"
    is_as_expected = part.score >= loss.at_least and loss.diagnosis in (None, *_diagnoses(part))
    return None if is_as_expected else "other errors"


def _pointing(loss: Loss, part: PartResult, result: Result) -> str:
    """A guilty line is `marked`, or `quoted` unmarked, or else `missed`."""
    met = {check.message.identity for check in part.checks if check.message}
    messages = filter(None, (check.message for one in result.parts for check in one.checks))
    told = [m for m in messages if m.identity in met and loss.diagnosis in (None, m.key)]
    for how, places_of in (("marked", marked_by), ("quoted", region_of)):
        lines = [result.line_at(at.cell, at.line) for m in told for at in places_of(m)]
        if any(piece.strip() in line for piece in loss.pieces for line in lines):
            return how
    return "missed"


def _failing(part: PartResult) -> list[str]:
    """The checks that this mistake exercises: those that fail, or the only one to lose points."""
    losing = [check.id for check in part.checks if check.score < check.points]
    own = [check.id for check in part.checks if check.outcome is Outcome.FAILED]
    return own + (losing if own and len(losing) == 1 else [])


def _brief(part: PartResult) -> str:
    asserted = [
        c.id for c in part.checks if c.message and c.message.key.startswith(("case.", "check."))
    ]
    told = f"{part.score:g}/{part.points:g} {', '.join(_diagnoses(part))}"
    return f"{told} (an assert in {', '.join(asserted)})" if asserted else told


def verify(
    assignment: Assignment,
    known: list[tuple[CorpusCase, Work]],
    options: Options,
    jobs: int,
    other_seeds: int,
) -> Tally:
    secrets = [options.probe_secret, *(f"{options.probe_secret}+{n}" for n in range(other_seeds))]
    seeds = [replace(options, probe_secret=secret).probe_seed for secret in secrets]
    words, tally = catalogues.load(assignment), Tally()

    def judge(known: tuple[CorpusCase, Work]) -> list[Result]:
        case, work = known
        return [grader.judge(work, Setup.of(assignment, seed), case.parts) for seed in seeds]

    with ThreadPoolExecutor(jobs) as pool, Grader(assignment, options) as grader:
        if any(case.lost for case, _ in known):
            tally.scored = [f"{c.part}/{c.id}" for c in grader.checks if c.points]
        verdicts = tqdm(pool.map(judge, known), total=len(known), unit="case", disable=None)
        for (case, _), (result, *others) in zip(known, verdicts, strict=True):
            feedback = Feedback(assignment, words, result)
            feedback.html("")  # a missing or broken message fails here, and not before a class
            for part, *with_other_seeds in zip(*(r.parts for r in (result, *others)), strict=True):
                tally.add(case, part, with_other_seeds)
                tally.add_pointing(case, part, result)
            tally.cases += 1
            if result.doubts:
                tally.held.append(f"{case.id} ({', '.join(d.group for d in result.doubts)})")
            for failure in result.failures if case.id == SOLUTION else ():
                line = "".join(line for _, line in feedback.note(failure).quotes)
                error = failure.params["error"]
                tally.errors.append(f"the solution notebook fails at `{line}`: {error}")
    if len(tally.held) > max(FEW, MAX_HELD_SHARE * tally.cases):
        tally.errors.append(f"more than {MAX_HELD_SHARE:.0%} of the cases are held")
    return tally
