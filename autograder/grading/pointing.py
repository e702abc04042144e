"""Finds the lines behind each mistake, and the parts that must be fixed before another.

An error or a leak comes with its line. For any other mistake, the diagnosis's patterns pick lines
from the code behind the answer. If none matches, all of that code is quoted, unmarked.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from autograder.grading.code_lines import Lines, code_lines, leading_to, only_caller
from autograder.model.assignment import Assignment
from autograder.model.failure import Failure, Place
from autograder.model.located import is_choice, marked_by
from autograder.model.message import Message
from autograder.model.result import CheckResult, Outcome, PartResult
from autograder.model.settings import read_toml
from autograder.sandbox.program import Program, Statement

MAX_MARKED, MAX_SHOWN, MAX_STATEMENTS = 3, 40, 8
BRANCH = re.compile(r"\s*(el)?if\b.*:\s*$")
LOOP = re.compile(r"\s*for\b.*:\s*$")  # a loop header is never a leak's cause
IN_PLACE = re.compile(
    r"[-+*/|&^]=|\.(sort|reverse|append|extend|add|pop|remove|discard|clear|\w*update)\("
)


@cache
def _usual_suspects() -> dict[str, list[re.Pattern[str]]]:
    patterns = read_toml(Path(__file__).with_name("suspects.toml"))
    return {key: list(map(re.compile, own)) for key, own in patterns.items()}


def first_failures(failed: Mapping[Statement, Failure]) -> list[Failure]:
    """The failures, without those that only follow from an earlier one."""
    unset, found = set[str](), []
    for statement, failure in failed.items():
        if unset.isdisjoint((*statement.outline.reads, failure.missing_name)):
            found.append(failure)
        unset.update(statement.outline.binds)
    return list(dict.fromkeys(found))


class MistakeLocator:
    def __init__(self, assignment: Assignment, program: Program, parts: Sequence[PartResult]):
        self._assignment, self._cells, self._parts = assignment, program.work.cells, parts
        self._sources = [cell.source.split("\n") for cell in self._cells]
        self._statements = [s for s in program.statements if not s.outline.is_stub]
        following = zip(program.statements, program.statements[1:], strict=False)
        self._ends = {s: after.outline.line for s, after in following if after.cell == s.cell}
        self._part_of = {name: part.id for part in assignment.parts for name in part.defines}
        self._suspects = _usual_suspects() | assignment.suspects
        self._wrong = {
            str(check.message.params.get("name"))
            for part in parts
            for check in part.checks
            if check.message and check.outcome is Outcome.FAILED
        }

    def parts(self) -> tuple[PartResult, ...]:
        return tuple(map(self._pointed, self._parts))

    def _pointed(self, part: PartResult) -> PartResult:
        def pointed(check: CheckResult) -> CheckResult:
            is_missing = check.message and check.message.key == "form.missing"  # it may be misspelt
            if not check.message or not (check.outcome is Outcome.FAILED or is_missing):
                return check
            params = check.message.params | self._located(check.message, part.before)
            return replace(check, message=Message(check.message.key, params))

        return replace(part, checks=tuple(map(pointed, part.checks)))

    def _located(self, message: Message, before: Place | None) -> dict[str, Any]:
        """Message parameters: the lines to mark and quote, and the wrong parts it depends on."""
        if is_choice(message):  # feedback on a choice question quotes no code
            return {}
        params = message.params
        names = [n for n in params.get("uses_names") or [params.get("name")] if isinstance(n, str)]
        statements = [s for s in self._statements if not before or s.place < before]
        behind, answers = self._behind(names, statements)
        lines = {at: text for statement in behind for at, text in self._lines(statement).items()}
        wrong = [self._part_of[name] for name in answers if name in self._wrong]
        found: dict[str, Any] = {"rests_on": list(dict.fromkeys(wrong))} if wrong else {}
        marked = marked_by(message)
        if not marked and (changed := self._overwriting(behind, statements)):
            marked, found["overwritten"] = [changed[0].place], changed[1]
        elif not message.key.startswith("run."):
            marked = self._narrowed(marked, lines, message.key)
        region = leading_to(marked, lines) if marked else [*lines][-MAX_SHOWN:]
        if marked:
            found |= {"place": asdict(marked[0]), "marked_places": list(map(asdict, marked))}
        return found | {"quoted_places": list(map(asdict, region))} if region else found

    def _narrowed(self, traced: list[Place], lines: Lines, key: str) -> list[Place]:
        """The lines to mark: where the mistake was traced to, and those that match a pattern."""
        marked = [place for place in traced if not LOOP.match(lines.get(place, ""))]
        fits = ([at for at in lines if own.search(lines[at])] for own in self._patterns(key))
        fitting = next((own for own in fits if 0 < len(own) <= MAX_MARKED), [])
        if fitting and set(fitting).isdisjoint(marked):
            marked = marked[: MAX_MARKED - 1] + fitting
        if len(marked) == 1 and BRANCH.match(lines.get(marked[0], "")):
            # Mark the branch's first line too.
            marked += [place for place in lines if place > marked[0]][:1]
        marked += [at for at in only_caller(marked[0], lines) if at not in marked] if marked else []
        body = [place for place, text in lines.items() if not text.startswith("def ")]
        return marked[:MAX_MARKED] or traced or (body if len(body) == 1 else [])

    def _patterns(self, key: str) -> list[re.Pattern[str]]:
        """The patterns for this diagnosis id, or else for the part before its dot."""
        return self._suspects.get(key, self._suspects.get(key.partition(".")[0], []))

    def _setters(self, name: str, statements: Sequence[Statement]) -> list[Statement]:
        """The last statement that assigns the name afresh, and later ones that may modify it.

        For an answer that is never assigned, a similarly spelt name is used.
        """
        bound = {own for statement in statements for own in statement.outline.binds}
        if name not in bound and name in self._part_of:
            name = next(iter(get_close_matches(name, bound - {*self._part_of}, 1, 0.8)), name)
        found = []
        for statement in reversed(statements):
            if name in statement.outline.binds:
                found.append(statement)
                if name not in statement.outline.reads:
                    break
            elif name in statement.outline.reads and any(
                IN_PLACE.search(line) for line in self._lines(statement).values()
            ):
                found.append(statement)
        return found[-MAX_STATEMENTS:] if name in bound else []

    def _behind(
        self, names: list[str], statements: Sequence[Statement]
    ) -> tuple[list[Statement], list[str]]:
        """The student's statements that these names depend on, and the other answers that they use.

        The code behind an answer that passed its own checks is left out.
        """
        found: dict[Statement, None] = {}
        pending, answers = [(name, statements) for name in names], []
        seen = {*names, *self._assignment.given}
        for name, above in pending:
            for statement in self._setters(name, above):
                outline = statement.outline
                if outline.imports or self._cells[statement.cell - 1].id == "setup":
                    continue
                if len(found) < MAX_STATEMENTS:
                    found[statement] = None
                earlier = [s for s in statements if s.place < statement.place]
                for used in sorted({*outline.reads, *outline.reads_later} - seen):
                    seen.add(used)
                    answers += [used] if used in self._part_of else []
                    if used not in self._part_of or used in self._wrong:
                        pending.append((used, earlier if used in outline.reads else statements))
            if len(found) >= MAX_STATEMENTS:
                break
        return sorted(found, key=lambda statement: statement.place), answers

    def _lines(self, statement: Statement) -> Lines:
        source = self._sources[statement.cell - 1]
        return code_lines(source, statement.place, self._ends.get(statement))

    def _overwriting(
        self, behind: Iterable[Statement], statements: Sequence[Statement]
    ) -> tuple[Statement, str] | None:
        """A statement that changes the given data before one in `behind` reads it, and the name."""
        for user in behind:
            for name in (name for name in self._assignment.given if name in user.outline.reads):
                setters = [
                    s for s in statements if name in s.outline.binds and s.place < user.place
                ]
                texts = [[*self._lines(s).values()] for s in setters[:1] + setters[-1:]]
                if texts and texts[0] != texts[1]:
                    return setters[-1], name
        return None
