import re
from string import Formatter

from autograder.model.assignment import PACKAGE
from autograder.model.message import Catalogue
from autograder.report import catalogues
from tests.helpers import ASSIGNMENT

HUNGARIAN, ENGLISH = (catalogues.load(ASSIGNMENT, language=code).entries for code in ("hu", "en"))


def parameters(entry):
    return {part: {f[1] for f in Formatter().parse(text)} - {None} for part, text in entry.items()}


def test_both_languages_have_the_same_messages():
    assert {k: parameters(v) for k, v in HUNGARIAN.items()} == {
        k: parameters(v) for k, v in ENGLISH.items()
    }


def test_every_diagnosis_in_the_code_has_words_and_a_subsection():
    files = [*(PACKAGE / "probes").glob("*.py"), *ASSIGNMENT.folder.rglob("*.py")]
    families = (
        "leak|auc|split|seed|selection|model|pipeline|form|fwer|count|summary|jaccard|overlap"
    )
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    keys = set(re.findall(rf'"((?:{families})\.\w+)"', source))
    assert len(keys) > 25 and keys <= HUNGARIAN.keys()
    sections = {ASSIGNMENT.subsection(key, q) for key in keys for q in ASSIGNMENT.exercises}
    assert all(f"section.{section}" in HUNGARIAN for section in sections)


def test_hungarian_articles_and_decimals():
    words = Catalogue({"m": {"text": "{one:A}, {other:a}: {n:.2f}"}})
    assert words.text("m", one="auc", other="jaccard", n=0.5) == "Az `auc`, a `jaccard`: 0,50"
