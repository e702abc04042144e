"""Judges a notebook as its author meant it.

It is run from top to bottom. A part that loses points is then judged in the other ways in which
the notebook can be read: in another order, and before a later statement reuses one of its names.
Only the public checks of form choose among the readings, so trying several answers gains nothing.
If a reading that they do not choose would earn more, that is a doubt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from autograder.grading import checks
from autograder.grading.checks import Check, Findings
from autograder.grading.flow import Flow, reuses
from autograder.grading.obstacles import Obstacles
from autograder.model.assignment import Assignment
from autograder.model.doubt import Cause, Doubt
from autograder.model.failure import Failure, Place
from autograder.model.finding import Finding, Undecided
from autograder.probes.student import Setup, Student
from autograder.sandbox.program import Program, Statement

MAX_REUSES = 4  # of a part that are tried, from each end
MAX_FAILURES = 200  # the first ones of a part that are looked into


@dataclass(frozen=True)
class Verdict:
    """Of one part, under one reading."""

    findings: Findings
    doubts: tuple[Doubt, ...] = ()
    before: Place | None = None  # the statement at which the reading stops, if it stops early
    is_superseded: bool = False  # that statement clearly gives the answer anew

    @property
    def lost(self) -> float:
        return float(sum(check.case.points for check, found in self.findings.items() if found))

    @property
    def slips_of_form(self) -> set[Check]:
        return {check for check, found in self.findings.items() if found and not check.case.hidden}


class Readings:
    def __init__(
        self,
        assignment: Assignment,
        chosen: Sequence[Check],
        program: Program,
        setup: Setup,
        seen_passing: Collection[str],  # parts that passed in the student's saved notebook
    ) -> None:
        self._assignment, self._checks, self._program = assignment, chosen, program
        self._setup, self._seen_passing = setup, seen_passing
        self._defines = {part.id: part.defines for part in assignment.parts}
        self._flow, self._obstacles = Flow(program.statements), Obstacles(program)

        program.run()
        program.renew_time()
        student = Student(program, setup)
        self.typed_code = student.typed_code
        self.failures = program.failures
        self.verdicts = self._judge({check.part for check in chosen}, student)

        program.renew_time()
        short = [part for part, verdict in self.verdicts.items() if verdict.lost]
        others: dict[str, list[Verdict]] = defaultdict(list)
        for judged in self._other_readings(short):
            for part, verdict in judged.items():
                others[part].append(verdict)
        for part, verdicts in others.items():
            self.verdicts[part] = self._choose(part, self.verdicts[part], verdicts)

    def _other_readings(self, parts: list[str]) -> Iterator[dict[str, Verdict]]:
        program, flow = self._program, self._flow
        yield from self._before_reuses(parts)
        behind = {part: flow.behind(self._defines[part]) for part in parts}
        needed = set[Statement]().union(*behind.values())
        for order in (flow.as_last_run(program.work), flow.definitions_first(needed)):
            if affected := [part for part in parts if flow.differs(order, behind[part])]:
                program.run(order)
                yield self._judge(affected, Student(program, self._setup))
                yield from self._before_reuses(affected)

    def _before_reuses(self, parts: list[str]) -> Iterator[dict[str, Verdict]]:
        program, at = self._program, defaultdict[Statement, dict[str, bool]](dict)
        for part in parts:
            own = self._defines[part]
            is_choice = not self._assignment.choices.keys().isdisjoint(own)
            found = list(reuses(program.changes, own, self._watched(part)))
            for statement, is_refinement in found[:MAX_REUSES] + found[-MAX_REUSES:]:
                at[statement][part] = is_refinement or is_choice  # a new letter is no experiment
        for statement in [statement for statement in program.changes if statement in at]:
            program.rewind(statement)
            student = Student(program, self._setup)
            student.has_seen_hidden_input = True  # this worker may have, at an earlier stop
            yield {
                part: replace(verdict, before=statement.place, is_superseded=at[statement][part])
                for part, verdict in self._judge(at[statement], student).items()
            }

    def _watched(self, part: str) -> set[str]:
        """The names that its checks depend on when they run: answers, and their helpers."""
        behind = self._flow.names_behind(self._defines[part])
        return set(self._flow.with_helpers(behind.intersection(self._assignment.answer_names)))

    def _choose(self, part: str, usual: Verdict, others: list[Verdict]) -> Verdict:
        """A whole run comes before one that stops early, and a later stop before an earlier."""
        others = [v for v in others if not v.before] + [v for v in reversed(others) if v.before]
        chosen = usual
        for other in others:
            if other.slips_of_form < chosen.slips_of_form and other.lost <= chosen.lost:
                chosen = other
        others = [other for other in others if not other.is_superseded]
        best = min([chosen, *others], key=lambda verdict: verdict.lost)
        doubts = [*chosen.doubts, *(d for other in others for d in other.doubts if chosen.lost)]
        if best is not chosen:
            cause = Cause.REUSED if best.before else Cause.ORDER
            doubts.append(Doubt(cause, would_earn=chosen.lost - best.lost, place=best.before))
        return replace(chosen, doubts=tuple(dict.fromkeys(doubts)))

    def _judge(self, parts: Collection[str], student: Student) -> dict[str, Verdict]:
        self._program.failed_calls.clear()
        by_part: dict[str, Findings] = defaultdict(dict)
        for check, found in checks.run(
            [c for c in self._checks if c.part in parts], student
        ).items():
            by_part[check.part][check] = found
        return {part: self._with_doubts(part, Verdict(found)) for part, found in by_part.items()}

    def _with_doubts(self, part: str, verdict: Verdict) -> Verdict:
        """Where an obstacle is the cause of a finding, the student reads that in its place."""
        if not verdict.lost:
            return verdict
        failures = islice(self._failures(part, verdict), MAX_FAILURES)
        met = [doubt for pair in failures if (doubt := self._obstacles.doubt(*pair))]
        named = [doubt for doubt in met if doubt.cause is not Cause.WORKED]
        if verdict.slips_of_form and part in self._seen_passing:
            met.append(Doubt(Cause.WORKED))
        doubts, findings = named or met[:1], dict(verdict.findings)
        for check, found in verdict.findings.items():
            if isinstance(found, Undecided) and check.case.points:
                doubts.append(Doubt(Cause.UNDECIDED, error=found.message.key))
            for told in (doubt.message for doubt in named):
                if found and found.is_failure_at(told.params["place"]):
                    findings[check] = Finding(told.key, name=part, **told.params)
        return Verdict(findings, tuple(dict.fromkeys(doubts)))

    def _failures(self, part: str, verdict: Verdict) -> Iterator[tuple[Failure, Statement | None]]:
        """Those of the calls and the statements that may have cost the part its points.

        Any statement that touches a malformed answer is suspect. A well-formed one is the student's
        own, unless it is an old value that a failed statement should have replaced.
        """
        program, own = self._program, self._defines[part]
        for name in sorted(self._flow.names_behind(own) & program.failed_calls.keys()):
            yield from ((failure, None) for failure in dict.fromkeys(program.failed_calls[name]))
        if not program.failed:
            return
        suspects = self._flow.touching(own, program.failed)
        if not verdict.slips_of_form:
            set_last = {name: s.place for s, names in program.changes.items() for name in names}
            watched = self._watched(part) & set_last.keys()
            suspects = (
                s
                for s in suspects
                if any(set_last[name] <= s.place for name in watched.intersection(s.outline.binds))
            )
        for statement in suspects:
            failure = program.failed[statement]
            yield (
                (failure.missing_name and program.cause(failure.missing_name)) or failure,
                statement,
            )
