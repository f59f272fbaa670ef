"""A first fetch of feeds, and a second in which none has changed."""

import json
import os
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from bench import tools

from . import content, measure
from .measure import Mannerly, Run, Setup, expect
from .server import Server

FEEDS = 2000
# The two disagree on a few ill-formed files, and on entries that a file repeats.
MOST_DISAGREEMENT = 0.01


@dataclass
class Rounds:
    first: list[Run] = field(default_factory=list)
    unchanged: list[Run] = field(default_factory=list)


def publish(setup: Setup, feeds: int) -> float:
    """Returns their mean size."""
    shutil.rmtree(setup.folder / "public", ignore_errors=True)
    files = content.write_feeds(setup.folder / "public", feeds)
    os.sync()
    return sum(file.stat().st_size for file in files) / feeds


def urls_on(server: Server, feeds: int) -> list[str]:
    return [f"{server.origin(n * server.sites // feeds)}/{n}.xml" for n in range(feeds)]


def poll_twice(setup: Setup, urls: list[str], rounds: Rounds) -> Mannerly:
    mannerly = setup.mannerly()
    mannerly.add_feeds(urls)
    rounds.first.append(mannerly.poll(updated=len(urls)))
    rounds.unchanged.append(mannerly.poll(not_modified=len(urls)))
    return mannerly


def parse_twice(python: Path, folder: Path, urls: list[str], rounds: Rounds) -> None:
    state = folder / "feedparser.json"
    state.write_text(json.dumps({url: {} for url in urls}))
    peer = Path(__file__).with_name("feedparser_peer.py")
    for runs, status in [(rounds.first, 200), (rounds.unchanged, 304)]:
        runs.append(measure.run([python, "-I", peer, state]))
        statuses = [feed["status"] for feed in runs[-1].json().values()]
        expect(f"answers of {status}", statuses.count(status), len(urls))
        state.write_text(runs[-1].output)


def expect_same_entries(mannerly: Mannerly, parsed: Run) -> str:
    urls = {feed["id"]: feed["url"] for feed in mannerly.rows("feeds", "list")}
    ours = Counter(urls[entry["feed_id"]] for entry in mannerly.rows("entries"))
    theirs = Counter({url: feed["entries"] for url, feed in parsed.json().items()})
    more, fewer = (ours - theirs).total(), (theirs - ours).total()
    words = (
        f"{ours.total():,} entries stored; feedparser missed {more} and added {fewer}"
    )
    if more + fewer > MOST_DISAGREEMENT * ours.total():
        raise SystemExit(words)
    return words


def beside_feedparser(setup: Setup) -> None:
    feeds, python = setup.scaled(FEEDS), tools.python_with("feedparser")
    size, sites = publish(setup, feeds), max(1, feeds // setup.feeds_per_site)
    ask = [str(python), "-c", "import feedparser; print(feedparser.__version__)"]
    peer = f"feedparser {subprocess.check_output(ask, text=True).strip()}"
    measure.comparison_table(
        f"{feeds:,} feeds of {size / 1000:.0f} kB on {sites:,} sites, beside {peer}"
    )
    for protocol in setup.protocols:
        server, ours, theirs = Server(setup.folder, sites, protocol), Rounds(), Rounds()
        urls = urls_on(server, feeds)
        with server.running(""):
            for _ in range(setup.runs):
                mannerly = poll_twice(setup, urls, ours)
                parse_twice(python, setup.folder, urls, theirs)
                entries = expect_same_entries(mannerly, theirs.first[-1])
        label = protocol.label
        measure.comparison_row(f"first fetch, {label}", ours.first, theirs.first)
        measure.comparison_row(f"all 304, {label}", ours.unchanged, theirs.unchanged)
    print(f"\n{entries}.")


def growth(setup: Setup) -> None:
    feeds = setup.scaled(FEEDS)
    measure.growth_table("Ten times the feeds, on ten times the sites")
    small, large = alone(setup, feeds), alone(setup, 10 * feeds)
    measure.growth_row(f"first fetch of {feeds:,}", feeds, small.first, large.first)
    measure.growth_row(f"{feeds:,} of 304", feeds, small.unchanged, large.unchanged)


def alone(setup: Setup, feeds: int) -> Rounds:
    publish(setup, feeds)
    server, rounds = (
        Server(setup.folder, max(1, feeds // setup.feeds_per_site)),
        Rounds(),
    )
    with server.running(""):
        for _ in range(setup.runs):
            poll_twice(setup, urls_on(server, feeds), rounds)
    return rounds
