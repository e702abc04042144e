"""`vidra verify`: grades submissions whose verdicts are known, and counts the errors."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from autograder.authoring.corpus import Case
from autograder.grading.grader import Grader
from autograder.model.assignment import Assignment
from autograder.model.options import Options
from autograder.model.result import Outcome, PartResult, Result, Status
from autograder.model.work import Work
from autograder.report import catalogues
from autograder.report.feedback import Feedback

COLUMNS = ("right", "wrong", "false accepts", "false rejects", "other errors")


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by part and column
    errors: list[str] = field(default_factory=list)
    diagnoses: set[str] = field(default_factory=set)
    untested: list[str] = field(default_factory=list)  # checks that no known mistake fails

    def lines(self, parts: list[str]) -> Iterator[str]:
        yield f"{'part':<14}" + "".join(f"{column:>15}" for column in COLUMNS)
        for part in parts:
            yield f"{part:<14}" + "".join(f"{self.counts[part, c]:>15}" for c in COLUMNS)
        yield f"\n{len(self.diagnoses)} distinct diagnoses were given."
        yield from (f"No known mistake fails {check}." for check in self.untested)
        yield from (f"ERROR {error}" for error in self.errors)


def _diagnoses(part: PartResult) -> list[str]:
    return list(dict.fromkeys(check.message.key for check in part.checks if check.message))


def _error(case: Case, part: PartResult) -> str | None:
    """The column under which this verdict counts as an error."""
    if part.id in case.full:
        return "false rejects" if part.score < part.points or _diagnoses(part) else None
    loss = case.lost[part.id]
    if part.score == part.points or (loss.at_most is not None and part.score > loss.at_most):
        return "false accepts"
    is_as_expected = part.score >= loss.at_least and loss.diagnosis in (None, *_diagnoses(part))
    return None if is_as_expected else "other errors"


def _failing(part: PartResult) -> list[str]:
    """Checks that fail on a mistake of their own, or are the only ones to lose points by one."""
    losing = [check.id for check in part.checks if check.score < check.points]
    own = [check.id for check in part.checks if check.outcome is Outcome.FAILED]
    return own + (losing if own and len(losing) == 1 else [])


def _brief(part: PartResult) -> str:
    return f"{part.score:g}/{part.points:g} {', '.join(_diagnoses(part))}"


def verify(
    assignment: Assignment,
    known: list[tuple[Case, Work]],
    options: Options,
    jobs: int,
    other_seeds: int,
) -> Tally:
    secrets = [options.probe_secret, *(f"{options.probe_secret}+{n}" for n in range(other_seeds))]
    seeds = [replace(options, probe_secret=secret).probe_seed for secret in secrets]
    words, tally, failed = catalogues.load(assignment), Tally(), set()

    def judge(known: tuple[Case, Work]) -> list[tuple[PartResult, ...]]:
        with grader.running(known[1]) as program:
            return [grader.judge(program, seed, known[0].parts) for seed in seeds]

    with ThreadPoolExecutor(jobs) as pool, Grader(assignment, options) as grader:
        verdicts = tqdm(pool.map(judge, known), total=len(known), unit="case", disable=None)
        for (case, work), runs in zip(known, verdicts, strict=True):
            # A message with no wording, or a wrong parameter, fails here and not before a class.
            Feedback(assignment, words, Result(Status.GRADED, runs[0], code=work.code)).html("")
            for part, *others in zip(*runs, strict=True):
                tally.counts[part.id, "right" if part.id in case.full else "wrong"] += 1
                tally.diagnoses.update(_diagnoses(part))
                failed |= {(part.id, check) for check in _failing(part)}
                error, moved = (
                    _error(case, part),
                    {_brief(o) for o in others if o.score != part.score},
                )
                if error or moved:
                    tally.counts[part.id, error or "other errors"] += 1
                    also = f"; with other probe seeds {' | '.join(sorted(moved))}" if moved else ""
                    tally.errors.append(f"{case.id}: {part.id} got {_brief(part)}{also}")
        scored = [
            check for check in grader.checks if check.case.points and any(c.lost for c, _ in known)
        ]
    tally.untested = [f"{c.part}/{c.id}" for c in scored if (c.part, c.id) not in failed]
    return tally
