"""`vidra serve`: the web server, with a worker beside it."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from autograder.model.errors import UserError
from autograder.web import trial
from autograder.web.lti import keys


def _keep_a_worker(jobs: int) -> None:
    """Restarts the worker whenever it exits. It ends when its stdin closes, so it dies with us."""
    arguments = ["worker", "--data", settings.DATA, "--jobs", str(jobs), "--until-eof"]
    while True:
        command = [sys.executable, "-P", "-m", "autograder", *arguments]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            worker.wait()
        time.sleep(2)


def end_at_eof() -> None:
    def wait() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _listen(host: str, port: int) -> BaseWSGIServer | MultiSocketServer:
    try:
        return create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            connection_limit=900,
            asyncore_use_poll=True,
            max_request_body_size=settings.MAX_UPLOAD + 2**16,
            url_scheme="https" if settings.IS_SECURE else "http",
            ident="Vidra",
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"cannot listen on {host}:{port} ({error}); see --host and --port"
        ) from error


def run(host: str, port: int, jobs: int) -> None:
    server = _listen(host, port)
    keys.private_key()
    # Class pages allocate many objects. At the default threshold, collection takes half their time.
    gc.freeze()
    gc.set_threshold(50_000)
    if jobs:
        threading.Thread(target=_keep_a_worker, args=[jobs], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(
        *trial.links(), f"Listening on {host}:{port} as {settings.PUBLIC_URL}", sep="\n", flush=True
    )
    server.run()
