"""Help, and the mistakes that people make at the command line."""

import os
import socket
import subprocess
import sys

import click
import pytest

from autograder.cli import main
from autograder.model.storage import zipped
from tests.helpers import ASSIGNMENT, SIX, folder_of, grade, table, vidra, worksheet

COMMANDS = [name for name, command in main.commands.items() if not command.hidden]
GRADE = f"grade {ASSIGNMENT.name}"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(name):
    assert f"vidra {name}" in vidra(name, "--help").output.partition("Example:")[2]
    options = [p for p in main.commands[name].params if isinstance(p, click.Option)]
    assert all(option.help or option.hidden for option in options)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("grde", "No such command"),
        ("--jobs", "No such option"),
        (f"{GRADE} in", "Missing option '--out'"),
        (f"grade in {ASSIGNMENT.name} --out o", "no assignment is named 'in'"),
        (f"{GRADE} nowhere --out o", "does not exist"),
        (f"{GRADE} in --out in", "must not be the folder of the submissions"),
        (f"{GRADE} in --out w.csv", "is a file"),
        (f"{GRADE} in --out w.csv/o", "Not a directory"),
        (f"{GRADE} in --out o --jobs 0", "--jobs"),
        (f"{GRADE} e.zip w.csv --out o", "w.csv is a roster"),
        (f"{GRADE} w.csv --roster e.zip --out o", "e.zip is a zip"),
        (f"{GRADE} in --policy w.csv --out o", "w.csv: "),
        ("new Nagy", "lower-case"),
        ("worker --data mistyped", "holds no service"),
        ("serve --data d --url vidra.example.org", "--url takes"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, line, told):
    given = {"in/a.py": SIX, "w.csv": worksheet({1: {}}), "e.zip": zipped([("a.py", SIX)])}
    monkeypatch.chdir(folder_of(tmp_path, given))
    run = vidra(*line.split())
    assert run.exit_code and told in run.output and run.output.count("\n") == 1


def test_a_port_in_use_is_named_before_any_link(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "autograder", "serve", "--port", port, "--data", tmp_path]
        run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout) == (1, "") and f"listen on 127.0.0.1:{port}" in run.stderr


def test_a_real_class_is_safe_from_the_wrong_command(tmp_path, monkeypatch):
    policy = "explanations.q1.points = 5"
    monkeypatch.chdir(folder_of(tmp_path, {"in/a.py": SIX, "p.toml": policy, "none.toml": ""}))
    grade("in", "out", "--policy", "p.toml")
    before = (tmp_path / "out" / "grades.csv").read_bytes()
    for line, told in {
        f"{GRADE} in --out out": "As in the last run: --policy p.toml",
        f"{GRADE}-2 in --out out --policy p.toml": f"holds {ASSIGNMENT.name};",
        f"demo {ASSIGNMENT.name} --out out": "a real class",
    }.items():
        assert told in vidra(*line.split()).output
    assert (tmp_path / "out" / "grades.csv").read_bytes() == before
    assert "mean 6 of 100" in grade("in", "out", "--policy", "none.toml")
    assert "1 unchanged" in grade("in", "out")


def test_accented_names_need_no_utf8_locale(tmp_path):
    folder_of(tmp_path, {"be adás/Szűcs Győző.py": SIX})
    (tmp_path / "be adás" / os.fsdecode("Őri Éva.py".encode("iso-8859-2"))).write_text(SIX)
    command = [sys.executable, "-m", "autograder", *GRADE.split(), "be adás", "--out", "ki ő"]
    subprocess.run(command, cwd=tmp_path, env={"LC_ALL": "C", "PYTHONUTF8": "0"}, check=True)
    rows = table(tmp_path / "ki ő" / "grades.csv")
    assert {name: row["total"] for name, row in rows.items()} == {
        "Őri Éva": "6",
        "Szűcs Győző": "6",
    }


def test_doctor_and_list():
    assert "This host can grade safely." in vidra("doctor").output
    assert vidra("list").output.startswith("feature-selection  100 points")
