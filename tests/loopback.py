"""A small HTTP server for stand-ins."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


def serve(answer):
    """`answer(request)` returns the status, the content and the headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                method=self.command,
                path=url.path,
                headers=self.headers,
                content=content,
                body=content.decode(errors="replace"),
                get_data=dict(parse_qsl(url.query)),
            )
            status, content, headers = answer(request)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            self.wfile.write(text if isinstance(text, bytes) else text.encode())

        do_POST = do_GET

        def handle(self):
            with suppress(ConnectionError):  # the client has stopped waiting
                super().handle()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    return server
