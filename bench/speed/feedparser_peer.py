"""Fetches feeds with feedparser, storing nothing: python feedparser_peer.py FILE

FILE is JSON: each URL with its ETag and Last-Modified. The same is printed, with each
feed's status and its number of entries.
"""

import json
import sys
from pathlib import Path

import feedparser  # type: ignore[import-untyped, import-not-found, unused-ignore]


def fetch(url: str, known: dict[str, str]) -> dict[str, object]:
    feed = feedparser.parse(url, etag=known.get("etag"), modified=known.get("modified"))
    validators = {name: feed.get(name) for name in ("etag", "modified")}
    return {"status": feed.status, "entries": len(feed.entries), **validators}


if __name__ == "__main__":
    feeds = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps({url: fetch(url, known) for url, known in feeds.items()}))
