"""Crawls of one generated site, with all checks on."""

import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from . import measure, website
from .measure import Run, Setup, expect
from .server import Protocol, Server
from .website import OUTSIDE_ROUTE, OUTSIDE_SITES, Website

PAGES = 20_000
CONNECTIONS = 16


def publish(folder: Path, pages: int, protocol: Protocol) -> tuple[Server, Website]:
    """The server's first site has the pages, and they link to its others."""
    server = Server(folder, 1 + OUTSIDE_SITES, protocol)
    outside = [server.origin(site) for site in range(1, server.sites)]
    return server, website.write(folder / "public", pages, outside)


def mannerly(setup: Setup, origin: str, pages: int) -> Run:
    program = setup.mannerly()
    crawled = program.run("crawl", f"{origin}/", f"--connections={CONNECTIONS}")
    expect("pages stored", crawled.json()["pages"]["ok"], pages)
    findings = program.rows("crawls", "findings", "last")
    found = [(finding["code"], finding["url"]) for finding in findings]
    expect("findings", found, [("broken_link", origin + website.DEAD_LINK)])
    return crawled


def wget2(origin: str, protocol: Protocol) -> Run:
    """It keeps nothing, which is its fastest way, and asks no other site."""
    command = ["wget2", "--quiet", "--recursive", "--level=0", "--delete-after"]
    command += [f"--max-threads={CONNECTIONS}", "--no-directories", "--no-config"]
    if protocol != Protocol.PLAIN:
        command += [f"--ca-certificate={os.environ['SSL_CERT_FILE']}"]
        command += ["--no-ocsp", "--no-hsts", "--no-hpkp"]
    return measure.run([*command, f"{origin}/"], allowed_statuses=(0, 8))


def witnessed(server: Server, paths: set[str], crawl: Callable[[], Run]) -> Run:
    """Makes sure, from nginx's log, that each path was sent once and by that protocol."""
    log = server.folder / "access.log"
    log.unlink(missing_ok=True)
    with server.running(f"{OUTSIDE_ROUTE} access_log {log} combined buffer=1m;"):
        crawled = crawl()
    lines = (line.split() for line in log.read_text().splitlines())
    sent = Counter((line[6], line[7]) for line in lines if line[8] == "200")
    version = 'HTTP/2.0"' if server.protocol == Protocol.HTTP2 else 'HTTP/1.1"'
    expected = Counter((path, version) for path in paths)
    expect("never sent", list(expected - sent), [])
    expect("sent too often", list(sent - expected), [])
    return crawled


def beside_wget2(setup: Setup) -> None:
    for protocol in setup.protocols:
        server, site = publish(setup.folder, setup.scaled(PAGES), protocol)
        os.sync()
        if protocol == setup.protocols[0]:
            measure.comparison_table(title(site))
        compare(setup, server, site)


def title(site: Website) -> str:
    version = subprocess.check_output(["wget2", "--version"], text=True).split()[2]
    return (
        f"{site.pages:,} pages of {site.mean_page_size / 1000:.0f} kB, with "
        f"{len(site.paths) - site.pages:,} assets and {len(site.outside_paths)} outside "
        f"URLs, beside wget2 {version}"
    )


def compare(setup: Setup, server: Server, site: Website) -> None:
    origin, ours, theirs = server.origin(0), [], []
    audited = site.paths | site.outside_paths
    for _ in range(setup.runs):
        own = witnessed(server, audited, lambda: mannerly(setup, origin, site.pages))
        peer = witnessed(server, site.paths, lambda: wget2(origin, server.protocol))
        ours.append(own)
        theirs.append(peer)
    measure.comparison_row(f"crawl, {server.protocol.label}", ours, theirs)


def growth(setup: Setup) -> None:
    pages = setup.scaled(PAGES)
    measure.growth_table("Ten times the pages")
    small, large = alone(setup, pages), alone(setup, 10 * pages)
    measure.growth_row(f"crawl of {pages:,} pages", pages, small, large)


def alone(setup: Setup, pages: int) -> list[Run]:
    """The pages stay in memory, or the larger crawl would wait for nginx's disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        server, _ = publish(Path(folder), pages, Protocol.PLAIN)
        with server.running(OUTSIDE_ROUTE):
            return [mannerly(setup, server.origin(0), pages) for _ in range(setup.runs)]
