"""What the scenarios share."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.speed.measure import Mannerly

from . import distance
from .distance import Distance
from .postgres import Postgres
from .sites import Sites

# The database of a run. It starts as a copy of TEMPLATE, where there is one.
DATABASE = "run"
TEMPLATE = "prepared"


@dataclass
class Setup:
    binary: Path
    folder: Path
    postgres: Postgres
    sites: Sites
    scale: float
    nodes: list[int]
    delays: list[float] | None
    rate: float
    limit: float

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def mannerly(self, database: str, away: Distance | None = None) -> Mannerly:
        port = away.port if away else None
        return Mannerly(self.binary, self.postgres.url(database, port))

    def distances(self, *defaults: float) -> Iterator[tuple[float, Distance]]:
        for delay in self.delays or defaults:
            with distance.of(self.postgres, delay) as away:
                yield delay, away

    def prepare(self, urls: list[str]) -> Mannerly:
        """Makes a template in which these feeds have been fetched once."""
        self.postgres.create(TEMPLATE)
        mannerly = self.mannerly(TEMPLATE)
        mannerly.add_feeds(urls)
        mannerly.poll(updated=len(urls))
        with self.postgres.session(TEMPLATE) as session:
            session.ask("VACUUM ANALYZE")
        return mannerly


def verdict(goal: str, met: bool) -> str:
    return f"{goal}: {'met' if met else '**missed**'}"
