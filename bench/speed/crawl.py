"""Crawls of one generated site."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import content, measure
from .measure import Run, Setup, expect
from .server import Protocol, Server

PAGES = 20_000
CONNECTIONS = 16


def mannerly(setup: Setup, url: str, pages: int) -> Run:
    crawled = setup.mannerly().run("crawl", url, f"--connections={CONNECTIONS}")
    expect("pages stored", crawled.json()["pages"]["ok"], pages)
    return crawled


def wget2(url: str, protocol: Protocol) -> Run:
    """It keeps nothing, which is its fastest way."""
    command = ["wget2", "--quiet", "--recursive", "--level=0", "--delete-after"]
    command += [f"--max-threads={CONNECTIONS}", "--no-directories", "--no-config"]
    if protocol != Protocol.PLAIN:
        command += [f"--ca-certificate={os.environ['SSL_CERT_FILE']}"]
        command += ["--no-ocsp", "--no-hsts", "--no-hpkp"]
    return measure.run([*command, url], allowed_statuses=(0, 8))


def witnessed(server: Server, pages: int, crawl: Callable[[], Run]) -> Run:
    """Makes sure, from nginx's log, that each page was sent once and by that protocol."""
    log = server.folder / "access.log"
    log.unlink(missing_ok=True)
    with server.running(f"access_log {log} combined buffer=1m;"):
        crawled = crawl()
    lines = (line.split() for line in log.read_text().splitlines())
    sent = sorted((line[6], line[7]) for line in lines if line[8] == "200")
    version = 'HTTP/2.0"' if server.protocol == Protocol.HTTP2 else 'HTTP/1.1"'
    expected = sorted((content.page_path(n), version) for n in range(pages))
    expect("pages sent", sent, expected)
    return crawled


def beside_wget2(setup: Setup) -> None:
    pages = setup.scaled(PAGES)
    size = content.write_pages(setup.folder / "public", pages)
    os.sync()
    version = subprocess.check_output(["wget2", "--version"], text=True).split()[2]
    title = f"{pages:,} pages of {size / 1000:.0f} kB, beside wget2 {version}"
    measure.comparison_table(title)
    for protocol in setup.protocols:
        compare(setup, Server(setup.folder, 1, protocol), pages)


def compare(setup: Setup, server: Server, pages: int) -> None:
    url, ours, theirs = f"{server.origin(0)}/", [], []
    for _ in range(setup.runs):
        ours.append(witnessed(server, pages, lambda: mannerly(setup, url, pages)))
        theirs.append(witnessed(server, pages, lambda: wget2(url, server.protocol)))
    measure.comparison_row(f"crawl, {server.protocol.label}", ours, theirs)


def growth(setup: Setup) -> None:
    pages = setup.scaled(PAGES)
    measure.growth_table("Ten times the pages")
    small, large = alone(setup, pages), alone(setup, 10 * pages)
    measure.growth_row(f"crawl of {pages:,} pages", pages, small, large)


def alone(setup: Setup, pages: int) -> list[Run]:
    """The pages stay in memory, or the larger crawl would wait for nginx's disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        content.write_pages(Path(folder, "public"), pages)
        server = Server(Path(folder), 1)
        with server.running(""):
            return [mannerly(setup, server.origin(0), pages) for _ in range(setup.runs)]
