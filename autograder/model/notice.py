"""Something about a student that the instructor should know."""

from dataclasses import dataclass

from autograder.model.message import Catalogue, Message


@dataclass(frozen=True)
class Notice:
    kind: str  # explained by the message `notice.KIND`
    student: str
    detail: str | Message = ""

    def told(self, words: Catalogue) -> str:
        return words(self.detail).text if isinstance(self.detail, Message) else self.detail
