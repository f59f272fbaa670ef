"""Processes that run `serve` on one database."""

import http.client
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from bench.speed.measure import Mannerly

from . import process
from .distance import Distance
from .postgres import Session
from .setup import DATABASE, TEMPLATE, Setup

TOKEN = secrets.token_hex()
PARTITIONS = 256
SETTLING_SECONDS = 60


class Refused(OSError):
    """An answer of the API that is no success."""


@dataclass
class Node:
    address: str
    timeout: float

    def call(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        """A body of bytes is OPML."""
        kind = "text/x-opml" if isinstance(body, bytes) else "application/json"
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        connection = http.client.HTTPConnection(self.address, timeout=self.timeout)
        with closing(connection):
            connection.request(method, path, sent, headers)
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 300:
            raise Refused(f"{method} {path}: {response.status} {answer.decode()}")
        return response.status, json.loads(answer or "null")


@contextmanager
def serving(
    setup: Setup, mannerly: Mannerly, count: int, config: str = ""
) -> Iterator[list[Node]]:
    file = setup.folder / "config.toml"
    file.write_text(config)
    arguments = ["--listen=127.0.0.1:0", "--log=error", f"--config={file}"]
    command = mannerly.command("serve", *arguments)
    environment = os.environ | {"MANNERLY_TOKEN": TOKEN}
    with ExitStack() as stack:
        started = [
            stack.enter_context(
                process.running(command, env=environment, stdout=subprocess.PIPE)
            )
            for _ in range(count)
        ]
        urls = (json.loads(process.first_line(each))["url"] for each in started)
        yield [Node(urlsplit(url).netloc, setup.limit) for url in urls]


@dataclass
class Cluster:
    nodes: list[Node]
    session: Session
    ids: set[str] = field(default_factory=set)
    lapsed: bool = False

    def watch_leases(self) -> None:
        """A node that has lost its lease comes back under another id.

        Each also takes a new one as it starts, before it has any sites.
        """
        sql = """SELECT process, expires_at < extract(epoch FROM now()) * 1e6 FROM nodes
            WHERE process IN (SELECT node FROM leases)"""
        leases = dict(row.split("|") for row in self.session.ask(sql))
        gone = self.ids - leases.keys()
        self.lapsed |= bool(gone) or "t" in leases.values()
        self.ids |= leases.keys()

    def settle(self) -> None:
        """Waits until each node has its share of the sites."""

        def shared() -> bool:
            sql = "SELECT count(*) FROM leases GROUP BY node"
            shares = [int(row) for row in self.session.ask(sql)]
            complete = len(shares) == len(self.nodes) and sum(shares) == PARTITIONS
            return complete and max(shares) - min(shares) <= len(shares)

        if not process.until(shared, SETTLING_SECONDS):
            raise SystemExit("the nodes did not share out the sites")
        self.watch_leases()


@contextmanager
def cluster(
    setup: Setup, away: Distance, count: int, config: str = ""
) -> Iterator[Cluster]:
    """On a fresh copy of the template."""
    setup.postgres.create(DATABASE, TEMPLATE)
    with (
        setup.postgres.session(DATABASE) as session,
        serving(setup, setup.mannerly(DATABASE, away), count, config) as nodes,
    ):
        yield Cluster(nodes, session)
