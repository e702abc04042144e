import re
from string import Formatter

import pytest

from autograder.model.assignment import PACKAGE
from autograder.model.message import Catalogue
from autograder.model.settings import read_toml
from autograder.report import catalogues, notebook
from autograder.sources import find
from tests.helpers import ASSIGNMENT

HUNGARIAN = catalogues.load(ASSIGNMENT).entries


def parameters(entry):
    entry = {"text": entry} if isinstance(entry, str) else entry
    return {part: {f[1] for f in Formatter().parse(text)} - {None} for part, text in entry.items()}


@pytest.mark.parametrize("name", find.available())
def test_both_languages_have_the_same_messages_and_cells(name):
    both = [find.load(name, language) for language in ("hu", "en")]
    for folder in (catalogues.ENGINE, both[0].folder / "messages"):
        hungarian, english = (
            {
                (f.name, k): parameters(v)
                for f in folder.glob(f"{code}/*")
                for k, v in read_toml(f).items()
            }
            for code in ("hu", "en")
        )
        assert hungarian == english
    hungarian, english = ([cell.id for cell in notebook.render(a, {}).cells] for a in both)
    assert hungarian == english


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
    names = "l1_select", "fwer", "SVC", "X", "átlag", "one_hot_summary", "mérés", "fold", "split"
    articles = [words.text("m", one=name, other="x", n=0).split()[0] for name in names]
    assert articles == ["Az"] * 5 + ["A"] * 4
