"""How long small requests wait while something large goes on."""

import sqlite3
import sys
import time
from contextlib import closing

from bench.speed import measure
from bench.speed.measure import Mannerly

from . import events, nodes, process
from .distance import Distance
from .events import Event
from .probes import Probe, Probes, probing
from .setup import Setup, verdict

GOAL_SECONDS = 1
# The probes go on for so long after an event, for whatever follows from it.
AFTERMATH_SECONDS = 1
CRAWL_ROWS = 1_000_000
# Crawling so many pages would take minutes. As with real URLs, the keys are scattered.
FILL_CRAWL = """
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
    INSERT INTO crawl_pages
        (crawl, turn, url_key, status, site, depth, attempts, http_status, url, title)
    SELECT 1, 1000 + n, random(), 'ok', 'example.org', 1, 1, 200,
        'https://example.org/articles/' || n, 'Article ' || n
    FROM numbers
"""


def feed_ids(mannerly: Mannerly, urls: list[str]) -> list[int]:
    ids = {feed["url"]: feed["id"] for feed in mannerly.rows("feeds", "list")}
    return [ids[url] for url in urls]


def table(title: str) -> None:
    measure.table(
        title,
        *[
            "event",
            "round trip, ms",
            "nodes",
            "took, s",
            "longest write on each node, s",
        ],
        *["longest refresh, s", "failed requests", "a lease lapsed", "goal"],
    )


def row(leading: list[str], took: float | None, probes: Probes, lapsed: bool) -> None:
    def longest(each_node: list[Probe]) -> str:
        return ", ".join(f"{probe.longest:.2f}" for probe in each_node)

    failures = sum(probe.failures for probe in probes.all())
    prompt = all(probe.longest <= GOAL_SECONDS for probe in probes.all())
    met = took is not None and prompt and not failures and not lapsed
    measure.row(
        *leading,
        "not done" if took is None else f"{took:.1f}",
        *[longest(probes.writes), longest(probes.refreshes), str(failures)],
        "yes" if lapsed else "no",
        verdict(f"ends, no wait over {GOAL_SECONDS} s", met),
    )


def happen(event: Event, cluster: nodes.Cluster, limit: float) -> float | None:
    """Gives the seconds that it took, or None if it failed or time ran out."""

    def ended() -> bool:
        cluster.watch_leases()
        return cluster.session.ask(event.ended) == ["t"]

    started = time.monotonic()
    try:
        event.start(cluster.nodes[0])
    except OSError as error:
        print(f"{event.name}: {error}", file=sys.stderr)
        return None
    left = started + limit - time.monotonic()
    return time.monotonic() - started if process.until(ended, left, 0.2) else None


def during(
    setup: Setup, event: Event, away: Distance, count: int, healthy: list[int]
) -> None:
    with nodes.cluster(setup, away, count, event.config) as cluster:
        if not event.config:
            cluster.settle()
        with probing(cluster.nodes, healthy) as probes:
            took = happen(event, cluster, setup.limit)
            time.sleep(AFTERMATH_SECONDS)
        cluster.watch_leases()
    row([event.name, str(away), str(count)], took, probes, cluster.lapsed)


def on_postgres(setup: Setup) -> None:
    sites, large_url = setup.sites, f"{setup.sites.large}/large.xml"
    sites.publish(calm=1, busy=1, large=setup.scaled(events.ENTRIES))
    watched = [large_url, *sites.healthy_feeds()]
    many = sites.feeds(range(setup.scaled(events.FEEDS)))
    large, *healthy = feed_ids(setup.prepare(many + watched), watched)
    all_events = [
        Event("nothing, for comparison", "SELECT true"),
        events.sitemap(setup),
        events.large_feed(setup, large_url),
        events.new_plan(setup),
        events.opml_import(setup),
        events.changed_schedule(setup),
        events.erasure(setup, large),
    ]
    table("Waits on PostgreSQL")
    for _, away in setup.distances(2.8):
        for event in all_events:
            for count in setup.nodes:
                during(setup, event, away, count, healthy)
    print("\nAt a start, a refresh also waits while the nodes share out the sites.")


def on_sqlite(setup: Setup) -> None:
    mannerly = Mannerly(setup.binary, str(setup.folder / "mannerly.db"))
    rows, urls = setup.scaled(CRAWL_ROWS), setup.sites.healthy_feeds()
    setup.sites.publish(calm=1)
    mannerly.add_feeds(urls)
    mannerly.poll(updated=len(urls))
    mannerly.run("crawl", f"{setup.sites.large}/listed/", "--max-depth=0")
    with closing(sqlite3.connect(mannerly.database)) as database, database:
        database.execute("PRAGMA cache_size = -200000")
        database.execute(FILL_CRAWL, [rows])
    healthy = feed_ids(mannerly, urls)
    table("Waits on SQLite")
    with nodes.serving(setup, mannerly, 1) as node, probing(node, healthy) as probes:
        started = time.monotonic()
        output = process.finishes(
            mannerly.command("crawls", "remove", "1"), setup.limit
        )
        took = None if output is None else time.monotonic() - started
        time.sleep(AFTERMATH_SECONDS)
    row([f"`crawls remove` of {rows:,} rows", "–", "1"], took, probes, lapsed=False)
