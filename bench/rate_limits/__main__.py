"""Crawls sites behind nginx's limiters: python3 -m bench.rate_limits"""

import argparse
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

from bench import nginx, site, tools

from . import backend, crawlers, report
from .cases import CHARTED, all_cases
from .trial import SETTINGS, Trial

# Between starts, so that programs that are slow to load do not disturb each other.
STAGGER = 1.0


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="Mannerly; by default a release build is made")
    add("--only", default="", metavar="REGEX", help="limiters whose name starts so")
    add("--alone", action="store_true", help="run no other crawler")
    add("--jobs", type=int, default=4, help="how many limiters run at once")
    add(
        "--output", type=Path, default=tools.ROOT / "target" / "bench", metavar="FOLDER"
    )
    return parser.parse_args()


def run(trials: list[Trial], commands: dict[str, list[str]], folder: Path) -> None:
    """Runs one limiter's trials side by side, each on a port and in a zone of its own."""
    folder.mkdir()
    case = trials[0].case
    site.write(folder / "site", case.pages)
    for trial, port in zip(trials, nginx.free_ports(len(trials)), strict=True):
        trial.port = port
    config = SETTINGS + "\n".join(trial.server() for trial in trials)
    with nginx.running(folder, config), ThreadPoolExecutor(len(trials)) as pool:
        started = []
        for trial in reversed(trials):
            started.append(pool.submit(trial.run, folder, commands[trial.crawler]))
            time.sleep(STAGGER)
        for each in started:
            each.result()
    for trial in trials:
        trial.read_log(folder)


def main() -> None:
    options = arguments()
    binary = (options.binary or tools.release_binary()).resolve()
    with tempfile.TemporaryDirectory() as name, backend.running() as backend_port:
        folder = Path(name)
        folder.chmod(0o755)
        commands = crawlers.mannerly(binary)
        commands |= {} if options.alone else crawlers.peers(folder)
        # Only Mannerly reads Retry-After, so only it runs a second time, with the header.
        entrants = [(crawler, False) for crawler in commands]
        entrants.insert(1, (crawlers.MANNERLY, True))
        cases = [
            case
            for case in all_cases(backend_port)
            if re.match(options.only, case.name)
        ]
        if not cases:
            raise SystemExit("no limiter's name matches --only")
        rows = [[Trial(case, *entrant) for entrant in entrants] for case in cases]
        folders = [folder / str(number) for number in range(len(rows))]
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(run, rows, repeat(commands), folders))

    trials = [trial for row in rows for trial in row]
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "rate-limits.md").write_text(report.results(trials))
    if charted := [
        each for each in trials if each.case == CHARTED and not each.retry_after
    ]:
        (options.output / "rate-limits.svg").write_text(report.chart(charted))
    print(report.results(trials))


if __name__ == "__main__":
    main()
