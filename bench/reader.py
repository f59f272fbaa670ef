"""How long a page takes for a reader of 5,000 feeds, among a million entries.

python3 -m bench.reader
pg_virtualenv python3 -m bench.reader --postgres
"""

import argparse
import email.utils
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from bench import postgres, service, tools
from bench.speed import content, measure
from bench.speed.measure import Mannerly
from bench.speed.server import Server

FOLLOWED = 5000
ROUNDS = 8
POSTS_PER_ROUND = 6
QUIET_POSTS = 8
FEEDS_PER_SITE = 100
REPEATS = 21


def item(feed: int, number: int, edition: int, now: float) -> str:
    draw = random.Random(feed * 1000 + number)
    days_ago = (ROUNDS * POSTS_PER_ROUND - number - draw.random()) / 2
    date = email.utils.formatdate(now - days_ago * content.DAY)
    link = f"https://example.org/{feed}/{number}"
    return (
        f"<item><guid>{link}</guid><link>{link}</link><pubDate>{date}</pubDate>"
        f"<title>{content.words(draw, 7)} {edition}</title>"
        f"<description>{content.words(draw, 200)}</description></item>"
    )


def write_feed(
    folder: Path, feed: int, numbers: range, edition: int, now: float
) -> None:
    items = "".join(item(feed, number, edition, now) for number in reversed(numbers))
    (folder / f"{feed}.xml").write_text(f"<rss><channel>{items}</channel></rss>")


def follow(mannerly: Mannerly, reader: str, urls: list[str]) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        print(*urls, sep="\n", file=file, flush=True)
        mannerly.run("feeds", "add", "--file", file.name, "--reader", reader)


def fill(mannerly: Mannerly, server: Server, followed: int) -> None:
    """A fifth of the feeds post once. The others post in each round, and edit one post."""
    urls = [f"{server.origin(n % server.sites)}/{n}.xml" for n in range(5 * followed)]
    quiet, busy, few = urls[:followed], urls[followed:], followed // 100
    folder, now = server.folder / "public", time.time()
    follow(mannerly, "me", urls)
    follow(mannerly, "busy", busy[::4])
    follow(mannerly, "quiet", quiet)
    follow(mannerly, "mixed", quiet[few:] + busy[:: len(busy) // few])
    for feed in range(followed):
        write_feed(folder, feed, range(QUIET_POSTS), 0, now)
    for edition in range(ROUNDS):
        first = edition * POSTS_PER_ROUND
        numbers = range(max(0, first - 1), first + POSTS_PER_ROUND)
        for feed in range(followed, len(urls)):
            write_feed(folder, feed, numbers, edition, now)
        mannerly.poll(updated=len(busy) if edition else len(urls))
    follow(mannerly, "new", busy[1::4])


def after_pages(client: service.Client, path: str, pages: int) -> str:
    """The path of the page that follows so many of 1,000 items, or the last."""
    after = ""
    for _ in range(pages):
        page = json.loads(client.get(f"{path}limit=1000&after={after}"))
        after = page["next"]
        if not page["has_more"]:
            break
    return f"{path}after={after}"


def timed(client: service.Client, path: str) -> str:
    times = [client.milliseconds(path) for _ in range(REPEATS)]
    return f"{statistics.median(times):.0f} ({max(times):.0f})"


def report(client: service.Client) -> None:
    pages = ["timeline", "10,000 down", "log from its start", "10,000 on", "at its end"]
    measure.table("A page of 100, in ms: median (slowest)", "reader", *pages)
    for reader in ["busy", "mixed", "quiet", "new"]:
        timeline = f"/v1/entries?reader={reader}&order=newest&"
        log = f"/v1/readers/{reader}/changes?"
        depths = [(timeline, 0), (timeline, 10), (log, 0), (log, 10), (log, 1000)]
        paths = [after_pages(client, path, depth) for path, depth in depths]
        measure.row(reader, *(timed(client, path) for path in paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--feeds", type=int, default=FOLLOWED, help="of each reader")
    options = parser.parse_args()
    binary = options.binary or tools.release_binary()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "public").mkdir()
        database = postgres.url() if options.postgres else str(folder / "mannerly.db")
        server = Server(folder, 5 * options.feeds // FEEDS_PER_SITE)
        # Two editions of a file may have the same size and second, and so the same ETag.
        with server.running("etag off; if_modified_since off;"):
            fill(Mannerly(binary, database), server, options.feeds)
            with service.running([str(binary), f"--database={database}"]) as client:
                report(client)


if __name__ == "__main__":
    main()
