"""Measures Mannerly on a PostgreSQL at a distance: python3 -m bench.database MANNERLY

It starts its own database, in TMPDIR, which should be on a real disk.
"""

import argparse
import os
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import tools

from . import checks, costs, first_crawl, mix, postgres, stalls
from .setup import Setup
from .sites import Sites

SCENARIOS: dict[str, Callable[[Setup], None]] = {
    "checks": checks.all_due,
    "stalls": stalls.on_postgres,
    "stalls-sqlite": stalls.on_sqlite,
    "first-crawl": first_crawl.growth,
    "costs": costs.of_each,
    "mix": mix.steady,
}
SITES = 1000


def positive(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("binary", type=Path, nargs="?", help="by default a release build is made")
    add("--only", action="append", choices=SCENARIOS, help="a scenario; repeatable")
    add("--scale", type=positive, default=1, help="multiplies every size")
    add("--nodes", action="append", type=int, choices=[1, 2, 3], help="repeatable")
    add("--delay", action="append", type=float, help="a round trip in ms; repeatable")
    add(
        "--sites", type=positive, help=f"that have the feeds; {SITES:,} times the scale"
    )
    add("--rate", type=positive, default=1000, help="checks a second in `mix`")
    add("--limit", type=positive, default=60, help="seconds for each measurement")
    return parser.parse_args()


def run(scenario: str, binary: Path, folder: Path, options: argparse.Namespace) -> None:
    # Started by root, nginx and PostgreSQL run as nobody.
    folder.chmod(0o755)
    sites = Sites(
        folder / "sites", max(1, round(options.sites or SITES * options.scale))
    )
    with postgres.running(folder / "postgres") as server, sites.running():
        setup = Setup(
            binary=binary,
            folder=folder,
            postgres=server,
            sites=sites,
            scale=options.scale,
            nodes=options.nodes or [1, 2, 3],
            delays=options.delay and sorted(options.delay),
            rate=options.rate,
            limit=options.limit,
        )
        SCENARIOS[scenario](setup)


def main() -> None:
    options = arguments()
    binary = (options.binary or tools.release_binary()).resolve()
    for name in [name for name in os.environ if name.startswith(("PG", "MANNERLY_"))]:
        del os.environ[name]
    # nginx listens on thousands of addresses.
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    for scenario in options.only or SCENARIOS:
        with tempfile.TemporaryDirectory() as folder:
            run(scenario, binary, Path(folder), options)


if __name__ == "__main__":
    main()
