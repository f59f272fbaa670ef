"""Checks of sites that are slow or hang, and with few sockets."""

import sqlite3
import time
from contextlib import closing

from . import content, measure
from .measure import Mannerly, Run, Setup
from .server import Server

SITES = 5000
FEEDS_PER_SITE = 10
LATENCY = "200ms"
FEED = "try_files /feed.xml =404;"
FEW_FILES = ["prlimit", "--nofile=1024:1024"]


def delayed(delay: str) -> str:
    """nginx can only delay a refusal to log in, so the feed is that refusal's page."""
    login = "auth_basic wait; auth_basic_user_file /dev/null;"
    return f"{login} auth_delay {delay}; error_page 401 = @feed;"


def routes(most: str, tenth: str) -> str:
    return f"""
        location /most/ {{ {most} }}
        location /tenth/ {{ {tenth} }}
        location @feed {{ {FEED} }}
    """


def all_cases(setup: Setup) -> None:
    server, mannerly = Server(setup.folder, setup.scaled(SITES)), setup.mannerly()
    urls = [
        f"{server.origin(site)}/{'most' if site % 10 else 'tenth'}/{number}.xml"
        for site in range(server.sites)
        for number in range(FEEDS_PER_SITE)
    ]
    feeds, hanging = len(urls), sum("/tenth/" in url for url in urls)
    (setup.folder / "public").mkdir()
    (setup.folder / "public/feed.xml").write_bytes(content.feed(0, range(1)))
    mannerly.add_feeds(urls)
    with server.running(routes(FEED, FEED)):
        mannerly.poll(updated=feeds)

    title = f"{feeds:,} feeds on {server.sites:,} sites, answered 304"
    measure.table(title, "case", "s to the last 304", "304s a second", "CPU s", "MB")
    slow = delayed(LATENCY)
    for case, directives, prefix, failing, runs in [
        ("no latency", routes(FEED, FEED), [], 0, setup.runs),
        (f"{LATENCY} of latency", routes(slow, slow), [], 0, setup.runs),
        ("the same, `ulimit -n 1024`", routes(slow, slow), FEW_FILES, 0, setup.runs),
        ("the same, a tenth hanging", routes(slow, delayed("1h")), [], hanging, 1),
    ]:
        with server.running(directives):
            counts = {"not_modified": feeds - failing, "failed": failing}
            polls = [poll(mannerly, prefix, counts) for _ in range(runs)]
        measure.row(
            case,
            measure.spread((seconds for seconds, _ in polls), 1),
            measure.spread(((feeds - failing) / seconds for seconds, _ in polls), 0),
            measure.spread((run.cpu for _, run in polls), 1),
            measure.spread((run.megabytes for _, run in polls), 0),
        )


def poll(
    mannerly: Mannerly, prefix: list[str], counts: dict[str, int]
) -> tuple[float, Run]:
    """Also says how long it took until the last good check."""
    started = time.time()
    polled = measure.run([*prefix, *mannerly.command("poll", "--all")])
    measure.expect_counts(polled, counts)
    with closing(sqlite3.connect(mannerly.database)) as database:
        sql = "SELECT max(at) FROM checks WHERE outcome = 'not_modified'"
        [microseconds] = database.execute(sql).fetchone()
    return microseconds / 1e6 - started, polled
