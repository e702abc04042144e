"""Judges a notebook as its author meant it.

The notebook is run from top to bottom. A part that loses points is then judged under other
readings: in another cell order, and before a later statement reuses one of its names. Only the
public checks choose among the readings, so trying several answers gains nothing. If a reading that
is not chosen would earn more, that is a doubt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autograder.grading.doubting import DoubtFinder
from autograder.grading.flow import Flow, reuses
from autograder.grading.judging import Judging
from autograder.grading.pointing import first_failures
from autograder.grading.verdict import Findings, Verdict
from autograder.judge.protocol import Check
from autograder.model.assignment import Assignment
from autograder.model.doubt import Cause, Doubt
from autograder.sandbox.program import Program, Statement

MAX_REUSES = 4  # per part, the first and the last so many are tried


class Readings:
    """The constructor runs and judges the program, and leaves the results in `verdicts`."""

    def __init__(
        self,
        assignment: Assignment,
        chosen: Sequence[Check],
        program: Program,
        judging: Judging,
        seen_passing: Collection[str],  # parts that passed in the student's saved notebook
    ) -> None:
        self._assignment, self._checks, self._program = assignment, chosen, program
        self._judging, self._parts = judging, {part.id: part for part in assignment.parts}
        self._flow = Flow(program.statements, assignment.answer_names)
        self._doubt_finder = DoubtFinder(program, self._flow, seen_passing)

        program.run()
        program.renew_time()
        self.failures = first_failures(program.failed)
        self.verdicts = self._judge({check.part for check in chosen})

        program.renew_time()
        short = [part for part, verdict in self.verdicts.items() if verdict.lost]
        others: dict[str, list[Verdict]] = defaultdict(list)
        for judged in self._other_readings(short):
            for part, verdict in judged.items():
                others[part].append(verdict)
        for part, verdicts in others.items():
            self.verdicts[part] = self._choose(self.verdicts[part], verdicts)

    def _other_readings(self, parts: list[str]) -> Iterator[dict[str, Verdict]]:
        program, flow = self._program, self._flow
        yield from self._before_reuses(parts)
        behind = {part: flow.behind(self._parts[part].defines) for part in parts}
        needed = set[Statement]().union(*behind.values())
        for order in (flow.as_last_run(program.work), flow.definitions_first(needed)):
            if affected := [part for part in parts if flow.differs(order, behind[part])]:
                program.run(order)
                yield self._judge(affected)
                yield from self._before_reuses(affected)

    def _before_reuses(self, parts: list[str]) -> Iterator[dict[str, Verdict]]:
        program, at = self._program, defaultdict[Statement, dict[str, bool]](dict)
        for part in parts:
            own = self._parts[part].defines
            is_choice = not self._assignment.choices.keys().isdisjoint(own)
            found = list(reuses(program.changes, own, self._flow.needed_by_checks(own)))
            for statement, is_refinement in found[:MAX_REUSES] + found[-MAX_REUSES:]:
                at[statement][part] = is_refinement or is_choice  # a new letter replaces the answer
        for statement in [statement for statement in program.changes if statement in at]:
            program.rewind(statement)
            yield {
                part: replace(verdict, before=statement.place, is_superseded=at[statement][part])
                for part, verdict in self._judge(at[statement]).items()
            }

    @staticmethod
    def _choose(usual: Verdict, others: list[Verdict]) -> Verdict:
        """Pick the reading that counts. Ties go to a whole run, then to the latest stop."""
        others = [v for v in others if not v.before] + [v for v in reversed(others) if v.before]
        chosen = usual
        for other in others:
            if (
                other.failed_public_checks < chosen.failed_public_checks
                and other.lost <= chosen.lost
            ):
                chosen = other
        others = [other for other in others if not other.is_superseded]
        best = min([chosen, *others], key=lambda verdict: verdict.lost)
        doubts = [*chosen.doubts, *(d for other in others for d in other.doubts if chosen.lost)]
        if best is not chosen:
            cause = Cause.REUSED if best.before else Cause.ORDER
            doubts.append(Doubt(cause, would_earn=chosen.lost - best.lost, place=best.before))
        return replace(chosen, doubts=tuple(dict.fromkeys(doubts)))

    def _judge(self, parts: Collection[str]) -> dict[str, Verdict]:
        by_part: dict[str, Findings] = defaultdict(dict)
        chosen = [check for check in self._checks if check.part in parts]
        # Public first: their errors can then be shown.
        chosen.sort(key=lambda check: check.is_hidden)
        for check, found in self._judging.run(chosen).items():
            by_part[check.part][check] = found
        return {
            part: self._doubt_finder.with_doubts(self._parts[part], Verdict(findings))
            for part, findings in by_part.items()
        }
