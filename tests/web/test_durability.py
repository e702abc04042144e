"""A receipt holds, whatever is killed."""

import subprocess

import psycopg
import pytest
import requests

from tests.helpers import SIX, TEN, explained, wait_until
from tests.web.postgresql import needs_postgresql, running_postgresql
from tests.web.service import Service, User


@pytest.fixture
def database():
    with running_postgresql() as url:
        yield url


@needs_postgresql
def test_two_workers_on_postgresql_and_one_killed_in_mid_job(tmp_path, database):
    with Service(tmp_path / "data", database) as service:
        service.serve(jobs=0)
        doomed, _, lms = service.worker(), service.worker(), service.platform()
        students = [User(lms, f"s{n}", "course") for n in range(4)]
        for student in students:
            student.upload(f"import time\ntime.sleep(3)\n{TEN}")
        wait_until(lambda: any(server.children() for server in doomed.children()))  # a job runs
        service.kill(doomed)
        wait_until(lambda: all(lms.given("course", f"s{n}") for n in range(4)))
        assert [lms.given("course", f"s{n}") for n in range(4)] == [[10]] * 4
        assert all('id="left">2<' in student.get().text for student in students)
        teacher = User(lms, "tanar", "course", "Instructor")
        assert teacher.get("changes.csv").text.count("attempt 1") == 4
        assert all(teacher.get(path).ok for path in ("report", "similar", "regrade", "grades.xlsx"))

        teacher.configure(**{"q1.points": 5})
        students[0].graded(explained(TEN, "Mert."))
        teacher.mark(4)
        wait_until(lambda: lms.given("course", "s0")[-1] == 14)
        assert teacher.get("grades.csv").text.count(",10,105,") == 3


@needs_postgresql
def test_a_database_that_cannot_hold_accents_is_refused(tmp_path, database):
    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute("CREATE DATABASE old ENCODING SQL_ASCII TEMPLATE template0 LOCALE 'C'")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        Service(tmp_path / "data", database.removesuffix("postgres") + "old").run("worker")
    assert "must be UTF-8" in refused.value.stderr


def test_a_killed_server_loses_no_upload(tmp_path):
    with Service(tmp_path / "data") as service:
        server, lms = service.serve(jobs=0), service.platform()
        anna = User(lms, "anna", "course")
        assert "receipt" in anna.upload(SIX).text
        service.kill(server)
        service.serve()
        wait_until(lambda: lms.given("course", "anna") == [6])
        assert 'id="left">2<' in anna.get().text


def test_behind_tls_the_cookies_suit_a_frame(tmp_path):
    with Service(tmp_path / "data", public="https://vidra.example.org") as service:
        service.serve(jobs=0)
        path = service.printed.splitlines()[0].partition("example.org")[2]
        cookie = requests.get(service.url + path, allow_redirects=False).headers["Set-Cookie"]
        assert all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=None; Partitioned"))
