from pathlib import Path
from unicodedata import normalize

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.intake.handins import HandIn
from autograder.lms import recognise
from autograder.lms.roster import Roster
from autograder.model.errors import UserError
from autograder.model.grade import Person
from autograder.model.policy import Policy
from autograder.report.tables import raw_csv
from tests.helpers import ASSIGNMENT, SIX, TEN, folder_of, grade, table

HEADER = ["Név", "Neptun kód", "E-mail"]
ROWS = [
    ["Minta, Győző", "ABC123", "gyozo@example.org"],
    ["Minta Anna", "ANN001", "anna@example.org"],
    ["Minta Kis Anna", "ANN002", "kis.anna@example.org"],
    ["Minta Dóra", "DOR001", ""],
    ["Minta Ede", "EDE001", ""],
]


def read(folder, content):
    folder_of(folder, {"roster": content})
    return recognise.roster(folder / "roster", ASSIGNMENT, Policy(), None).people


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1250", "utf-16"]),
    above=st.sampled_from([[], [["Névsor, 2027; tavasz"], []]]),
    case=st.sampled_from([str.upper, str.lower]),
)
def test_a_roster_reads_the_same_however_it_was_saved(
    tmp_path_factory, separator, encoding, above, case
):
    rows = [*above, map(case, HEADER), *([n, case(c), case(e)] for n, c, e in ROWS), ["", "", ""]]
    people = read(tmp_path_factory.mktemp("r"), raw_csv(rows, separator).encode(encoding))
    assert [[person.name, person.code, person.email] for person in people] == ROWS


def test_a_workbook_reads_like_a_csv_file(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Lista")  # after an empty first sheet
    for row in (["Névsor"], [], HEADER, *ROWS):
        sheet.append(row)
    book.save(tmp_path / "saved")
    content = (tmp_path / "saved").read_bytes()
    assert read(tmp_path, content) == read(tmp_path, raw_csv([HEADER, *ROWS]))


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("Név\nMinta Anna", "no column headed"),
        ("Név,Neptun\n", "lists no students"),
        ("Név,Neptun\nA,X1\nB,x1", "row 3: X1 is listed under two names"),
        ("Név,Neptun\nMinta, Anna,X1", "row 2: more cells"),
        (b"PK\3\4", "not an xlsx"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(tmp_path, content, told):
    with pytest.raises(UserError, match=told):
        read(tmp_path, content)


def test_work_is_joined_only_where_there_is_no_doubt(tmp_path):
    work = {
        "hf_abc123.py": TEN,
        "Kis.Anna@example.org/hf.py": SIX,
        "dor001_v1.py": SIX,
        "dor001_v2.py": TEN,
        "xede001.py": TEN,
        "roster.csv": raw_csv([HEADER, *ROWS], ";").encode("cp1250"),
    }
    folder, out = folder_of(tmp_path / "in", work), tmp_path / "out"
    grade(folder, out, "--roster", folder / "roster.csv")
    assert {
        s: (r["neptun"], r["grade"], r["held"]) for s, r in table(out / "grades.csv").items()
    } == {
        "hf_abc123": ("ABC123", "1", ""),
        "Kis.Anna@example.org": ("ANN002", "1", ""),
        "dor001_v1": ("", "", "ambiguous"),
        "dor001_v2": ("", "", "ambiguous"),
        "xede001": ("", "", "unmatched"),
        "ANN001": ("ANN001", "", ""),
        "DOR001": ("DOR001", "", "ambiguous"),
        "EDE001": ("EDE001", "", ""),
    }
    rows = {row[0]: row[1:5] for row in openpyxl.load_workbook(out / "grades.xlsx").active.values}
    assert rows["ABC123"] == ("Minta, Győző", 1, "elégtelen", 10)


@given(
    codes=st.lists(
        st.from_regex(r"[A-Z0-9]{6}", fullmatch=True), min_size=1, max_size=6, unique=True
    ),
    form=st.sampled_from(["{}", "hf_{}", "{} (1)", "Minta Győző-{}.v2"]),
    case=st.sampled_from([str.upper, str.lower]),
)
def test_a_code_in_a_name_finds_its_owner_and_a_longer_word_nobody(codes, form, case):
    def owners(name):
        return [person.id for person in roster.match(HandIn(name, name, list, Path())).people]

    roster = Roster(Person(code, "Minta", code) for code in codes)
    for code in codes:
        assert owners(case(form.format(code))) == [code]
        assert owners(case(form.format(f"{code}7"))) == []


@given(
    st.lists(
        st.text(st.characters(categories=["L", "P", "Zs"]), min_size=1), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t"),
)
def test_any_names_survive_a_roster(tmp_path_factory, names, separator):
    rows = [["Név", "Neptun kód"], *([name, f"TST{n:03}"] for n, name in enumerate(names))]
    people = read(tmp_path_factory.mktemp("r"), raw_csv(rows, separator))
    assert [person.name for person in people] == [
        " ".join(normalize("NFC", name).split()) for name in names
    ]
