"""Turns a message into a note for the student: its text, evidence, code lines and hint."""

from dataclasses import dataclass
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.located import is_choice, marked_by, region_of
from autograder.model.message import Catalogue, Message
from autograder.model.result import Result
from autograder.report.excerpts import Excerpt, Quoter

OF_A_TEST = ("statement", "expected", "got")


@dataclass(frozen=True)
class Note:
    id: str
    params: dict[str, Any]
    asked: list[tuple[str, str]]  # for a choice: the question and the answer, each with a label
    text: str
    evidence: list[tuple[str, str]]  # labelled calls or values, and their results
    quotes: list[tuple[str, str]]  # the location and the text of each marked line
    excerpts: list[Excerpt]
    hint: str
    reading: str

    def __str__(self) -> str:
        prose = [f"{label} {said}" for label, said in self.asked] + [self.text]
        evidence = [f"{label}\n{shown}" for label, shown in self.evidence]
        quotes = [f"{where}: {line}" for where, line in self.quotes]
        *opening, hint = (marked.replace("`", "") for marked in (*prose, self.hint))
        return "\n".join(filter(None, (*opening, *evidence, *quotes, hint, self.reading)))


class Notes:
    def __init__(self, assignment: Assignment, words: Catalogue, result: Result) -> None:
        self._assignment, self._words, self._result = assignment, words, result
        self.quoter = Quoter(result, words)

    def __call__(self, message: Message, part: str = "") -> Note:
        """If `part` is given, the note also names the section of the textbook to read."""
        wording, params, asked = self._words(message), message.params, self._asked(message)
        marked = list(filter(self.quoter.has, marked_by(message)))
        hint = wording.hint
        if name := params.get("overwritten"):
            hint = self._words.text("page.overwritten", name=name)
        return Note(
            message.key,
            params,
            asked,
            wording.text.strip(),
            [] if asked else self._evidence(message),
            [(self.quoter.where(at), self._result.line_at(at.cell, at.line)) for at in marked],
            self.quoter.excerpts(marked, region_of(message)),
            hint,
            self._reading(message.key, part),
        )

    def _asked(self, message: Message) -> list[tuple[str, str]]:
        if not is_choice(message):
            return []
        say, letter = self._words.text, message.params["letter"]
        question, option = f"question.{message.params['name']}", f"option.{message.key}"
        if question not in self._words.entries:  # only the notebook has the question's text
            return [(say("page.chosen"), letter)]
        chosen = f"{letter}) {say(option)}"
        return [(say("page.question"), say(question)), (say("page.chosen"), chosen)]

    def _evidence(self, message: Message) -> list[tuple[str, str]]:
        say, params = self._words.text, message.params
        if message.key.startswith(("case.", "check.")):
            return [
                (say(f"page.{piece}"), params[piece] or say("page.nothing"))
                for piece in OF_A_TEST
                if params.get(piece) or (piece != "statement" and piece in params)
            ]
        if calls := params.get("calls_made"):
            size = calls[0]["size"]
            label = say("page.called_on", size=size) if size else say("page.called")
            shown = (" → ".join(filter(None, (call["call"], call["returned"]))) for call in calls)
            return [(label, "\n".join(shown))]
        if params.get("value_found"):
            return [(say("page.value"), f"{params['name']} = {params['value_found']}")]
        return []

    def _reading(self, key: str, part: str) -> str:
        section = self._assignment.subsection(key, part.partition(".")[0])
        if not (section and part) or key.startswith(("form.", "run.", "doubt.")):
            return ""
        return f"{section}. {self._words.text(f'section.{section}')}"
