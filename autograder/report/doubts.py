"""The class's open doubts, grouped by cause, each group with its evidence and remedy."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from autograder.model import libraries
from autograder.model.doubt import Doubt
from autograder.model.grade import Grade
from autograder.model.message import Catalogue, Message, Wording
from autograder.report.titles import title_text


@dataclass(frozen=True)
class DoubtGroup:
    name: str
    members: list[tuple[str, Doubt]]  # by student

    @property
    def size(self) -> int:
        return len(dict(self.members))

    def remedy(self, words: Catalogue, out: str = "OUT") -> Wording:
        doubt = self.members[0][1]
        package = libraries.package_of(doubt.subject)
        params = {"subject": doubt.subject, "package": package, "out": out}
        return words(Message(f"remedy.{doubt.cause}", params))


def groups(grades: Mapping[str, Grade]) -> list[DoubtGroup]:
    """The groups of open doubts, the largest first."""
    members = defaultdict(list)
    for student, grade in grades.items():
        for doubt in grade.doubts:
            members[doubt.group].append((student, doubt))
    return sorted((DoubtGroup(*item) for item in members.items()), key=lambda group: -group.size)


def evidence(doubt: Doubt, words: Catalogue) -> str:
    reason = f"{doubt.cause}.{doubt.error}"
    titles = (title_text(part, words) for part in doubt.parts)
    facts = [
        doubt.subject if doubt.group == doubt.cause else "",
        words.text("report.doubt_parts", parts=", ".join(titles)) if doubt.parts else "",
        words.text("report.would_earn", points=doubt.would_earn) if doubt.would_earn else "",
        words.text(reason) if reason in words.entries else doubt.error,
    ]
    return "; ".join(filter(None, facts))
