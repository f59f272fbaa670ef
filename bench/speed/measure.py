"""Running a program, and printing what it used."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .server import Protocol


@dataclass
class Setup:
    binary: Path
    folder: Path
    protocols: list[Protocol]
    runs: int
    scale: float
    feeds_per_site: int

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def mannerly(self) -> "Mannerly":
        """On a new SQLite database, which replaces the last."""
        for file in self.folder.glob("mannerly.db*"):
            file.unlink()
        return Mannerly(self.binary, str(self.folder / "mannerly.db"))


@dataclass
class Run:
    seconds: float
    cpu: float
    megabytes: float
    output: str = field(repr=False)

    def json(self) -> Any:
        return json.loads(self.output)


def run(command: Sequence[str | Path], allowed_statuses: Sequence[int] = (0,)) -> Run:
    """GNU time reports the memory: a child of this process would inherit its peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "--quiet", "--format=%M", f"--output={report.name}", *command]
        before, started = children_cpu(), time.monotonic()
        done = subprocess.run(timed, stdout=subprocess.PIPE, text=True, check=False)
        seconds, cpu = time.monotonic() - started, children_cpu() - before
        if done.returncode not in allowed_statuses:
            raise SystemExit(f"{command} ended with status {done.returncode}")
        return Run(seconds, cpu, int(report.read()) * 1024 / 1e6, done.stdout)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Mannerly:
    binary: Path
    database: str

    def command(self, *arguments: str | Path) -> list[str | Path]:
        settings = [f"--database={self.database}", "--allow-network=127.0.0.0/8"]
        return [self.binary, *settings, "--format=jsonl", *arguments]

    def run(self, *arguments: str | Path) -> Run:
        return run(self.command(*arguments))

    def rows(self, *arguments: str) -> Iterable[Any]:
        command = self.command(*arguments)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            yield from map(json.loads, process.stdout or [])

    def add_feeds(self, urls: list[str]) -> Run:
        with tempfile.NamedTemporaryFile("w") as file:
            print(*urls, sep="\n", file=file, flush=True)
            added = self.run("feeds", "add", "--file", file.name)
        expect("feeds added", added.json()["added"], len(urls))
        return added

    def poll(self, **counts: int) -> Run:
        """Checks every feed, and makes sure of how the checks ended."""
        polled = self.run("poll", "--all")
        expect_counts(polled, counts)
        return polled


def expect_counts(polled: Run, counts: dict[str, int]) -> None:
    for outcome, count in ({"failed": 0, "left": 0} | counts).items():
        expect(outcome, polled.json()[outcome], count)


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"{what}: {found!s:.200}, not {expected!s:.200}")


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, with the lowest and the highest."""
    ordered = sorted(values)
    median = f"{statistics.median(ordered):,.{digits}f}"
    if len(ordered) == 1:
        return median
    return f"{median} ({ordered[0]:,.{digits}f}–{ordered[-1]:,.{digits}f})"


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def comparison_table(title: str) -> None:
    ours, theirs = "CPU s, s, MB", "the peer's"
    table(title, "work", ours, theirs, "ratio by CPU", "by the clock")


def comparison_row(work: str, ours: list[Run], theirs: list[Run]) -> None:
    """Each ratio is of two runs that were made one after the other."""
    pairs = list(zip(ours, theirs, strict=True))
    by_cpu = spread((peer.cpu / own.cpu for own, peer in pairs), 1)
    by_clock = spread((peer.seconds / own.seconds for own, peer in pairs), 1)
    row(work, medians(ours), medians(theirs), by_cpu, by_clock)


def medians(runs: list[Run]) -> str:
    cpu = statistics.median(each.cpu for each in runs)
    seconds = statistics.median(each.seconds for each in runs)
    megabytes = statistics.median(each.megabytes for each in runs)
    return f"{cpu:.2f}, {seconds:.2f}, {megabytes:.0f}"


def growth_table(title: str) -> None:
    table(title, "work", "µs of CPU each", "at ten times", "growth", "by the clock")


def growth_row(work: str, count: int, small: list[Run], large: list[Run]) -> None:
    """`small` did `count` items, and `large` ten times as many."""
    pairs = list(zip(small, large, strict=True))
    row(
        work,
        spread((each.cpu / count * 1e6 for each in small), 0),
        spread((each.cpu / count * 1e5 for each in large), 0),
        spread(big.cpu / 10 / little.cpu for little, big in pairs),
        spread(big.seconds / 10 / little.seconds for little, big in pairs),
    )
