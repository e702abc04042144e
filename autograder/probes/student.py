"""A test's view of one student: the answers by name, checked for form on the way."""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from itertools import islice
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, TypeVar

from autograder.model.failure import FATAL, Failure
from autograder.model.finding import Finding, NotAttempted
from autograder.model.variant import CODE_NAME, Variant, tidy
from autograder.probes import calls
from autograder.probes.records import Call, Reply, Subject
from autograder.probes.values import Value

if TYPE_CHECKING:
    from autograder.model.assignment import Assignment

Probe = TypeVar("Probe")

ENV_KEY = "__student__"


@dataclass(frozen=True)
class Setup:
    """The assignment's settings that tests may read."""

    params: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    handouts: dict[str, str] = field(default_factory=dict)
    probe_seed: int = 0
    # With personal variants:
    assignment: str = ""
    variants: dict[str, Any] | None = None
    own_codes: tuple[str, ...] = ()  # by the roster; several for a team

    @staticmethod
    def of(assignment: "Assignment", probe_seed: int, own_codes: tuple[str, ...] = ()) -> "Setup":
        common = assignment.params, assignment.choices, assignment.handouts, probe_seed
        variants = assignment.variants if assignment.is_personal else None
        return Setup(*common, assignment.name, variants, own_codes)

    def personal(self, typed: str) -> "Setup":
        """The settings of a personal variant: by the roster's code, or else by the typed one."""
        code = typed if typed in self.own_codes or not self.own_codes else self.own_codes[0]
        variant = Variant(code, self.assignment)
        choices = {name: variant.shuffled(name, ids) for name, ids in self.choices.items()}
        return replace(
            self, params=variant.params(self.params, self.variants or {}), choices=choices
        )


def as_finding(failure: Failure) -> Finding:
    return Finding(failure.message.key, **failure.message.params)


def agrees(reported: float, exact: float, decimals: int = 3) -> bool:
    """Whether `reported` is `exact`, or `exact` rounded to at least this many decimals."""
    return any(
        abs(reported - exact) <= 0.5 * 10**-d + 1e-6 and abs(reported - round(reported, d)) < 1e-7
        for d in range(decimals, 8)
        if math.isfinite(reported)
    )


class Student:
    def __init__(self, subject: Subject, setup: Setup) -> None:
        self.typed_code: str | None = None
        if setup.variants is not None:
            self.typed_code = tidy(subject.look(CODE_NAME).text)
            setup = setup.personal(self.typed_code)
        self.subject, self.setup, self.params = subject, setup, setup.params
        self._memory: dict[Hashable, Any] = {}

    @staticmethod
    def of(env: dict[str, Any]) -> "Student":
        """The student behind an otter test's `env` argument."""
        if ENV_KEY not in env:
            from autograder.probes.inspector import Inspector
            from autograder.probes.standalone import local_student

            env[ENV_KEY] = local_student(Inspector(env))
        student: Student = env[ENV_KEY]
        return student

    def shared(self, make: Callable[..., Probe], *args: Hashable) -> Probe:
        """`make(self, *args)`, made once for all the checks that ask for it."""
        if (make, args) not in self._memory:
            self._memory[make, args] = make(self, *args)
        made: Probe = self._memory[make, args]
        return made

    def _look(self, name: str) -> Value:
        return self.subject.look(name)

    def value(self, name: str) -> Value:
        value = self.shared(Student._look, name)
        unset = value.kind in ("missing", "placeholder", "none") or (
            value.is_collection and not value.items
        )
        if unset and (failure := self.subject.cause(name)):
            raise as_finding(failure)
        if unset:
            raise NotAttempted(
                "form.missing" if value.kind == "missing" else "form.blank", name=name
            )
        return value

    def number(self, name: str) -> float:
        value = self.value(name)
        if not value.is_number or not math.isfinite(value.number):
            raise Finding("form.number", name=name)
        return value.number

    def collection(self, name: str, length: int | None) -> tuple[Value, ...]:
        value = self.value(name)
        if not value.is_collection:
            raise Finding("form.collection", name=name)
        if length not in (None, len(value.items)):
            raise Finding("form.length", name=name, expected=length, found=len(value.items))
        return value.items

    def numbers(self, name: str, length: int | None = None) -> list[float]:
        items = self.collection(name, length)
        if not all(item.is_number and math.isfinite(item.number) for item in items):
            raise Finding("form.numbers", name=name)
        return [item.number for item in items]

    def seeds(self, name: str, length: int) -> list[int]:
        numbers = self.numbers(name, length)
        if not all(number.is_integer() and 0 <= number < 2**53 for number in numbers):
            raise Finding("form.seeds", name=name)
        if len(set(numbers)) < length:
            raise Finding("form.repeated_seeds", name=name)
        return [int(number) for number in numbers]

    def choice(self, name: str) -> str:
        """The id of the option that the student chose."""
        options, value = self.setup.choices[name], self.value(name)
        letters = ascii_uppercase[: len(options)]
        if value.kind == "text" and value.text.strip() in ("", "?", "..."):
            raise NotAttempted("form.blank", name=name)
        typed = re.fullmatch(rf"\(?\s*([{letters}])\s*[.)]*", value.text.strip().upper())
        if not typed:
            raise Finding("form.choice", name=name, letters=", ".join(letters))
        return options[letters.index(typed[1])]

    def require_choice(self, name: str, right: str) -> None:
        """Each wrong option has its own message, which explains that misconception."""
        if (chosen := self.choice(name)) != right:
            letter = ascii_uppercase[self.setup.choices[name].index(chosen)]
            raise Finding(f"{name}.{chosen}", name=name, letter=letter)

    def evidence(self, name: str) -> dict[str, Any]:
        """What the checks have seen of this answer: its value, or the last call of it."""
        if function := self._memory.get((Function, (name,))):
            evidence: dict[str, Any] = function.shown({})
            return evidence
        value = self._memory.get((Student._look, (name,)))
        return {"value_found": calls.written(value)} if value else {}

    def function(self, name: str) -> "Function":
        if self.value(name).kind != "function":
            raise Finding("form.function", name=name)
        function = self.shared(Function, name)
        if function.definition.is_handout or function.definition.is_empty:
            if failure := self.subject.cause(name):
                raise as_finding(failure)
            if function.definition.is_handout:
                raise NotAttempted("form.handout", name=name)
        return function


class Function:
    """A student's function. A call returns a `Value`, or raises the finding that says why not."""

    def __init__(self, student: Student, name: str) -> None:
        self.student, self.name = student, name
        self.definition = student.subject.define(name, student.setup.handouts.get(name, ""))
        self._has_worked = False
        self._hopeless: Finding | None = None
        self._calls: list[tuple[Call, Value | None]] = []  # without an experiment's reruns

    def shown(self, *arguments: dict[str, Any], on: object = None) -> dict[str, Any]:
        """The calls to show in a finding: the latest with each of these sets of arguments.

        All are on one table, which is `on` if given. Finished calls are preferred to stopped ones.
        """
        made = sorted(self._calls, key=lambda pair: pair[1] is not None)[::-1]
        made = [pair for pair in made if on is None or any(on is one for one in pair[0].args)]
        found: list[tuple[Call, Value | None]] = []
        for wanted in arguments[::-1]:
            fitting = (pair for pair in made if wanted.items() <= pair[0].kwargs.items())
            alike = (
                pair for pair in fitting if not found or calls.share_data(pair[0], found[0][0])
            )
            found[:0] = islice(alike, 1)
        return {"calls_made": [calls.described(*pair) for pair in found]}

    def __call__(self, *args: Any, **kwargs: Any) -> Value:
        return self.send(Call(self.name, args, kwargs)).value

    def number(self, **arguments: Any) -> float:
        """The number returned for these arguments, passed in this order."""
        value = self.send(Call(self.name, (), arguments, positional=True)).value
        if not value.is_number:
            raise Finding("form.returns_number", name=self.name)
        return value.number

    def send(self, call: Call) -> Reply:
        if self._hopeless:
            raise self._hopeless
        reply = self.student.subject.call(call)
        if not (call.trial and call.trial.edits):
            is_finished = not reply.failure and not (call.trial and call.trial.stop_at_scorer)
            self._calls.append((call, reply.value if is_finished else None))
        if reply.failure:
            finding = self._explain(reply.failure, call)
            if reply.failure.kind in FATAL and not self._has_worked:
                self._hopeless = finding
            raise finding
        self._has_worked = True
        if reply.value.kind == "placeholder" or (
            reply.value.kind == "none" and self.definition.is_empty
        ):
            advice = {"advice": "advice.stub"} if self.definition.keeps_stub else {}
            raise NotAttempted("form.blank", name=self.name, **advice)
        if reply.value.kind == "none" and not (call.trial and call.trial.stop_at_scorer):
            raise Finding("form.no_return", name=self.name)
        return reply

    def _explain(self, failure: Failure, call: Call) -> Finding:
        if failure.kind == "signature":
            arguments = ["X", "y"][: len(call.args)] + [f"{key}=…" for key in call.kwargs]
            return Finding("form.signature", name=self.name, call=", ".join(arguments))
        if failure.error == "NotImplementedError":
            return NotAttempted("form.blank", name=self.name)
        finding = as_finding(replace(failure, place=failure.place or self.definition.place))
        finding.message.params["calls_made"] = [calls.described(call, None)]
        return finding
