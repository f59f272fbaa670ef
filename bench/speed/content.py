"""Text and feeds as publishers make them: real sizes, and dense with markup."""

import email.utils
import html
import json
import os
import random
import time
from pathlib import Path

from bench import tools

VOCABULARY = """the of and to in is that for it as with was on be by at this have from one
had not but what all were when we there can an your which their said if will each about
how up out them then many some so these would other into has more her two like council
harbour measure evening library weather café naïve “quoted” it’s — R&amp;D"""
WORDS = VOCABULARY.split()
ENTRIES = 20
DAY = 24 * 3600


def words(draw: random.Random, count: int) -> str:
    return " ".join(draw.choices(WORDS, k=count))


def paragraph(draw: random.Random, link: str) -> str:
    """About 500 bytes, with inline markup and a link to another site."""
    return (
        f"<p>{words(draw, 30)} <em>{words(draw, 3)}</em> {words(draw, 20)} "
        f'<a href="{link}">{words(draw, 4)}</a> {words(draw, 20)}.</p>\n'
    )


def figure(draw: random.Random, image: str) -> str:
    return (
        '<figure class="block-image size-large"><img loading="lazy" width="1024" '
        f'height="683" src="{image}" '
        f'alt="{words(draw, 5)}"><figcaption>{words(draw, 8)}</figcaption></figure>\n'
    )


def post(draw: random.Random, paragraphs: int) -> str:
    """Only for feeds: a crawl would ask the real host that it names."""
    text = ""
    for _ in range(paragraphs):
        link = f"https://example.org/{draw.randrange(10**6)}/story?from=text"
        text += paragraph(draw, link)
    image = f"https://example.org/uploads/{draw.randrange(10**6)}.jpg"
    return text + figure(draw, image)


def feed(seed: int, numbers: range, paragraphs: int = 3) -> bytes:
    """A blog's RSS, with a summary and the full text of each post."""
    items, today = [], time.time() // DAY * DAY
    for number in reversed(numbers):
        draw = random.Random(seed * 1000 + number)
        link = f"https://example.org/{seed}/post-{number}"
        date = email.utils.formatdate(today - (ENTRIES + 1 - number) * DAY)
        text = post(draw, paragraphs)
        items.append(
            f"<item><title>{words(draw, 7)}</title><link>{link}</link>"
            f"<guid>{link}</guid><pubDate>{date}</pubDate><category>News</category>"
            f"<description>{html.escape(words(draw, 40))}</description>"
            f"<content:encoded><![CDATA[{text}]]></content:encoded></item>\n"
        )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>'
        f"<title>Blog {seed}</title><link>https://example.org/{seed}/</link>"
        f"{''.join(items)}</channel></rss>"
    ).encode()


def corpus_feeds() -> list[Path]:
    """The corpus's files from real sites, less JSON Feed, which feedparser cannot read."""
    corpus = os.environ.get("MANNERLY_CORPUS", tools.ROOT / "../shared/corpus")
    folder = Path(corpus, "feeds").resolve()
    if not folder.exists():
        print("There is no corpus, so all feeds are generated. Set MANNERLY_CORPUS.")
        return []
    lines = map(json.loads, (folder / "expected.jsonl").read_text().splitlines())
    names = (line["file"] for line in lines if line.get("entries"))
    files = [folder / n for n in names if n.startswith("real/") and "json" not in n]
    # A feed that announces a new URL would lead the poll away from loopback.
    return [file for file in files if b"new-feed-url" not in file.read_bytes()]


def write_feeds(folder: Path, count: int) -> list[Path]:
    """Every second one is a link to a file of the corpus."""
    folder.mkdir(exist_ok=True)
    real, files = corpus_feeds(), [folder / f"{n}.xml" for n in range(count)]
    for number, file in enumerate(files):
        if real and number % 2:
            file.symlink_to(real[number // 2 % len(real)])
        else:
            file.write_bytes(feed(number, range(ENTRIES)))
    return files
