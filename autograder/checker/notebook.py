"""The checker that students call in their notebook. It runs the public otter tests."""

import inspect
import re
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, ClassVar

from IPython.core.getipython import get_ipython

from autograder.checker import otter_tests
from autograder.model.console import say_wrapped
from autograder.model.failure import Failure
from autograder.model.finding import Finding, NotAttempted, Undecided
from autograder.model.message import Catalogue
from autograder.model.places import describe
from autograder.model.variant import NEPTUN_CODE
from autograder.probes.inspector import Inspector
from autograder.probes.standalone import bundle, local_student
from autograder.probes.student import ENV_KEY

ASSIGNED = re.compile(r"^(?:def +)?(\w+) *(?:=(?!=)|\(.*:)", re.MULTILINE)


class Checker:
    _watcher: ClassVar[Any] = None

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._words = Catalogue(**bundle()["words"])
        self._inspector = Inspector(namespace)
        # This package is in the zip that `vidra build` makes for stock otter, and nowhere else.
        self._is_under_otter = find_spec("vidra_tests") is not None
        self._watch_cells()

    def _watch_cells(self) -> None:
        """Watch for failed cells, replacing the hook of any earlier checker."""
        if (shell := get_ipython()) and not self._is_under_otter:
            with suppress(ValueError):
                shell.events.unregister("post_run_cell", Checker._watcher)
            Checker._watcher = self._note
            shell.events.register("post_run_cell", Checker._watcher)

    def _note(self, run: Any) -> None:
        """Remember why a cell failed, so that its unset answers are not reported as unattempted."""
        names = ASSIGNED.findall(run.info.raw_cell) if run else []
        for name in names:
            self._inspector.causes.pop(name, None)
        if names and (error := run.error_before_exec or run.error_in_exec):
            failure = describe(error, self._namespace)
            if isinstance(error, SyntaxError):
                failure = Failure("syntax", None, "SyntaxError", error.msg)
            self._inspector.causes |= dict.fromkeys(names, failure)
            if "advice" in failure.message.params:
                say_wrapped(self._words(failure.message).hint.replace("`", ""))

    def check_code(self, code: str) -> None:
        """Ask for the Neptun code before any work is done with the wrong variant."""
        if not NEPTUN_CODE.fullmatch(code):
            key = "checker.odd_code" if code else "checker.no_code"
            say_wrapped(self._words.text(key, code=code), hanging=13)

    def check(self, exercise: str) -> None:
        """Check the form of one exercise's answers."""
        self._report([p for p in bundle()["tests"] if p.partition(".")[0] == exercise], "check")

    def check_all(self) -> None:
        """List what is still missing before hand-in."""
        self._report(list(bundle()["tests"]), "hand_in")

    def _report(self, parts: list[str], occasion: str) -> None:
        if self._is_under_otter:  # stock otter is about to run the same tests itself
            return
        env = self._namespace | {ENV_KEY: local_student(self._inspector)}
        text, unfinished = self._words.text, 0
        if (code := env[ENV_KEY].typed_code) is not None and not NEPTUN_CODE.fullmatch(code):
            unfinished += 1
            self.check_code(code)
        for part in parts:
            findings = self._findings(part, env)
            is_practised = not findings and part in bundle()["practice"]
            leak = self._finding(_cases(part, "practice")[0], env) if is_practised else None
            is_leaking = leak and not isinstance(leak, Undecided)
            unfinished += bool(findings or is_leaking)
            begun = not all(isinstance(finding, NotAttempted) for finding in findings)
            state = "wrong" if begun or is_leaking else "blank" if findings else "fine"
            say_wrapped(text(f"checker.{state}", part=text(f"part.{part}")))
            for finding in findings:
                say_wrapped(str(finding).replace("`", ""), indent=6)
            if is_practised:
                from autograder.checker.practice import say_verdict  # not in every notebook

                say_verdict(leak, self._words, indent=6)
        say_wrapped(
            "\n" + text(f"checker.{occasion}_{'open' if unfinished else 'done'}", n=unfinished)
        )

    def _findings(self, part: str, env: dict[str, Any]) -> list[Finding]:
        findings: dict[object, Finding] = {}
        for case in _cases(part):
            if finding := self._finding(case, env):
                findings.setdefault(finding.identity, finding)
        return list(findings.values())

    def _finding(self, case: Any, env: dict[str, Any]) -> Finding | None:
        """Run one case. A test that takes student names as parameters may raise any error."""
        if isinstance(case.body, str):
            has_passed, told = otter_tests.run_doctest(case.name, case.body, env)
            return None if has_passed else Finding("check.failed", name=case.name, text=told)
        parameters = inspect.signature(otter_tests.function_of(case)).parameters
        names = [name for name in parameters if name != "env"]
        if blank := next((name for name in names if env.get(name, ...) is ...), None):
            return NotAttempted("form.blank" if blank in env else "form.missing", name=blank)
        try:
            otter_tests.call(case, env)
        except Finding as finding:
            return finding
        except Exception as error:
            return Finding("check.failed", name=case.name, text=case.failure_message or str(error))
        return None


def _cases(part: str, kind: str = "tests") -> Any:
    return otter_tests.load(bundle()[kind][part], part).test_cases
