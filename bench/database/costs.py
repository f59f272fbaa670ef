"""What a check and an entry cost PostgreSQL: time, statements and bytes."""

import json

from bench.speed import measure

from . import meter, process
from .distance import Distance
from .postgres import Session
from .setup import DATABASE, Setup

FEEDS = 5000
ENTRIES = 5
# The tables that hold each thing, and the one that has a row for each.
ON_DISK = [
    ("a feed", ["feeds", "subscriptions", "feed_listings", "feed_sites"], "feeds"),
    ("a check", ["checks"], "checks"),
    ("an entry", ["entries"], "entries"),
    ("an entry's marks, which outlast retention", ["entry_marks"], "entry_marks"),
    ("an event", ["events"], "events"),
]


def poll(setup: Setup, away: Distance, work: str, outcome: str, count: int) -> bool:
    """Prints a row of the table. False if time ran out."""
    command = setup.mannerly(DATABASE, away).command("poll", "--all")
    with meter.measuring(setup.postgres) as spent:
        output = process.finishes(command, setup.limit)
    if output is None:
        measure.row(work, str(away), f"not done in {setup.limit:g} s", *["–"] * 6)
        return False
    measure.expect(outcome, json.loads(output)[outcome], count)
    measure.row(
        *[work, str(away), f"{count / spent.seconds:,.0f}"],
        f"{spent.write_lock.seconds / count * 1e3:.3f}",
        f"{spent.position_lock.seconds / count * 1e3:.3f}",
        f"{spent.totals['cpu'] / count * 1e3:.3f}",
        f"{spent.totals['statements'] / count:.2f}",
        f"{spent.totals['commits'] / count:.3f}",
        f"{spent.totals['wal'] / count:,.0f}",
    )
    return True


def sizes(session: Session) -> dict[str, float]:
    def each(tables: list[str], counted: str) -> float:
        size = " + ".join(f"pg_total_relation_size('{name}')" for name in tables)
        return session.number(f"SELECT ({size}) / count(*) FROM {counted}")

    return {thing: each(tables, counted) for thing, tables, counted in ON_DISK}


def of_each(setup: Setup) -> None:
    feeds, on_disk = setup.scaled(FEEDS), {}
    measure.table(
        f"What each costs, in `poll` of {feeds:,} feeds with entries of 2 KB",
        *["for each", "round trip, ms", "a second", "write lock, ms"],
        *["position lock, ms", "server CPU, ms", "statements", "commits", "WAL bytes"],
    )
    for _, away in setup.distances(0, 2.4):
        setup.postgres.create(DATABASE)
        setup.mannerly(DATABASE).add_feeds(setup.sites.feeds(range(feeds)))
        with setup.postgres.session(DATABASE) as session:
            for work, entries, outcome, count in [
                ("entry of a first fetch", ENTRIES, "new_entries", feeds * ENTRIES),
                ("check answered 304", ENTRIES, "not_modified", feeds),
                ("check answered 304, again", ENTRIES, "not_modified", feeds),
                ("check with one new entry", ENTRIES + 1, "new_entries", feeds),
            ]:
                setup.sites.publish(calm=entries, busy=entries)
                session.ask("VACUUM ANALYZE")
                if not poll(setup, away, work, outcome, count):
                    break
            else:
                on_disk = sizes(session)
    measure.table("On disk, with indexes", "for", "bytes")
    for thing, size in on_disk.items():
        measure.row(thing, f"{size:,.0f}")
