"""Whether a crawl is linear on a database that has no statistics yet."""

import json
import time

from bench import site
from bench.speed import measure

from . import meter, process
from .distance import Distance
from .postgres import ROLE
from .setup import DATABASE, Setup, verdict

PAGES = 3000
FACTOR = 4
MOST_GROWTH = 1.5
ROWS_READ = """SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
    + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"""
CONNECTED = f"SELECT pid FROM pg_stat_activity WHERE usename = '{ROLE}'"


def crawl(setup: Setup, away: Distance, pages: int) -> list[float] | None:
    """The milliseconds, rows and buffers for each page, or None if time ran out.

    A scan of the wrong index can pass over rows without counting them, but not over buffers.
    """
    site.write(setup.sites.public, pages)
    setup.postgres.create(DATABASE)
    setup.mannerly(DATABASE).run("crawls", "list")
    start = setup.sites.large + site.path(0)
    command = setup.mannerly(DATABASE, away).command("crawl", start)
    with setup.postgres.session() as admin, setup.postgres.session(DATABASE) as session:
        admin.ask("SELECT pg_stat_statements_reset()")
        started = time.monotonic()
        output = process.finishes(command, setup.limit)
        seconds = time.monotonic() - started
        if output is None:
            return None
        measure.expect("pages", json.loads(output)["pages"]["ok"], pages)
        # A connection reports what it has read as it ends.
        process.until(lambda: not admin.ask(CONNECTED), setup.limit)
        buffers = meter.statement_sum(admin, "shared_blks_hit + shared_blks_read")
        totals = [seconds * 1e3, session.number(ROWS_READ), buffers]
    return [total / pages for total in totals]


def growth(setup: Setup) -> None:
    pages = setup.scaled(PAGES)
    measure.table(
        "The first crawl on a new database",
        *["round trip, ms", "pages", "ms a page", "rows read a page", "buffers a page"],
        "goal",
    )
    for _, away in setup.distances(0, 2.8):
        small = crawl(setup, away, pages)
        measure.row(str(away), f"{pages:,}", *cells(small), "")
        large = crawl(setup, away, FACTOR * pages)
        linear = is_linear(small, large)
        goal = verdict(f"each grows {MOST_GROWTH} times at most", linear)
        measure.row(str(away), f"{FACTOR * pages:,}", *cells(large), goal)


def is_linear(small: list[float] | None, large: list[float] | None) -> bool:
    if small is None or large is None:
        return False
    pairs = zip(small, large, strict=True)
    return all(big <= MOST_GROWTH * little for little, big in pairs)


def cells(figures: list[float] | None) -> list[str]:
    return [f"{each:,.2f}" for each in figures] if figures else ["not done", "–", "–"]
