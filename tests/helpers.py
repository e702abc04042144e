"""Made-up submissions and LMS exports, and a way to run the command."""

import csv
import io
import json
import time
import zipfile

import openpyxl
from click.testing import CliRunner

from autograder.cli import main
from autograder.intake.files import File
from autograder.report import notebook
from autograder.sources import find

ASSIGNMENT = find.load("feature-selection")
ANSWERS = notebook.reference_answers(ASSIGNMENT)
SETUP = next(c.source for c in notebook.render(ASSIGNMENT, {}).cells if c.id == "setup")

# Cheap answers with distinct totals.
SIX, TEN, SEVENTEEN = (
    "\n".join(ANSWERS[f"q{n}.reason"] for n in range(1, last + 1)) for last in (1, 2, 3)
)

FWER, WRONG_FWER = ANSWERS["q1.formula"], "def fwer(p, alpha):\n    return min(1, p * alpha)"

MOODLE_HEADERS = {
    "en": "Identifier,Full name,ID number,Email address,Status,Group,Grade,Maximum grade,"
    "Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments",
    "hu": "Azonosító,Teljes név,Azonosítószám,E-mail cím,Állapot,Csoport,Pont,Maximális osztályzat,"
    "Az osztályozás módosítható,Utolsó módosítás (leadott munka),Utolsó módosítás (osztályzat),"
    "Visszajelző megjegyzések",
}
MOODLE_WORDS = {
    "en": (
        "Participant ",
        "Submitted for grading",
        "20.00",
        "Yes",
        "Friday, 5 March 2027, 1:30 PM",
    ),
    "hu": ("Résztvevő", "Osztályozásra leadva", "20,00", "Igen", "2027. március 5., péntek, 13:30"),
}


def ipynb(*sources, texts=()):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    cells += [{"cell_type": "markdown", "source": text} for text in texts]
    return json.dumps({"cells": cells}).encode()


def saved(*cells):
    """Each cell is its source, its execution count, and any outputs."""
    printed = {"output_type": "stream", "name": "stdout", "text": "ok"}
    listed = [
        {"cell_type": "code", "source": source, "execution_count": count, "outputs": outputs}
        for source, count, *outputs in [*cells, ("print('ok')", 999, printed)]
    ]
    return json.dumps({"cells": listed}).encode()


def explained(code, text):
    return ipynb(code, texts=["<!-- explanation q1 -->", text, "<!-- /explanation -->"])


def files(content, name="work.ipynb"):
    return [File(name, len(content), lambda: content)]


def scores(result):
    return {part.id: part.score for part in result.parts}


def diagnoses(result):
    return [message.key for message in result.diagnoses]


def doubts(result):
    return [doubt.group for doubt in result.doubts]


def folder_of(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def worksheet(people, language="en", without=()):
    """`people` maps participant numbers to their name and any cells that differ from the usual."""
    prefix, status, maximum, yes, when = MOODLE_WORDS[language]
    header = MOODLE_HEADERS[language].split(",")
    rows = []
    for number, own in people.items():
        usual = {
            "id": f"{prefix}{number}", "name": "", "code": f"TST{number:03}",
            "email": f"tst{number}@example.org", "status": status, "group": "", "grade": "",
            "maximum": maximum, "changeable": yes, "submitted": when, "graded": "-", "comment": "",
        }  # fmt: skip
        rows.append(usual | own)
    kept = [index for index, key in enumerate(rows[0]) if key not in without]
    table = [header, *(list(row.values()) for row in rows)]
    text = io.StringIO()
    csv.writer(text).writerows([row[index] for index in kept] for row in table)
    return text.getvalue().encode("utf-8-sig")


def vidra(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def grade(path, out, *options):
    run = vidra("grade", ASSIGNMENT.name, path, "--out", out, *options)
    assert run.exit_code == 0, run.output
    return run.output


def table(path, key="student", separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file, delimiter=separator)}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit_marks(out, change):
    book = openpyxl.load_workbook(out / "marks.xlsx")
    change(book)
    book.save(out / "marks.xlsx")


def wait_until(condition):
    """For another process. The limit is only there so that a broken test ends."""
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")
