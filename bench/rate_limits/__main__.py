"""Crawls sites behind real limiters: python3 -m bench.rate_limits"""

import argparse
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

from bench import tools

from . import chart, peers, report
from .cases import PLAIN, STOCK_NGINX, Case, Group, all_cases
from .trial import MANNERLY, WITH_RETRY_AFTER, Setup, Trial


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="Mannerly; by default a release build is made")
    add("--only", default="", metavar="REGEX", help="cases with this in their name")
    add("--short", action="store_true", help="leave out cases of 1,000 pages or more")
    add("--list", action="store_true", help="print the cases' names, and run none")
    add("--alone", action="store_true", help="run no other crawler")
    add("--jobs", type=int, default=4, help="how many cases run at once")
    add(
        "--time-allowed",
        type=float,
        metavar="SECONDS",
        help="when to stop a crawler; by default it depends on the case",
    )
    add(
        "--output", type=Path, default=tools.ROOT / "target" / "bench", metavar="FOLDER"
    )
    return parser.parse_args()


def chosen_cases(only: str, short: bool) -> list[Case]:
    cases = [case for case in all_cases() if re.search(only, case.name)]
    if short:
        cases = [case for case in cases if case.group is not Group.LONG]
    if not cases:
        raise SystemExit("no case's name matches --only; --list prints the names")
    if PLAIN not in cases and any(case.group is Group.UNLIMITED for case in cases):
        cases.insert(0, PLAIN)
    return cases


def trials_of(case: Case, alone: bool) -> list[Trial]:
    crawlers = [MANNERLY]
    # Only Mannerly reads Retry-After, so only it runs a second time, with the header.
    if case.group in (Group.BUCKET, Group.LONG):
        crawlers.append(WITH_RETRY_AFTER)
    # The others read no feeds, and give no verdicts on pages to judge.
    comparable = case.group not in (Group.FEEDS, Group.BAN, Group.UNLIMITED)
    if comparable and not case.application.broken and not alone:
        crawlers += peers.NAMES
    return [Trial(case, crawler) for crawler in crawlers]


def run(trials: list[Trial], setup: Setup) -> None:
    """Runs one case's trials side by side."""
    with ThreadPoolExecutor(len(trials)) as pool:
        # Mannerly starts last, when the others have loaded.
        list(pool.map(Trial.run, reversed(trials), repeat(setup)))
    print(f"{trials[0].case.name}: {report.cell(trials[0])}", file=sys.stderr)


def run_all(rows: list[list[Trial]], setup: Setup, jobs: int) -> None:
    waiting = [row for row in rows if row[0].case.group is not Group.UNLIMITED]
    waiting.sort(key=lambda row: row[0].time_allowed, reverse=True)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, waiting, repeat(setup)))
    # With no limiter the time depends on the CPU, so each has it to itself.
    for row in rows:
        if row[0].case.group is Group.UNLIMITED:
            run(row, setup)


def main() -> None:
    options = arguments()
    cases = chosen_cases(options.only, options.short)
    if options.list:
        print("\n".join(case.name for case in cases))
        return
    # A missing package should show now, and not after minutes.
    for case in cases:
        if case.server:
            case.server.program()
    setup = Setup(
        binary=(options.binary or tools.release_binary()).resolve(),
        peers=None if options.alone else peers.find(),
        output=options.output.resolve() / "rate-limits",
        time_allowed=options.time_allowed,
    )
    rows = [trials_of(case, options.alone) for case in cases]
    run_all(rows, setup, options.jobs)

    trials = [trial for row in rows for trial in row]
    results = report.results(trials)
    (options.output / "rate-limits.md").write_text(results)
    if charted := [each for each in trials if each.case is STOCK_NGINX]:
        (options.output / "rate-limits.svg").write_text(chart.chart(charted))
    print(results)


if __name__ == "__main__":
    main()
