"""The real `vidra serve` on loopback, and a person who uses it."""

import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import parse_qsl, urlsplit

import psutil
import requests

from tests.helpers import wait_until
from tests.web.lms import Lms


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service:
    def __init__(self, data, database=None, public=None):
        self.data, self.port, self.processes, self.platforms = data, free_port(), [], []
        self.url = f"http://127.0.0.1:{self.port}"
        self._options = ["--data", data, *(["--database", database] if database else [])]
        self._public = ["--url", public] if public else []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
        for lms in self.platforms:
            lms.server.shutdown()
            lms.server.server_close()

    def _command(self, *arguments):
        return [sys.executable, "-m", "autograder", *map(str, (*arguments, *self._options))]

    def _start(self, ready, *arguments):
        log = self.data.with_name(f"log-{self.port}-{len(self.processes)}")
        with log.open("w") as file:
            process = psutil.Popen(self._command(*arguments), stdout=file, stderr=file)
        self.processes.append(process)
        wait_until(lambda: ready in log.read_text() or process.poll() is not None)
        self.printed = log.read_text()
        assert ready in self.printed, self.printed
        return process

    def serve(self, jobs=1):
        ready = "worker is ready" if jobs else "Listening"
        return self._start(ready, "serve", "--port", self.port, "--jobs", jobs, *self._public)

    def worker(self):
        return self._start("worker is ready", "worker", "--jobs", 1)

    def kill(self, process):
        """With `kill -9`. What it started must then end by itself."""
        with suppress(psutil.NoSuchProcess):
            children = process.children(recursive=True)
            process.kill()
            process.wait()
            wait_until(lambda: not any(is_alive(child) for child in children))

    def run(self, *arguments):
        return subprocess.run(
            self._command(*arguments), capture_output=True, text=True, check=True
        ).stdout

    def sql(self, statement, *values):
        with (
            closing(sqlite3.connect(self.data / "vidra.sqlite3", timeout=60)) as database,
            database,
        ):
            return database.execute(statement, values).fetchall()

    def trial_users(self):
        """The instructor and the student of the trial course."""
        links = re.findall(r"http\S+/sign-in/\S+", self.printed)
        return [Visitor(browser := requests.Session(), browser.get(link)) for link in links]

    def platform(self):
        """A new LMS, registered by hand."""
        lms = self.unregistered()
        urls = (
            f"--auth-url={lms.url}/auth",
            f"--token-url={lms.url}/token",
            f"--jwks-url={lms.url}/keys",
        )
        self.run("register", f"--issuer={lms.url}", "--client-id=client", "--deployment=1", *urls)
        return lms

    def unregistered(self):
        self.platforms.append(Lms(self.url))
        return self.platforms[-1]


def total(page):
    found = re.search(r'id="grade">.*?total">([\d,]+) /', page, re.DOTALL)
    return found and found[1]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def begin_launch(browser, lms, *who):
    """The form that the LMS would have this browser post."""
    redirect = browser.get(lms.login_url(*who), allow_redirects=False).headers["Location"]
    return lms.launch_form(dict(parse_qsl(urlsplit(redirect).query)))


class Visitor:
    def __init__(self, browser, home):
        assert home.ok, home.text
        self.browser, self.base = browser, home.url
        self.token = re.search(r'csrfmiddlewaretoken" value="(\w+)', home.text)[1]

    def get(self, path=""):
        return self.browser.get(self.base + path)

    def post(self, path, fields=(), **options):
        return self.browser.post(
            self.base + path, {"csrfmiddlewaretoken": self.token, **dict(fields)}, **options
        )

    def upload(self, content, name="hf.py", **options):
        return self.post("upload", files={"file": (name, content)}, **options)

    def graded(self, content):
        assert self.upload(content).ok
        wait_until(lambda: self.get("progress").json()["done"])
        return self.get().text

    def configure(self, **changes):
        usual = {
            "attempts": 3,
            "counts": "best",
            "choices": "first",
            "release": "now",
            "scale": "50 62 75 88",
        }
        return self.post("settings", usual | changes)

    def extend(self, name, until):
        return self.post(self.page_of(name), {"action": "extend", "until": until})

    def mark(self, points, exercise="q1"):
        """The next answer."""
        answer = re.search(r'name="answer" value="(\w+)', self.get(f"marking/{exercise}").text)[1]
        return self.post(f"marking/{exercise}", {"answer": answer, "points": points})

    def page_of(self, name):
        return re.search(rf'(students/\d+)">Minta {name}<', self.get().text)[1]


class User(Visitor):
    """One who comes from an LMS."""

    def __init__(self, lms, *who):
        browser = requests.Session()
        form = begin_launch(browser, lms, *who)
        super().__init__(browser, browser.post(form["launch_url"], form))
