"""What a check and an entry cost PostgreSQL: time, statements and bytes.

Usage: python3 -m bench.database_costs MANNERLY [FEEDS], under pg_virtualenv
"""

import json
import random
import string
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import nginx, postgres

FEEDS_PER_SITE = 10
ENTRIES_PER_FEED = 5
WORDS_PER_ENTRY = 330
SAMPLE_WRITE_LOCK = """
    SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 0 AND granted
    \\watch 0.02
"""
ENTRY_TABLES = ["entries", "entry_marks", "events"]
FEED_TABLES = ["feeds", "subscriptions", "feed_listings", "feed_sites"]


@dataclass
class Spent:
    seconds: float
    write_lock: float
    server_cpu: float
    statements: float
    log_bytes: float

    def show(self, name: str, count: int) -> None:
        print(
            f"{name}: {count / self.seconds:.0f}/s; each "
            f"{self.write_lock / count * 1e3:.3f} ms of the write lock, "
            f"{self.server_cpu / count * 1e3:.3f} ms of server CPU, "
            f"{self.statements / count:.1f} statements, "
            f"{self.log_bytes / count:.0f} bytes of write-ahead log"
        )


def document(entries: int) -> str:
    """Its words are random letters, so they compress less than prose does."""
    draw = random.Random(1)

    def words(count: int) -> str:
        letters = (draw.choices(string.ascii_lowercase, k=5) for _ in range(count))
        return " ".join(map("".join, letters))

    items = "".join(
        f"<item><guid>https://example.org/{n}</guid><link>https://example.org/{n}</link>"
        f"<title>{words(8)}</title><description>{words(WORDS_PER_ENTRY)}</description></item>"
        for n in range(entries)
    )
    return f"<rss version='2.0'><channel><title>Notes</title>{items}</channel></rss>"


def totals() -> tuple[float, float, float]:
    return (
        postgres.cpu_seconds(),
        postgres.number("SELECT sum(calls) FROM meter.pg_stat_statements"),
        postgres.number("SELECT pg_current_wal_lsn() - '0/0'"),
    )


def poll(mannerly: list[str], expected: dict[str, int]) -> Spent:
    postgres.ask("VACUUM ANALYZE")
    before, started = totals(), time.monotonic()
    with tempfile.TemporaryFile("w+") as samples:
        sampler = subprocess.Popen(
            ["psql", "-XAtq"], stdin=subprocess.PIPE, stdout=samples
        )
        assert sampler.stdin
        sampler.stdin.write(SAMPLE_WRITE_LOCK.encode())
        sampler.stdin.close()
        counts = json.loads(subprocess.check_output([*mannerly, "poll", "--all"]))
        seconds = time.monotonic() - started
        sampler.terminate()
        sampler.wait()
        samples.seek(0)
        held = [int(sample) for sample in samples.read().split()]
    assert counts.items() >= expected.items(), counts
    spent = (after - earlier for after, earlier in zip(totals(), before, strict=True))
    return Spent(seconds, seconds * sum(held) / len(held), *spent)


def size(tables: list[str]) -> float:
    return sum(
        postgres.number(f"SELECT pg_total_relation_size('{name}')") for name in tables
    )


def measure(binary: str, feeds: int, folder: Path) -> None:
    [port], sites = nginx.free_ports(1), feeds // FEEDS_PER_SITE
    hosts = [f"127.1.{site // 250}.{site % 250 + 1}:{port}" for site in range(sites)]
    urls = (
        f"http://{host}/{n}/feed.xml\n" for host in hosts for n in range(FEEDS_PER_SITE)
    )
    (folder / "feeds.txt").write_text("".join(urls))
    mannerly = [binary, "--database", postgres.url(), "--allow-network=127.0.0.0/8"]
    mannerly += ["--format=json"]
    add = [*mannerly, "feeds", "add", "--file", str(folder / "feeds.txt")]
    subprocess.run(add, check=True, stdout=subprocess.DEVNULL)
    postgres.ask(
        "CREATE SCHEMA meter; CREATE EXTENSION pg_stat_statements SCHEMA meter"
    )

    listen = "".join(f"listen {host};" for host in hosts)
    with nginx.running(
        folder, f"server {{ {listen} root {folder}; try_files /feed.xml =404; }}"
    ):
        (folder / "feed.xml").write_text(document(ENTRIES_PER_FEED))
        entries = feeds * ENTRIES_PER_FEED
        poll(mannerly, {"new_entries": entries}).show(
            "entries of a first fetch", entries
        )
        for _ in range(2):
            poll(mannerly, {"not_modified": feeds}).show("checks answered 304", feeds)
        (folder / "feed.xml").write_text(document(ENTRIES_PER_FEED + 1))
        poll(mannerly, {"new_entries": feeds}).show("checks with one new entry", feeds)

    print(f"on disk, with indexes: {size(FEED_TABLES) / feeds:.0f} bytes a feed")
    print(f"  {size(['checks']) / (4 * feeds):.0f} a check")
    for table in ENTRY_TABLES:
        print(f"  {size([table]) / (entries + feeds):.0f} an entry in {table}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5000, Path(folder))


if __name__ == "__main__":
    main()
