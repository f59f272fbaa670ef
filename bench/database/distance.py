"""PostgreSQL as seen from some milliseconds away."""

import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import process
from .postgres import Postgres, program

PINGS = 50
TRIES = 6
TOLERANCE_MS = 0.08


@dataclass
class Distance:
    port: int
    measured_ms: float

    def __str__(self) -> str:
        return f"{self.measured_ms:.2f}"


def measured(postgres: Postgres, port: int) -> Distance:
    """By the median time of an empty query."""
    psql = [program("psql"), "--no-psqlrc", postgres.url("postgres", port)]
    script = "\\timing\n" + "SELECT;\n" * PINGS
    output = subprocess.check_output(psql, input=script, text=True, env={"LC_ALL": "C"})
    times = re.findall(r"Time: ([\d.]+) ms", output)
    return Distance(port, statistics.median(map(float, times)))


@contextmanager
def proxied(postgres: Postgres, added_ms: float) -> Iterator[Distance]:
    script, each_way = Path(__file__).with_name("proxy.py"), added_ms / 2 / 1000
    command = [sys.executable, "-I", str(script), str(postgres.port), str(each_way)]
    with process.running(command, stdout=subprocess.PIPE) as proxy:
        yield measured(postgres, int(process.first_line(proxy)))


@contextmanager
def of(postgres: Postgres, round_trip_ms: float) -> Iterator[Distance]:
    """The hops and late timers add some time by themselves, which is found by trying."""
    if round_trip_ms == 0:
        yield measured(postgres, postgres.port)
        return
    added_ms = round_trip_ms
    for tries_left in reversed(range(TRIES)):
        with proxied(postgres, added_ms) as distance:
            excess = distance.measured_ms - round_trip_ms
            if abs(excess) <= TOLERANCE_MS or not tries_left:
                yield distance
                return
        added_ms = max(0, added_ms - excess)
