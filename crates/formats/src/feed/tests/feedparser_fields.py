"""Prints what feedparser reads in each file: a list of its feed's fields and each entry's.

The first argument is the URL that the files are taken to come from.
"""

import html
import io
import json
import re
import sys
from pathlib import Path

import feedparser


def words(detail):
    if not detail or "html" not in detail["type"]:
        return detail and detail["value"]
    return html.unescape(re.sub(r"<[^>]*>", "", detail["value"]))


def seconds(duration):
    if not duration:
        return None
    return sum(int(part) * 60**at for at, part in enumerate(duration.split(":")[::-1]))


def number(text):
    return int(text) if text and text.isdigit() and int(text) else None


def of_feed(feed):
    return {
        "description": words(feed.get("subtitle_detail")),
        "language": feed.get("language"),
        "image": feed.get("image", {}).get("href") or feed.get("logo"),
        "icon": feed.get("icon"),
        "author": feed.get("author_detail", {}).get("name"),
        "copyright": words(feed.get("rights_detail")),
        "show type": feed.get("itunes_type"),
        "show explicit": feed.get("itunes_explicit"),
    }


def of_entry(entry):
    fields = {
        "comments_url": entry.get("comments"),
        "original_url": entry.get("feedburner_origlink"),
        "duration": seconds(entry.get("itunes_duration")),
        "season": number(entry.get("itunes_season")),
        "episode": number(entry.get("itunes_episode")),
        "episode type": entry.get("itunes_episodetype"),
        "episode explicit": entry.get("itunes_explicit"),
    }
    media = [medium for medium in entry.get("media_content", []) if medium.get("url")]
    sizes = [
        {
            "url": one["url"],
            "width": number(one.get("width")),
            "height": number(one.get("height")),
        }
        for one in media
    ]
    return {"fields": fields, "media": sizes}


def read(path):
    headers = {"content-location": sys.argv[1], "content-type": "application/xml"}
    parsed = feedparser.parse(
        io.BytesIO(Path(path).read_bytes()), response_headers=headers
    )
    return {
        "feed": of_feed(parsed.feed),
        "entries": [of_entry(one) for one in parsed.entries],
    }


json.dump([read(path) for path in sys.argv[2:]], sys.stdout)
