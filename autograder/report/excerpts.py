"""A few lines of a student's code, under the heading that they have in the notebook."""

from collections.abc import Collection
from dataclasses import dataclass

from autograder.model.failure import Place
from autograder.model.message import Catalogue
from autograder.model.result import Result
from autograder.model.work import Work
from autograder.report.listing import Line, numbered

AROUND = 1  # lines shown above and below a marked one


@dataclass(frozen=True)
class Excerpt:
    where: str
    lines: list[Line]


class Quoter:
    def __init__(self, work: Work | Result, words: Catalogue) -> None:
        self._code, self._headings, self._is_script = work.code, work.headings, work.is_script
        self._say = words.text

    def where(self, place: Place) -> str:
        return self._named(place.cell, self._say("page.line", line=place.line))

    def _named(self, cell: int, line: str = "") -> str:
        """Names a cell by the heading above it, since students see no cell numbers."""
        if self._is_script:
            return line
        if above := [n for n in self._headings if n < cell]:
            name = self._say("page.under", heading=self._headings[max(above)])
        else:
            name = self._say("page.cell", cell=cell)
        return f"{name}, {line}" if line else name

    def has(self, place: Place) -> bool:
        cell = self._code[place.cell - 1] if 0 < place.cell <= len(self._code) else ""
        return bool(cell) and 0 < place.line <= cell.count("\n") + 1

    def excerpts(self, marked: Collection[Place], region: Collection[Place] = ()) -> list[Excerpt]:
        """One excerpt per cell: the marked lines, their neighbours, and `region`."""
        found = []
        for cell in sorted({place.cell for place in (*marked, *region) if self.has(place)}):
            own = sorted(place.line for place in marked if place.cell == cell)
            wanted = {line + step for line in own for step in range(-AROUND, AROUND + 1)}
            wanted |= {place.line for place in region if place.cell == cell}
            lines = numbered(self._code[cell - 1], own)
            shown = [line for line in lines if line.number in wanted and line.html.strip()]
            where = self.where(Place(cell, own[0])) if len(own) == 1 else self._named(cell)
            found.append(Excerpt(where, shown))
        return found
