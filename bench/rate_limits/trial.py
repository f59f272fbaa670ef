"""One crawler against one site, with servers of its own."""

import re
import shutil
import tempfile
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench import nginx, site

from . import backend, log, process, visitor
from .cases import Case, Group
from .log import Request
from .mannerly import Account, Mannerly
from .peers import Peers
from .servers import Nginx, Server
from .visitor import Visitor

MANNERLY = "Mannerly"
WITH_RETRY_AFTER = "Mannerly, sent Retry-After"

# Held from finding a port free until a server listens on it.
CHOOSING_PORT = threading.Lock()


@dataclass(frozen=True)
class Setup:
    binary: Path
    peers: Peers | None
    output: Path
    # In place of each trial's own.
    time_allowed: float | None


def folder_name(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower())


@dataclass
class Trial:
    case: Case
    crawler: str
    stopped: bool = False
    # The crawler's requests, as the server logged them.
    requests: list[Request] = field(default_factory=list)
    account: Account = field(default_factory=Account)
    visitor: Visitor | None = None

    @property
    def is_mannerly(self) -> bool:
        return self.crawler in (MANNERLY, WITH_RETRY_AFTER)

    @property
    def server(self) -> Server | None:
        if self.crawler == WITH_RETRY_AFTER and isinstance(self.case.server, Nginx):
            return self.case.server.with_retry_after()
        return self.case.server

    @property
    def time_allowed(self) -> float:
        floor = self.case.floor
        if not self.is_mannerly:
            return min(max(3 * floor, 60), floor + 60)
        if self.case.group is Group.FEEDS:
            # A poll waits 5 minutes for one site.
            return 330
        if self.case.group is Group.BAN:
            return 220
        return floor + 100

    @property
    def pages(self) -> list[float]:
        """Seconds from the first response to each page's first delivery."""
        first: dict[str, float] = {}
        for each in self.requests:
            if each.status == 200 and not each.refused:
                first.setdefault(each.path, each.time - self.requests[0].time)
        return list(first.values())

    @property
    def refusals(self) -> list[float]:
        """Seconds from the first response to each refusal."""
        return [e.time - self.requests[0].time for e in self.requests if e.refused]

    @property
    def seconds(self) -> float:
        return self.requests[-1].time - self.requests[0].time if self.requests else 0.0

    def run(self, setup: Setup) -> None:
        kept = setup.output / folder_name(self.case.name) / folder_name(self.crawler)
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as name:
            requests = self.play(setup, Path(name), kept)
        requests.sort(key=lambda each: each.time)
        log.write(kept / "requests.log", requests)
        self.requests = [e for e in requests if e.path != backend.VISITED_PATH]
        if self.visitor and self.requests:
            self.visitor.keep_between(self.requests[0].time, self.requests[-1].time)

    def play(self, setup: Setup, scratch: Path, kept: Path) -> list[Request]:
        server = self.server
        with ExitStack() as stack:
            with CHOOSING_PORT:
                application = stack.enter_context(
                    backend.running(self.case.application)
                )
                port = application.port
                if server:
                    [port] = nginx.free_ports(1)
                    stack.enter_context(server.running(scratch, port, application.port))
            if self.case.group is Group.WORKERS:
                self.visitor = stack.enter_context(visitor.visiting(port))
            origin = f"http://127.0.0.1:{port}"
            seconds = setup.time_allowed or self.time_allowed
            if self.is_mannerly:
                self.run_mannerly(Mannerly(setup.binary, kept), origin, seconds)
            elif setup.peers:
                self.run_peer(setup.peers, scratch / "peer", origin, seconds)
        return server.requests(scratch) if server else list(application.requests)

    def run_mannerly(self, mannerly: Mannerly, origin: str, seconds: float) -> None:
        if feeds := self.case.application.feeds:
            urls = [origin + backend.feed_path(number) for number in range(feeds)]
            self.account = mannerly.poll(urls, seconds)
        else:
            self.account = mannerly.crawl(origin, site.path(0), seconds)
        self.stopped = self.account.exit_status is None

    def run_peer(self, peers: Peers, folder: Path, origin: str, seconds: float) -> None:
        folder.mkdir()
        url = origin + site.path(0)
        command = peers.command(self.crawler, url, self.case.status, folder)
        self.stopped = (
            process.run(command, folder / "output", seconds, loading=1) is None
        )
