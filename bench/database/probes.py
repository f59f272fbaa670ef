"""Small requests to every node, to see how long they wait while something large goes on."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from .nodes import Node, Refused

PAUSE_SECONDS = 0.1


@dataclass
class Probe:
    request: Callable[[], None]
    longest: float = 0
    failures: int = 0

    def repeat(self, stop: threading.Event) -> None:
        while not stop.is_set():
            started = time.monotonic()
            try:
                self.request()
            except OSError:
                self.failures += 1
            self.longest = max(self.longest, time.monotonic() - started)
            stop.wait(PAUSE_SECONDS)


@dataclass
class Probes:
    """Each list has one for each node."""

    writes: list[Probe] = field(default_factory=list)
    refreshes: list[Probe] = field(default_factory=list)

    def all(self) -> list[Probe]:
        return self.writes + self.refreshes


def write(node: Node, reader: str) -> None:
    now = datetime.now(UTC).isoformat()
    node.call("PUT", f"/v1/readers/{reader}", {"last_seen": now})


def refresh(node: Node, feeds: Iterator[int]) -> None:
    status, _ = node.call("POST", f"/v1/feeds/{next(feeds)}/refresh")
    if status != 200:
        raise Refused("the feed was not checked in time")


@contextmanager
def probing(nodes: list[Node], feeds: list[int]) -> Iterator[Probes]:
    """Each node refreshes other feeds, whose sites may belong to any node."""
    probes, stop = Probes(), threading.Event()
    for number, node in enumerate(nodes):
        its_feeds = itertools.cycle(feeds[number :: len(nodes)])
        probes.writes.append(Probe(partial(write, node, f"probe-{number}")))
        probes.refreshes.append(Probe(partial(refresh, node, its_feeds)))
    threads = [
        threading.Thread(target=probe.repeat, args=[stop], daemon=True)
        for probe in probes.all()
    ]
    for thread in threads:
        thread.start()
    try:
        yield probes
    finally:
        stop.set()
    for thread in threads:
        thread.join()
