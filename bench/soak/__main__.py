"""Watches the memory, sockets and log of `serve` for half an hour: python3 -m bench.soak"""

import argparse
import asyncio
import json
import os
import re
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench import nginx, tools
from bench.speed import measure

from . import sites

SITES = 140
FEEDS_PER_SITE = 5
PERIODS = 6
TOKEN = "soak"
# For how long a large buffer stays resident: while it fills, and until the allocator returns it.
BUFFER_SECONDS = 2.5
CONFIG = """
schedule = { tiers = [], shortest_interval = "10s", quiet_interval = "10s", max_backoff = "1m", few_readers = 0 }
feeds = { retry_wait = "1s" }
limits = { header_timeout = "5s", total_timeout = "10s" }
retention = { entries = "2m", checks = "2m", events = "2m" }
"""


class Sample(NamedTuple):
    megabytes: float
    sockets: int
    log_megabytes: float


def sample(pid: int, database: Path) -> Sample:
    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    sockets = 0
    for file in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            sockets += os.readlink(file).startswith("socket:")
    log = Path(f"{database}-wal").stat().st_size
    return Sample(resident * os.sysconf("SC_PAGE_SIZE") / 1e6, sockets, log / 1e6)


def holds_oversized_body() -> bool:
    latest = max(sites.oversized_requests, default=float("-inf"))
    return time.monotonic() - latest < BUFFER_SECONDS


def call(url: str, body: object = None) -> str:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Authorization": f"Bearer {TOKEN}"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request) as answer:
        return str(answer.read().decode())


async def watch(pid: int, database: Path, api: str, seconds: int) -> None:
    columns = "until minute", "checks so far", "MB", "sockets", "write-ahead log, MB"
    oversized = "samples with an oversized body", "MB without"
    title = "Median (lowest–highest) of a sample each second"
    measure.table(title, *columns, *oversized)
    for period in range(1, PERIODS + 1):
        samples, without_oversized = [], []
        for _ in range(seconds // PERIODS):
            await asyncio.sleep(1)
            samples.append(sample(pid, database))
            if not holds_oversized_body():
                without_oversized.append(samples[-1].megabytes)
        metrics = await asyncio.to_thread(call, f"{api}metrics")
        checks = re.findall(
            r"^mannerly_\w*checks_total\S* (\d+)", metrics, re.MULTILINE
        )
        measure.row(
            f"{period * seconds / PERIODS / 60:.0f}",
            f"{sum(map(int, checks)):,}",
            *(measure.spread(values, 0) for values in zip(*samples, strict=True)),
            f"{1 - len(without_oversized) / len(samples):.0%}",
            measure.spread(without_oversized, 0),
        )


async def soak(binary: Path, folder: Path, seconds: int) -> None:
    [port], hosts = nginx.free_ports(1), [f"127.2.0.{n + 1}" for n in range(SITES)]
    origins = [f"http://{host}:{port}" for host in hosts]
    database, config = folder / "mannerly.db", folder / "config.toml"
    config.write_text(CONFIG)
    os.environ |= {"MANNERLY_CONFIG": str(config), "MANNERLY_TOKEN": TOKEN}
    mannerly = measure.Mannerly(binary, str(database))
    # Each site has one fault, in one of its feeds.
    faults = sites.FAULTS * (SITES // len(sites.FAULTS))
    mannerly.add_feeds(
        [
            f"{origin}/{'none' if number else fault}/{number}"
            for origin, fault in zip(origins, faults, strict=True)
            for number in range(FEEDS_PER_SITE)
        ]
    )
    await asyncio.start_server(sites.serve, hosts, port)
    command = mannerly.command("serve", "--listen=127.0.0.1:0", "--log=error")
    process = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert process.stdout
        api = json.loads(await process.stdout.readline())["url"]
        call(f"{api}v1/webhooks", {"url": f"{origins[0]}/hook"})
        call(f"{api}v1/crawl-schedules", {"url": f"{origins[1]}/page/0", "every": "1m"})
        await watch(process.pid, database, api, seconds)
    finally:
        process.terminate()
        await process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, help="by default a release build is made"
    )
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        binary = options.binary or tools.release_binary()
        asyncio.run(soak(binary, Path(folder), options.minutes * 60))


if __name__ == "__main__":
    main()
