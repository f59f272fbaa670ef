"""Measures speed beside wget2 and feedparser: python3 -m bench.speed"""

import argparse
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import tools

from . import crawl, fleet, polls, waiting
from .measure import Setup
from .server import Protocol

PARTS: dict[str, Callable[[Setup], None]] = {
    "crawl": crawl.beside_wget2,
    "feeds": polls.beside_feedparser,
    "crawl-growth": crawl.growth,
    "feeds-growth": polls.growth,
    "fleet": fleet.on_sqlite,
    "fleet-postgres": fleet.on_postgres,
    "waiting": waiting.all_cases,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="Mannerly; by default a release build is made")
    add("--only", action="append", choices=PARTS, help="a part; repeatable")
    add("--protocol", action="append", type=Protocol, choices=Protocol)
    add("--runs", type=int, default=3, help="of each program, in turns")
    add("--scale", type=float, default=1, help="multiplies every size")
    add("--feeds-per-site", type=int, default=10, help="beside feedparser")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    binary = (options.binary or tools.release_binary()).resolve()
    # nginx listens on thousands of addresses.
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    for part in options.only or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            setup = Setup(
                binary=binary,
                folder=Path(folder),
                protocols=options.protocol or list(Protocol),
                runs=options.runs,
                scale=options.scale,
                feeds_per_site=options.feeds_per_site,
            )
            PARTS[part](setup)


if __name__ == "__main__":
    main()
