"""Pages and feeds as publishers make them: real sizes, and dense with markup."""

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
MENU_LINKS = 50
CHILDREN = 10
RELATED = 10
ENTRIES = 20
DAY = 24 * 3600


def words(draw: random.Random, count: int) -> str:
    return " ".join(draw.choices(WORDS, k=count))


def paragraph(draw: random.Random) -> str:
    """About 500 bytes, with inline markup and a link to another site."""
    link = f"https://example.org/{draw.randrange(10**6)}/story?from=text"
    return (
        f"<p>{words(draw, 30)} <em>{words(draw, 3)}</em> {words(draw, 20)} "
        f'<a href="{link}">{words(draw, 4)}</a> {words(draw, 20)}.</p>\n'
    )


def figure(draw: random.Random) -> str:
    return (
        '<figure class="block-image size-large"><img loading="lazy" width="1024" '
        f'height="683" src="https://example.org/uploads/{draw.randrange(10**6)}.jpg" '
        f'alt="{words(draw, 5)}"><figcaption>{words(draw, 8)}</figcaption></figure>\n'
    )


def section(draw: random.Random) -> str:
    tags = "".join(f'<li><span class="tag">{words(draw, 2)}</span></li>' for _ in "123")
    return (
        f'<div class="row"><div class="column wide"><h2>{words(draw, 5)}</h2>\n'
        f"{paragraph(draw)}<p>{words(draw, 60)}</p>{figure(draw)}"
        f'<ul class="tags">{tags}</ul></div></div>\n'
    )


def page_path(number: int) -> str:
    return f"/articles/{number // 1000}/story-{number}.html" if number else "/"


def link_list(name: str, numbers: list[int]) -> str:
    items = (
        f'<li class="{name}-item"><a class="link" href="{page_path(n)}">Story {n}</a></li>\n'
        for n in numbers
    )
    return f'<nav class="{name}"><ul>{"".join(items)}</ul></nav>\n'


def write_pages(folder: Path, pages: int) -> float:
    """A tree with a menu, and links across it at random. Returns the mean size."""
    draw, size = random.Random(1), 0
    sections = [section(draw) for _ in range(2000)]
    style = ".column > p { margin: 0 0 1em; color: #222 }\n" * 40
    script = "for (let i = 0; i < queue.length; i++) { send(queue[i]); }\n" * 30
    head = f'<meta charset="utf-8"><style>{style}</style><script>{script}</script>'
    menu = link_list("menu", list(range(min(MENU_LINKS, pages))))
    for number in range(pages):
        first = number * CHILDREN + 1
        linked = list(range(first, min(first + CHILDREN, pages)))
        linked += draw.choices(range(pages), k=RELATED)
        text = "".join(draw.choices(sections, k=round(draw.lognormvariate(2.5, 0.7))))
        page = (
            f"<!doctype html><html><head><title>Story {number}</title>{head}</head>"
            f"<body>{menu}<main>{text}</main>{link_list('related', linked)}</body></html>"
        )
        file = folder / (page_path(number).lstrip("/") or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        size += file.write_bytes(page.encode())
    return size / pages


def feed(seed: int, numbers: range, paragraphs: int = 3) -> bytes:
    """A blog's RSS, with a summary and the full text of each post."""
    items, today = [], time.time() // DAY * DAY
    for number in reversed(numbers):
        draw = random.Random(seed * 1000 + number)
        link = f"https://example.org/{seed}/post-{number}"
        date = email.utils.formatdate(today - (ENTRIES + 1 - number) * DAY)
        text = "".join(paragraph(draw) for _ in range(paragraphs)) + figure(draw)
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
