"""The mark of an answer, and the rubric items of a question."""

import time

from django import forms

from autograder.gradebook.state import RubricItem
from autograder.model.grade import Mark
from autograder.model.message import Catalogue
from autograder.web.forms.base import Form, Number, Text, Typed, typed_number

NEW = "new"  # in place of the id of an item that is being added


class MarkForm(Form):
    comment = Text(required=False)

    def __init__(
        self,
        words: Catalogue,
        data: Typed | None,
        *,
        mark: Mark | None,
        rubric: dict[str, RubricItem],
        most: float,
    ) -> None:
        shown = mark or Mark("")
        points = typed_number(shown.points, words)
        initial = {"points": points, "comment": shown.comment, "items": shown.items}
        super().__init__(words, data, initial=initial)
        choices = [(key, item.text) for key, item in rubric.items()]
        self.add("items", forms.MultipleChoiceField(choices=choices, required=False), "items")
        self.add("points", Number(required=False), "more_points" if rubric else "points", most=most)
        self._is_marked, self._most = bool(mark), most

    def clean(self) -> None:
        """An empty form withdraws an earlier mark, and is an error if there is none."""
        typed = self.cleaned_data
        if not (self.errors or self._is_marked or typed["items"]) and typed["points"] is None:
            self.refuse("points", "points", most=self._most)

    def mark(self, answer: str) -> Mark:
        typed = self.cleaned_data
        items = tuple(sorted(set(typed["items"])))
        return Mark(answer, typed["points"], typed["comment"], items=items)


class RubricForm(Form):
    def __init__(self, words: Catalogue, data: Typed | None, rubric: dict[str, RubricItem]) -> None:
        super().__init__(words, data)
        self.seen, self.ids = rubric, [*sorted(rubric), NEW]
        for key in self.ids:
            text = Text(required=False, max_length=500)
            points = Number(required=False, widget=forms.TextInput)  # a keypad has no minus
            if item := rubric.get(key):
                text.initial, points.initial = item.text, typed_number(item.points, words)
            self.add(f"text.{key}", text, "item_text" if item else "new_item")
            self.add(f"points.{key}", points, "item_points")

    def clean(self) -> None:
        typed = self.cleaned_data
        for key in self.ids:
            if typed.get(f"text.{key}") and typed.get(f"points.{key}", 0) is None:
                self.refuse(f"points.{key}", "item_points")
        if typed.get(f"text.{NEW}") == "" and typed.get(f"points.{NEW}") is not None:
            self.refuse(f"text.{NEW}", "new_item")

    def rubric(self) -> dict[str, RubricItem]:
        """An item with no text is deleted. New ids sort last, so items keep their keyboard
        shortcuts.
        """
        typed, new_id = self.cleaned_data, f"{time.time_ns():x}"
        return {
            new_id if key == NEW else key: RubricItem(text=text, points=typed[f"points.{key}"])
            for key in self.ids
            if (text := typed[f"text.{key}"])
        }
