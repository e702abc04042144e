"""The confirmation before a course's personal data is deleted."""

from django import forms

from autograder.web.forms.base import Form, Text


class EraseForm(Form):
    confirm = Text(widget=forms.TextInput({"autocomplete": "off"}))

    def clean_confirm(self) -> None:
        if self.cleaned_data["confirm"] != self.words.text("web.erase_word"):
            self.refuse("confirm", "confirm")
