"""What `vidra leaks` writes: a page for each student, the table, and the summary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from autograder.intake.handins import file_name
from autograder.model.located import marked_by
from autograder.model.message import Catalogue
from autograder.model.storage import save
from autograder.report import catalogues, pages, tables
from autograder.report.excerpts import Quoter
from autograder.screening.screening import ANSWERS, Examined

COLUMNS = ("student", "verdict", "kinds", "lines")
MARK = b'<meta name="generator" content="vidra leaks">'


def _page(student: str, programs: list[Examined], words: Catalogue) -> str:
    template = pages.environment().get_template("leaks.html.j2")
    quoted = [(program, Quoter(program.work, words)) for program in programs]
    context = {"words": words, "say": words.text, "marked_by": marked_by}
    return template.render(context, student=student, programs=quoted)


def row(student: str, program: Examined) -> tuple[str, str, str, str]:
    places = dict.fromkeys(place for leak in program.leaks for place in leak.places)
    lines = (
        ("{line}" if program.work.is_script else "{cell}:{line}").format(**asdict(p))
        for p in places
    )
    kinds = dict.fromkeys(leak.kind for leak in program.leaks)
    return student, program.answer, " ".join(kinds), " ".join(lines)


def write(results: Iterable[tuple[str, list[Examined]]], out: Path, language: str) -> Iterator[str]:
    """Write the pages and the table, then yield the lines of the summary."""
    words, english = catalogues.of_engine(language), catalogues.of_engine("en")
    rows, told = [], []
    for student, programs in results:
        save(out / "pages" / f"{file_name(student)}.html", _page(student, programs, words))
        worst = min(programs, key=lambda program: ANSWERS.index(program.answer))
        rows.append(cells := row(student, worst))
        where = f"{worst.work.file}, " if len(programs) > 1 else ""
        if worst.answer == "leak":
            lines = f"{'line' if worst.work.is_script else 'cell:line'} {cells[3]}"
            told.append(f"leak     {student}: {cells[2].replace(' ', ', ')} ({where}{lines})")
        elif worst.answer == "unknown":
            why = " ".join(english(reason).text for reason in worst.reasons).replace("`", "")
            told.append(f"unknown  {student}: {where}{' '.join(why.split())[:200]}")
    save(out / "leaks.csv", tables.csv_text([COLUMNS, *rows]))
    names = {f"{file_name(one[0])}.html" for one in rows}
    for page in (out / "pages").glob("*.html"):  # remove the pages left by an earlier run
        if page.name not in names and MARK in page.read_bytes():
            page.unlink()
    counts = Counter(one[1] for one in rows)
    yield from sorted(told)
    yield f"{len(rows)} checked: " + ", ".join(
        f"{counts[a]} {a}" for a in ("leak", "clean", "unknown")
    )
    yield f"The table is {out / 'leaks.csv'}, and each one's page is in {out / 'pages'}"
