"""A slow application for nginx to guard, since files are served too fast to overlap."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bench import site

from .cases import SLOW_PAGE

PAGES = {site.path(number): site.page(number, 1000) for number in range(1000)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(SLOW_PAGE)
        body = PAGES.get(self.path, b"")
        with suppress(ConnectionError):
            self.send_response_only(200 if body else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def running() -> Iterator[int]:
    """Yields the port."""
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
