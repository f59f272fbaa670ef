"""The sites, their feeds, and what they were asked for."""

import os
import random
import string
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.speed.server import Server

WORDS_PER_ENTRY = 330
# With six checks a day and a post every two days, one check in twelve brings an entry.
BUSY_ONE_IN = 12
HEALTHY_SITES = 12
ROUTES = """
    access_log access.log;
    location /busy/ { try_files /busy.xml =404; }
    location /calm/ { try_files /calm.xml =404; }
    location /healthy/ { try_files /calm.xml =404; }
    location /listed/ { default_type text/html; return 200 "<title>A page</title>"; }
"""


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


class Sites:
    """So many for the many feeds, then some for healthy feeds, and one for large things."""

    def __init__(self, folder: Path, count: int) -> None:
        self.count, self.public, self.log = (
            count,
            folder / "public",
            folder / "access.log",
        )
        self.server = Server(folder, count + HEALTHY_SITES + 1)
        self.large = self.server.origin(count + HEALTHY_SITES)
        self.public.mkdir(parents=True)

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.server.running(ROUTES):
            yield

    def feeds(self, numbers: range) -> list[str]:
        return [
            f"{self.server.origin(n % self.count)}/{'calm' if n % BUSY_ONE_IN else 'busy'}/{n}"
            for n in numbers
        ]

    def healthy_feeds(self) -> list[str]:
        origins = (self.server.origin(self.count + n) for n in range(HEALTHY_SITES))
        return [f"{origin}/healthy/feed" for origin in origins]

    def publish(self, **entries: int) -> None:
        """A file's validators depend only on its number of entries."""
        for name, count in entries.items():
            file = self.public / f"{name}.xml"
            file.write_text(document(count))
            os.utime(file, (count, count))

    def forget_requests(self) -> None:
        self.log.write_text("")

    def fetched_twice(self) -> int:
        lines = self.log.read_text().splitlines()
        paths = Counter(line.split('"')[1] for line in lines)
        return sum(requests > 1 for requests in paths.values())
