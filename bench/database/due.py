"""A round of checks through `serve`.

No command makes feeds due without checking them, so their due times are set in the database.
Their last checks move back too, or Mannerly would work out that they are not due after all.
"""

import time
from dataclasses import dataclass

from bench.speed.measure import expect

from . import process
from .nodes import Cluster
from .setup import Setup

# Time for each node to learn of the new due times.
NOTICE_SECONDS = 1.5


@dataclass
class Round:
    cluster: Cluster
    feeds: int
    earlier_check: int
    starts_at: float

    @classmethod
    def begin(cls, setup: Setup, cluster: Cluster, seconds: float = 0) -> "Round":
        """Spreads all feeds over so many seconds, and returns as the first falls due."""
        session = cluster.session
        feeds = int(session.number("SELECT count(*) FROM feeds"))
        earlier_check = int(session.number("SELECT max(id) FROM checks"))
        setup.sites.forget_requests()
        starts_at = time.time() + NOTICE_SECONDS
        session.ask(
            f"""BEGIN;
            UPDATE feeds SET checked_at = checked_at - 2 * check_interval,
                due_at = {starts_at * 1e6:.0f} + turn * {seconds * 1e6 / feeds}
            FROM (SELECT id, row_number() OVER (ORDER BY id) - 1 AS turn FROM feeds) turns
            WHERE turns.id = feeds.id;
            UPDATE feed_sites SET due_at = first, ready_at = first, news = 1
            FROM (SELECT site, min(due_at) AS first FROM feeds GROUP BY site) firsts
            WHERE firsts.site = feed_sites.site;
            COMMIT"""
        )
        time.sleep(max(0, starts_at - time.time()))
        return cls(cluster, feeds, earlier_check, starts_at)

    def stored(self, what: str = "count(*)") -> int:
        sql = f"SELECT {what} FROM checks WHERE id > {self.earlier_check}"
        return int(self.cluster.session.number(sql))

    def finish(self, limit: float, new_entries: int) -> tuple[int, float]:
        """Gives the feeds whose checks were stored within the limit, and the seconds."""

        def checked() -> int:
            return self.stored("count(DISTINCT feed_id)")

        def done() -> bool:
            self.cluster.watch_leases()
            return self.stored() >= self.feeds and checked() == self.feeds

        finished = process.until(done, limit)
        seconds = time.time() - self.starts_at
        if finished:
            expect("new entries", self.stored("sum(new_entries)"), new_entries)
            expect("failed checks", self.stored("count(error)"), 0)
        return checked(), seconds
