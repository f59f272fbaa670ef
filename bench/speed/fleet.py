"""A million feeds, of which few have changed."""

import os
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

from bench import nginx, postgres

from . import content, measure
from .measure import Mannerly, Run, Setup
from .server import Server

FEEDS = 1_000_000
FEEDS_PER_SITE = 100
# These have a real size, and gain a post. The size of the others has no part in a 304.
BUSY_PER_SITE = 2
IDLE_SECONDS = 20
ROUTES = """
    location /busy/ { try_files /busy.xml =404; }
    location /calm/ { try_files /calm.xml =404; }
"""


def on_sqlite(setup: Setup) -> None:
    measure_fleet(setup, None)


def on_postgres(setup: Setup) -> None:
    """The feeds are added and first fetched on SQLite, which saves half an hour."""
    measure_fleet(setup, Mannerly(setup.binary, postgres.url()))


def measure_fleet(setup: Setup, moved: Mannerly | None) -> None:
    mannerly = setup.mannerly()
    server = Server(setup.folder, setup.scaled(FEEDS // FEEDS_PER_SITE))
    kinds = ["busy"] * BUSY_PER_SITE + ["calm"] * (FEEDS_PER_SITE - BUSY_PER_SITE)
    origins = [server.origin(site) for site in range(server.sites)]
    # As in a real list, the feeds of one site do not stand together.
    urls = [f"{at}/{kind}/{n}.xml" for n, kind in enumerate(kinds) for at in origins]
    feeds, busy = len(urls), server.sites * BUSY_PER_SITE
    title = f"{feeds:,} feeds on {server.sites:,} sites, on SQLite"
    measure.table(title, "work", "a second", "µs of CPU each", "s", "MB")
    show("`feeds add --file`", feeds, [mannerly.add_feeds(urls)])

    public = setup.folder / "public"
    public.mkdir()
    (public / "calm.xml").write_bytes(content.feed(0, range(1), paragraphs=0))
    (public / "busy.xml").write_bytes(content.feed(1, range(content.ENTRIES)))
    with server.running(ROUTES):
        show("first fetch", feeds, [mannerly.poll(updated=feeds)])
        if moved:
            copy = mannerly.run("database", "copy", moved.database)
            show("`database copy` to PostgreSQL, where the rest runs", feeds, [copy])
            mannerly = moved
        runs = []
        for number in range(1, setup.runs + 1):
            posts = range(number, number + content.ENTRIES)
            (public / "busy.xml").write_bytes(content.feed(1, posts))
            os.utime(public / "busy.xml", (number, number))
            runs.append(mannerly.poll(not_modified=feeds - busy, new_entries=busy))
        show(f"checks, {1 - busy / feeds:.0%} of them 304", feeds, runs)
        serve(mannerly)


def show(work: str, feeds: int, runs: list[Run]) -> None:
    measure.row(
        work,
        measure.spread((feeds / run.seconds for run in runs), 0),
        measure.spread((run.cpu / feeds * 1e6 for run in runs), 0),
        measure.spread((run.seconds for run in runs), 1),
        measure.spread((run.megabytes for run in runs), 0),
    )


def serve(mannerly: Mannerly) -> None:
    [port] = nginx.free_ports(1)
    command = mannerly.command("serve", f"--listen=127.0.0.1:{port}")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    started = time.monotonic()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            # It prints its address once it listens.
            assert process.stdout and process.stdout.readline()
            direct.open(f"http://127.0.0.1:{port}/healthz").close()
            start_up, before = time.monotonic() - started, cpu_seconds(process.pid)
            time.sleep(IDLE_SECONDS)
            idle = (cpu_seconds(process.pid) - before) / IDLE_SECONDS
        finally:
            process.send_signal(signal.SIGTERM)
    print(f"\n`serve` answers after {start_up:.2f} s, then uses {idle:.2%} of a core.")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
