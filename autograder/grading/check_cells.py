"""Judges an otter notebook as otter does: each question where its check stands, or at the end."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autograder.grading.doubting import DoubtFinder
from autograder.grading.flow import Flow
from autograder.grading.judging import Judging
from autograder.grading.pointing import first_failures
from autograder.grading.verdict import Verdict
from autograder.judge.protocol import Check
from autograder.model.otter_assignment import OtterAssignment, Question
from autograder.sandbox.program import Program


class CheckCells:
    """The constructor runs and judges the program, and leaves the results in `verdicts`."""

    def __init__(
        self,
        assignment: OtterAssignment,
        chosen: Sequence[Check],
        program: Program,
        judging: Judging,
        seen_passing: Collection[str],  # questions that passed in the student's saved notebook
    ) -> None:
        self._questions = {question.file: question for question in assignment.parts}
        self._program, self._judging = program, judging
        doubt_finder = DoubtFinder(
            program, Flow(program.statements, assignment.answer_names), seen_passing
        )
        self.verdicts = {
            question.id: doubt_finder.with_doubts(question, verdict)
            for question, verdict in self._run(chosen)
        }  # the last check of a question counts
        self.failures = first_failures(program.failed)
        if redacted := set(judging.redacted):
            self._explain_again([check for check in chosen if not check.is_hidden], redacted)

    def _run(self, chosen: Sequence[Check]) -> Iterator[tuple[Question, Verdict]]:
        checks: dict[str, list[Check]] = defaultdict(list)
        for check in chosen:
            checks[check.part].append(check)
        for question in self._stops():
            if own := checks.get(question.id):
                with self._program.time_apart():
                    findings = self._judging.run(own)
                yield question, Verdict(findings, is_all_or_nothing=question.all_or_nothing)

    def _stops(self) -> Iterator[Question]:
        unchecked = dict(sorted(self._questions.items(), key=lambda pair: f"{pair[0]}.py"))
        for name in self._program.run_like_otter():
            if name in self._questions:
                unchecked.pop(name, None)
                yield self._questions[name]
        yield from unchecked.values()

    def _explain_again(self, public: list[Check], redacted: set[Check]) -> None:
        """Rerun without hidden tests, to get the details redacted from public feedback."""
        self._program.renew_time()
        again = {c: f for _, verdict in self._run(public) for c, f in verdict.findings.items()}
        self.failures = first_failures(self._program.failed)
        for part, verdict in self.verdicts.items():
            worded = {
                check: fuller
                for check, found in verdict.findings.items()
                if check in redacted and found and (fuller := again.get(check))
                if type(fuller) is type(found) and not found.message.key.startswith("doubt.")
            }
            self.verdicts[part] = replace(verdict, findings=verdict.findings | worded)
