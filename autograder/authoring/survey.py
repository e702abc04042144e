"""`vidra verify` for an otter assignment: which wrong solutions do its tests let through?"""

import ast
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from tqdm import tqdm

from autograder.authoring import mutants
from autograder.grading.grader import Grader
from autograder.intake import submission, written
from autograder.intake.files import on_disk
from autograder.intake.refusal import Refusal
from autograder.model.errors import UserError
from autograder.model.options import Options
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.result import Result
from autograder.model.storage import tree
from autograder.model.work import Cell, Work
from autograder.probes.student import Setup
from autograder.report import catalogues
from autograder.report.feedback import Feedback
from autograder.sandbox.names import names_in
from autograder.sources import scanning

MAX_MUTANTS = 200  # a sample, past that
LEAST_TIMEOUT, TIMEOUT_FACTOR = 3, 3  # for a mutant that loops, against the solution's whole run


@dataclass(frozen=True)
class Mutant:
    question: str  # the next one that is checked
    old: str
    new: str
    work: Work


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    tried: Counter[str] = field(default_factory=Counter)  # mutants, by question
    survivors: dict[str, list[Mutant]] = field(default_factory=lambda: defaultdict(list))

    def lines(self) -> Iterator[str]:
        yield from self.remarks
        if self.tried:
            yield f"\n{'question':<16}{'mutants':>10}{'full marks':>12}"
            for question, count in self.tried.items():
                yield f"{question:<16}{count:>10}{len(self.survivors[question]):>12}"
            left = [mutant for own in self.survivors.values() for mutant in own]
            yield f"\n{len(left)} of {self.tried.total()} mutants still earn full marks."
            if left:
                yield "Each is right too, or a mistake that no test notices:"
            for mutant in left:
                yield f"\n{mutant.question}:\n  - {mutant.old}\n  + {mutant.new}"
        yield from (f"ERROR {error}" for error in self.errors)


def solution_of(assignment: OtterAssignment, file: Path | None = None) -> Work:
    if file:
        try:
            work = submission.read(on_disk(file), assignment)
        except Refusal as refused:
            raise UserError(
                f"{file}: {catalogues.of_engine('en')(refused.message).text}"
            ) from refused
        return replace(work, cells=tuple(replace(cell, ran_well=False) for cell in work.cells))
    if not assignment.notes.solution:
        raise UserError(f"a zip holds no solution; give one too: {assignment.file.name} NOTEBOOK")
    files = dict(tree(assignment.folder / "solution"))
    return Work("solution.ipynb", assignment.notes.solution, companions=files)


def _checked_after(cells: tuple[Cell, ...], assignment: OtterAssignment) -> list[str]:
    """For each cell, the next question that is checked; "" in a manual one, and after the last."""
    found, following = [], ""
    for cell in reversed(cells):
        asked = (q.id for q in assignment.parts if q.file in cell.checks or _checks(cell, q.file))
        found.append(following := next(asked, following))
    return found[::-1]


def _checks(cell: Cell, question: str) -> bool:
    return cell.is_code and f".check('{question}')" in cell.source.replace('"', "'")


def _code(cell: Cell) -> ast.Module:
    return ast.Module(scanning.parsed([cell.source] if cell.is_code else []), [])


def mutants_of(solution: Work, assignment: OtterAssignment) -> Iterator[Mutant]:
    """Mutate the lines that students write: with no handout, the cells that set a tested name."""
    cells, given = solution.cells, set[str]()
    for cell in assignment.notes.handout:
        given.update(ast.unparse(_code(cell)).splitlines())
    manual = {at for span in written.bracketed(cells) for at in span}
    for at, (cell, following) in enumerate(
        zip(cells, _checked_after(cells, assignment), strict=True)
    ):
        code = _code(cell)
        names, lines = names_in(code), ast.unparse(code).splitlines()
        tested = [
            q.id for q in assignment.parts if (names.sets | names.fills).intersection(q.defines)
        ]
        if not (tested or (given and following and at not in manual)):
            continue
        question = following if following in tested or not tested else tested[0]
        for _, source in mutants.mutated(ast.unparse(code), mutants.any_slips):
            pairs = zip_longest(lines, source.splitlines(), fillvalue="")
            old, new = next(((a, b) for a, b in pairs if a != b), ("", ""))
            if old and old not in given:
                changed = (*cells[:at], replace(cell, source=source), *cells[at + 1 :])
                yield Mutant(question, old.strip(), new.strip(), replace(solution, cells=changed))


def survey(assignment: OtterAssignment, file: Path | None, options: Options, jobs: int) -> Findings:
    solution, setup, found = solution_of(assignment, file), Setup(), Findings()
    words = catalogues.load(assignment, language="en")

    def points(result: Result) -> str:
        return f"{assignment.total(result.total or 0):g} of {assignment.points:g} points"

    with ThreadPoolExecutor(jobs) as pool, Grader(assignment, options) as grader:
        grader.judge(solution, setup)  # which loads its libraries
        begun = time.monotonic()
        solved = grader.judge(solution, setup)
        timeout = max(LEAST_TIMEOUT, TIMEOUT_FACTOR * (time.monotonic() - begun))
        found.remarks.append(f"The solution earns {points(solved)}.")
        feedback = Feedback(assignment, words, solved)
        for check in (c for part in solved.parts for c in part.checks if c.message):
            assert check.message
            reason = check.message.params.get("reason")
            why = words.text(f"boundary.{reason}") if reason else feedback.note(check.message)
            found.errors.append(f"the solution fails {check.id}: {why}")
        if assignment.notes.handout:
            blank = grader.judge(Work("handout.ipynb", assignment.notes.handout), setup)
            free = ", ".join(part.id for part in blank.parts if part.score)
            found.remarks.append(
                f"The untouched handout earns {points(blank)}{f', in {free}' * bool(free)}."
            )
            if whole := [part.id for part in blank.parts if part.score == part.points > 0]:
                found.remarks.append(f"Is a `# SOLUTION` missing in {', '.join(whole)}?")
        passing = {part.id for part in solved.parts if part.score == part.points}
        changed = [m for m in mutants_of(solution, assignment) if m.question in passing]
        if len(changed) > MAX_MUTANTS:
            found.remarks.append(f"Of {len(changed)} mutants, a sample of {MAX_MUTANTS} is tried.")
            kept = sorted(random.Random(0).sample(range(len(changed)), MAX_MUTANTS))
            changed = [changed[at] for at in kept]
        grader.options = replace(options, timeout=timeout)
        results = pool.map(lambda mutant: grader.judge(mutant.work, setup), changed)
        for mutant, result in zip(
            changed, tqdm(results, total=len(changed), disable=None), strict=True
        ):
            found.tried[mutant.question] += 1
            if all(
                own.score >= best.score
                for own, best in zip(result.parts, solved.parts, strict=True)
            ):
                found.survivors[mutant.question].append(mutant)
    return found
