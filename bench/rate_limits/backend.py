"""The application behind each limiter, since files are served too fast to overlap."""

import copy
import socket
import struct
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from socketserver import StreamRequestHandler, ThreadingTCPServer

from bench import site

from .gates import RESET, Gate
from .log import Request

VISITED_PATH = "/visited.html"

FEED = """<?xml version="1.0"?>
<rss version="2.0"><channel><title>Feed {0}</title>
<item><guid isPermaLink="false">post-{0}</guid><title>Post {0}</title></item>
</channel></rss>
"""


def feed_path(number: int) -> str:
    return f"/{number:04}.xml"


@dataclass(frozen=True)
class Workers:
    count: int
    # How many requests may wait for one. The others get a 502.
    queue: int


@dataclass(frozen=True)
class Application:
    pages: int = 300
    feeds: int = 0
    seconds_per_page: float = 0.02
    # The paths that never work, and what they give.
    broken: dict[str, int] = field(default_factory=dict)
    gate: Gate | None = None
    workers: Workers | None = None

    def documents(self) -> dict[str, bytes]:
        pages = {site.path(n): site.page(n, self.pages) for n in range(self.pages)}
        feeds = {feed_path(n): FEED.format(n).encode() for n in range(self.feeds)}
        return pages | feeds


class Backend(ThreadingTCPServer):
    request_queue_size = 128
    daemon_threads = True

    def __init__(self, application: Application) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.port: int = self.server_address[1]
        self.application = application
        self.documents = application.documents() | {VISITED_PATH: b"Welcome\n"}
        # A gate has state, and the trials of a case must not share it.
        self.gate = copy.deepcopy(application.gate)
        # A pool serves in the order of arrival, which a semaphore does not promise.
        workers = application.workers
        self.pool = ThreadPoolExecutor(workers.count) if workers else None
        self.lock = threading.Lock()
        self.in_flight = 0
        self.requests: list[Request] = []

    def admit(self) -> int | None:
        """Counts a request in, or gives the status that turns it away."""
        workers = self.application.workers
        with self.lock:
            refusal = self.gate.refusal(time.monotonic()) if self.gate else None
            if workers and self.in_flight >= workers.count + workers.queue:
                refusal = 502
            if refusal is None:
                self.in_flight += 1
            return refusal

    def work(self, path: str) -> int:
        seconds = self.application.seconds_per_page
        if self.pool:
            self.pool.submit(time.sleep, seconds).result()
        else:
            time.sleep(seconds)
        with self.lock:
            self.in_flight -= 1
        return self.application.broken.get(path, 200 if path in self.documents else 404)


class Handler(StreamRequestHandler):
    """Just enough HTTP/1.1, at a fraction of the CPU that http.server takes."""

    server: Backend
    disable_nagle_algorithm = True
    timeout = 600

    def handle(self) -> None:
        with suppress(OSError):
            while path := self.read_request():
                refusal = self.server.admit()
                status = self.server.work(path) if refusal is None else refusal
                client = self.client_address[0]
                self.server.requests.append(
                    Request(time.time(), status, path, client, refusal is not None)
                )
                if status == RESET:
                    self.reset()
                    return
                self.respond(status, path)

    def read_request(self) -> str | None:
        words = self.rfile.readline().split()
        while self.rfile.readline().strip():
            pass
        return words[1].decode() if len(words) == 3 else None

    def respond(self, status: int, path: str) -> None:
        phrase = HTTPStatus(status).phrase
        body = self.server.documents[path] if status == 200 else phrase.encode()
        media_type = "application/rss+xml" if body.startswith(b"<?xml") else "text/html"
        head = (
            f"HTTP/1.1 {status} {phrase}\r\n"
            f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.wfile.write(head.encode() + body)

    def reset(self) -> None:
        """Closes at once, or socketserver would send an orderly FIN first."""
        no_linger = struct.pack("ii", 1, 0)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
        self.rfile.close()
        self.connection.close()


@contextmanager
def running(application: Application) -> Iterator[Backend]:
    with Backend(application) as backend:
        threading.Thread(target=backend.serve_forever, daemon=True).start()
        try:
            yield backend
        finally:
            backend.shutdown()
