"""Prints the feeds of an OPML file as listparser reads them, by their URLs."""

import json
import sys
from pathlib import Path

import listparser

feeds = {}
for feed in listparser.parse(Path(sys.argv[1]).read_bytes()).feeds:
    feeds[feed.url] = {
        "title": feed.title or feed.url,
        "folders": sorted(feed.categories),
    }
print(json.dumps(feeds))
