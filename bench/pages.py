"""How long each web page takes with 1,000,000 feeds and two crawls of 1,000,000 pages.

    python3 -m bench.pages [--binary FILE] [--rows N]

The rows are written with SQL. Every site is held back, so the service fetches nothing meanwhile.
"""

import argparse
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from bench import service, tools

PATHS = [
    "/",
    "/feeds",
    "/feeds?filter=failing",
    "/feeds?filter=quiet",
    "/feeds?q=no+such+words",
    "/feeds?q=no+such+words&filter=failing",
    "/feeds/1",
    "/sites",
    "/sites/big.localhost",
    "/crawls",
    "/crawls/2",
    "/crawls/2/inventory",
    "/crawls/2/inventory?status=not_found,failed,rate_limited,challenged",
    "/crawls/2/inventory?status=rate_limited&code=429",
    "/crawls/2/links?url=/",
    "/crawls/2/compare?with=1",
    "/validator",
    "/bot",
]

# A tenth of the feeds share one site. A tenth fail, a fifth are quiet, and a fiftieth are late.
# Half of the crawled pages are failed downloads. No page differs or links to the start, so that
# the comparison and the links have to search.
FILL = """
CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < {rows})
    SELECT n, iif(n % 10 = 3, 'big', 'blog' || (n / 4)) || '.localhost' AS site FROM up;
INSERT INTO feeds (id, url, url_hash, site, mirror_secret, added_at, title, subscribers,
        active_readers, boosted, recent_posts, last_post_at, fetched, checked_at, failures, due_at)
    SELECT n, 'http://' || site || '/feeds/' || n || '.xml', random(), site, hex(randomblob(16)),
        {now}, 'The writings of blog number ' || n, 1, 1, 0, n % 5, {now} - 40 * {day}, 1, {now},
        n % 10 = 1, {now} + iif(n % 50 = 3, -{day}, {day}) + n FROM numbers;
INSERT INTO subscriptions (reader_id, feed_id, boost) SELECT 1, n, 0 FROM numbers;
DELETE FROM feed_sites;
INSERT INTO feed_sites (site, partition, due_at, ready_at, news)
    SELECT site, 0, min(due_at), {now} + {day}, 0 FROM feeds GROUP BY site;
INSERT INTO checks (feed_id, at, outcome, new_entries, possible_gap, bytes, saved_bytes)
    SELECT 1, {now} - n * {day} / 144, 'not_modified', 0, 0, 0, 9000 FROM numbers LIMIT 1008;
INSERT INTO entry_marks (feed_id, posted_at, key_mark, link_mark, title_mark, content_mark,
        revision, digest)
    SELECT 1, {now} - n * {day} / 100, n, n, n, n, n, n FROM numbers LIMIT 30000;
INSERT INTO crawl_pages (crawl, turn, url_key, status, site, depth, attempts, http_status, url,
        linked_from, title)
    SELECT id, n, n * 2654435761 % 4294967291,
        CASE n % 4 WHEN 0 THEN 'rate_limited' WHEN 1 THEN 'not_found' ELSE 'ok' END, '127.0.0.1',
        3, 1, CASE n % 4 WHEN 0 THEN 429 WHEN 1 THEN 404 ELSE 200 END, url || 'articles/' || n,
        url, 'Article number ' || n FROM crawls CROSS JOIN numbers;
UPDATE crawls SET progress = json_set(progress, '$.pages.ok', {rows} / 2,
    '$.pages.not_found', {rows} / 4, '$.pages.rate_limited', {rows} / 4);
INSERT INTO crawl_links (crawl, turn, targets) SELECT 2, n, randomblob(8 * 40) FROM numbers;
"""


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def fill(command: list[str], folder: Path, rows: int) -> None:
    (folder / "index.html").write_text("<title>Start</title>")
    handler = partial(SilentHandler, directory=str(folder))
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        crawl = ["crawl", f"http://127.0.0.1:{site.server_port}/"]
        for arguments in (
            crawl,
            crawl,
            ["feeds", "add", "http://big.localhost/feed.xml"],
        ):
            subprocess.run(command + arguments, check=True, capture_output=True)
        site.shutdown()
    with closing(sqlite3.connect(folder / "pages.db")) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;")
        script = FILL.format(rows=rows, now=time.time_ns() // 1000, day=86_400_000_000)
        database.executescript(script)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    binary = options.binary or tools.release_binary()
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "--database", f"{folder}/pages.db"]
        fill(command, Path(folder), options.rows)
        with service.running(command) as client:
            client.print_times(PATHS)


if __name__ == "__main__":
    main()
