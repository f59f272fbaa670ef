"""A person who reads the site while it is crawled."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from statistics import mean, median

from .backend import VISITED_PATH


@dataclass(frozen=True)
class Visit:
    time: float
    wait: float
    ok: bool


@dataclass
class Visitor:
    usual_wait: float
    visits: list[Visit] = field(default_factory=list)

    def keep_between(self, start: float, end: float) -> None:
        self.visits = [each for each in self.visits if start <= each.time <= end]

    @property
    def errors(self) -> int:
        return sum(not each.ok for each in self.visits)

    @property
    def error_share(self) -> float:
        return self.errors / max(len(self.visits), 1)

    @property
    def slowdown(self) -> float:
        """Errors are left out, since they come at once and would flatter the mean."""
        waits = [each.wait for each in self.visits if each.ok]
        return mean(waits) / self.usual_wait if waits else float("inf")


def visit(port: int) -> Visit:
    start = time.time()
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        try:
            connection.request("GET", VISITED_PATH)
            response = connection.getresponse()
            response.read()
            ok = response.status == 200
        except (OSError, HTTPException):
            ok = False
    return Visit(start, time.time() - start, ok)


@contextmanager
def visiting(port: int) -> Iterator[Visitor]:
    """Asks four times a second; the visits are filled in when the block ends."""
    visitor = Visitor(median(visit(port).wait for _ in range(5)))
    done = threading.Event()
    started: list[Future[Visit]] = []

    def keep_visiting() -> None:
        # Uneven, so as not to fall in step with the workers. A slow visit does not
        # hold up the next, or the slow times would be sampled less.
        gaps = random.Random(0)
        with ThreadPoolExecutor(16) as pool:
            while not done.wait(gaps.uniform(0.125, 0.375)):
                started.append(pool.submit(visit, port))

    thread = threading.Thread(target=keep_visiting)
    thread.start()
    try:
        yield visitor
    finally:
        done.set()
        thread.join()
        visitor.visits = [each.result() for each in started]
