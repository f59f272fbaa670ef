"""Large things that happen to a service on PostgreSQL."""

from collections.abc import Callable
from dataclasses import dataclass

from .nodes import Node
from .setup import Setup

SITEMAP_URLS = 50_000
ENTRIES = 5000
FEEDS = 5000
MANY_FEEDS = "FROM feeds WHERE url ~ '/(calm|busy)/'"
HOURS_TO_CHECK = "(due_at / 1e6 - extract(epoch FROM now())) / 3600"


@dataclass
class Event:
    name: str
    # Work may go on after the answer, so the database is asked whether it has ended.
    ended: str
    start: Callable[[Node], object] = lambda _: None
    # With one, the event is the start of the nodes.
    config: str = ""


def sitemap(setup: Setup) -> Event:
    count, origin = setup.scaled(SITEMAP_URLS), setup.sites.large
    urls = "".join(f"<url><loc>{origin}/listed/{n}</loc></url>" for n in range(count))
    (setup.sites.public / "sitemap.xml").write_text(
        f"<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{urls}</urlset>"
    )
    crawl = {"url": f"{origin}/listed/", "max_rate": "5/s"}
    return Event(
        f"a sitemap of {count:,} URLs",
        f"SELECT count(*) > {count} FROM crawl_pages",
        lambda node: node.call("POST", "/v1/crawls", crawl),
    )


def large_feed(setup: Setup, stored_url: str) -> Event:
    count, url = setup.scaled(ENTRIES), f"{stored_url}?again"
    return Event(
        f"a feed of {count:,} entries",
        f"""SELECT count(*) = {count} FROM entries
        WHERE feed_id = (SELECT id FROM feeds WHERE url = '{url}' AND fetched = 1)""",
        lambda node: node.call("POST", "/v1/readers/other/subscriptions", {"url": url}),
    )


def new_plan(setup: Setup) -> Event:
    return Event(
        f"a new plan for a reader of {setup.scaled(FEEDS):,} feeds",
        f"SELECT max({HOURS_TO_CHECK}) < 2 {MANY_FEEDS}",
        lambda node: node.call("PUT", "/v1/readers/me", {"plan": "pro"}),
    )


def opml_import(setup: Setup) -> Event:
    count = setup.scaled(FEEDS)
    urls = setup.sites.feeds(range(count, 2 * count))
    outlines = "".join(f'<outline type="rss" xmlUrl="{url}"/>\n' for url in urls)
    opml = f'<opml version="2.0"><head/><body>{outlines}</body></opml>'.encode()
    return Event(
        f"an OPML import of {count:,} feeds, and their first fetch",
        f"SELECT count(*) = {2 * count} {MANY_FEEDS} AND fetched = 1",
        lambda node: node.call("POST", "/v1/readers/other/subscriptions", opml),
    )


def changed_schedule(setup: Setup) -> Event:
    return Event(
        f"a start with a changed `[schedule]` key and {setup.scaled(FEEDS):,} feeds",
        f"SELECT min({HOURS_TO_CHECK}) > 15 {MANY_FEEDS}",
        config='schedule.few_readers_interval = "20h"',
    )


def erasure(setup: Setup, feed: int) -> Event:
    return Event(
        f"erasing a feed of {setup.scaled(ENTRIES):,} entries",
        f"SELECT count(*) = 0 FROM entries WHERE feed_id = {feed}",
        lambda node: node.call("DELETE", f"/v1/feeds/{feed}"),
    )
