import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring import kit
from autograder.model.variant import Variant
from autograder.report import notebook
from autograder.sources import find
from tests.helpers import FWER, folder_of, grade, table

PERSONAL = find.load("feature-selection", is_personal=True)


def solved(code):
    return notebook.solved(PERSONAL, kit.for_students(PERSONAL), code).as_ipynb()


def test_a_variant_never_changes_and_differs_between_students():
    def drawn(code):
        variant = Variant(code, PERSONAL.name)
        own = variant.params(PERSONAL.params, PERSONAL.variants)
        return own["data"]["seed"], own["p"], own["alpha"], variant.shuffled("q1_reason", "abcd")

    assert drawn(" abc123 ") == drawn("ABC123") == (89393, 106, 0.04, ("a", "c", "d", "b"))
    seeds, ps, alphas, orders = map(set, zip(*(drawn(f"T{n:05}") for n in range(200)), strict=True))
    assert (len(seeds), len(alphas), len(orders)) == (200, 6, 24) and len(ps) > 60


def test_the_roster_decides_the_variant(tmp_path):
    work = {
        "in/abc123.ipynb": solved("abc123"),
        "in/def456.ipynb": solved("ABC123"),
        "roster.csv": "Név,Neptun kód\nMinta Anna,ABC123\nMinta Béla,DEF456",
        "policy.toml": "variants = true",
    }
    folder_of(tmp_path, work)
    arguments = tmp_path / "in", tmp_path / "out", "--policy", tmp_path / "policy.toml"
    assert "taken on trust" in grade(*arguments)
    assert 'Minta Béla (DEF456): "ABC123"' in grade(*arguments, "--roster", tmp_path / "roster.csv")
    own, copied = table(tmp_path / "out" / "grades.csv").values()
    assert (own["total"], own["held"]) == ("100", "")
    assert (copied["q1.numbers"], copied["held"], copied["grade"]) == ("0", "foreign_code", "")
    assert "(ABC123) nem az Öné" in (tmp_path / "out/feedback/def456.html").read_text("utf-8")


def run_in_a_kernel(code):
    cells = nbformat.reads(solved(code), 4)
    NotebookClient(cells).execute()
    printed = {c.id: "".join(o.get("text", "") for o in c.get("outputs", ())) for c in cells.cells}
    return printed, next(cell.source[-2] for cell in cells.cells if cell.id == "q2-reason")


@pytest.mark.external
def test_a_personal_notebook_runs_in_a_kernel():
    printed, letter = run_in_a_kernel("XYZ789")
    assert f"{letter}) Azt, hogy mennyire függ az AUC" in printed["q2-reason-options"]
    assert printed["check-all"].count("[rendben]") == len(PERSONAL.parts)


def test_no_letters_are_shown_that_the_code_would_change():
    printed, _ = run_in_a_kernel("")
    assert all(
        "Neptun-kódját" in printed[id] for id in ("checker", "q2-reason-options", "check-all")
    )
    assert "A)" not in printed["q2-reason-options"]


def test_a_code_that_the_roster_lacks_must_be_well_formed_and_unique(tmp_path):
    typed = {"anna": "", "bela": "BBB222", "cili": "BBB222", "dani": "DDD444"}
    typed |= {"eee555": "EEE555", "feri": "EEE555"}
    work = {f"in/{n}@example.org.py": f"neptun_code = {c!r}\n{FWER}" for n, c in typed.items()}
    roster = "E-mail\n" + "\n".join(f"{name}@example.org" for name in typed)
    folder_of(tmp_path, work | {"roster.csv": roster, "policy.toml": "variants = true"})
    options = "--roster", tmp_path / "roster.csv", "--policy", tmp_path / "policy.toml"
    grade(tmp_path / "in", tmp_path / "out", *options)
    rows = table(tmp_path / "out" / "grades.csv", "email")
    assert [key for key, row in rows.items() if row["held"] != "unsure_code"] == [
        "dani@example.org",
        "eee555@example.org",
    ]
