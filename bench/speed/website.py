"""A site as publishers make it, with all that an audit checks, and one dead link."""

import random
from dataclasses import dataclass
from pathlib import Path

from .content import figure, paragraph, words

MENU_LINKS = 50
CHILDREN = 10
RELATED = 10
PAGES_PER_IMAGE = 10
OUTSIDE_SITES = 30
URLS_PER_OUTSIDE_SITE = 10
DEAD_LINK = "/last-years-prices.html"
OUTSIDE_ROUTE = (
    'location /elsewhere/ { default_type text/html; return 200 "<p>Words"; }'
)

IMAGE = random.Random(1).randbytes(2000)
STYLE = ".column > p { margin: 0 0 1em; color: #222 }\n" * 40
SCRIPT = "for (let i = 0; i < queue.length; i++) { send(queue[i]); }\n" * 30
SHARED_ASSETS = {
    "/theme/site.css": f"body {{ background: url(paper.png) }}\n{STYLE}".encode(),
    "/theme/site.js": SCRIPT.encode(),
    "/theme/paper.png": IMAGE,
    "/theme/icon.png": IMAGE,
}
HEAD = (
    '<meta charset="utf-8"><link rel="shortcut icon" href="/theme/icon.png">'
    '<link rel="stylesheet" href="/theme/site.css"><script src="/theme/site.js"></script>'
    f"<style>{STYLE}</style><script>{SCRIPT}</script>"
)


@dataclass
class Website:
    pages: int
    mean_page_size: float
    # The paths of its pages and assets.
    paths: set[str]
    # The paths that it links to on other sites. No two sites share one.
    outside_paths: set[str]


@dataclass(frozen=True)
class Section:
    markup: str
    image: str
    outside_path: str


def section(draw: random.Random, number: int, outside_origins: list[str]) -> Section:
    image = f"/uploads/{number}.png"
    story = number % (len(outside_origins) * URLS_PER_OUTSIDE_SITE)
    outside_path = f"/elsewhere/{story}?from=text"
    link = outside_origins[story % len(outside_origins)] + outside_path
    tags = "".join(f'<li><span class="tag">{words(draw, 2)}</span></li>' for _ in "123")
    markup = (
        f'<div class="row"><div class="column wide"><h2 id="part-{number}">'
        f"{words(draw, 5)}</h2>\n{paragraph(draw, link)}<p>{words(draw, 60)}</p>"
        f'{figure(draw, image)}<ul class="tags">{tags}</ul></div></div>\n'
    )
    return Section(markup, image, outside_path)


def page_path(number: int) -> str:
    return f"/articles/{number // 1000}/story-{number}.html" if number else "/"


def link_list(name: str, numbers: list[int], fragment: str = "") -> str:
    items = (
        f'<li class="{name}-item"><a class="link" href="{page_path(n)}{fragment}">'
        f"Story {n}</a></li>\n"
        for n in numbers
    )
    return f'<nav class="{name}"><ul>{"".join(items)}</ul></nav>\n'


def page(draw: random.Random, number: int, pages: int, menu: str, text: str) -> bytes:
    first_child = number * CHILDREN + 1
    children = list(range(first_child, min(first_child + CHILDREN, pages)))
    related = draw.choices(range(pages), k=RELATED)
    dead_link = "" if number else f'<a href="{DEAD_LINK}">Prices</a>'
    return (
        f'<!doctype html><html lang="en"><head><title>Story {number}</title>{HEAD}</head>'
        f'<body><a href="#text">Skip the menu</a>{menu}<main id="text">{text}</main>'
        f"{link_list('more', children)}{link_list('related', related, '#text')}"
        f"{dead_link}</body></html>"
    ).encode()


def save(folder: Path, path: str, content: bytes) -> int:
    file = folder / (path.lstrip("/") or "index.html")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file.write_bytes(content)


def write(folder: Path, pages: int, outside_origins: list[str]) -> Website:
    """A tree with a menu, and links across it at random."""
    draw, size = random.Random(1), 0
    images = 1 + (pages - 1) // PAGES_PER_IMAGE
    sections = [section(draw, number, outside_origins) for number in range(images)]
    menu = link_list("menu", list(range(min(MENU_LINKS, pages))))
    used: set[Section] = set()
    for number in range(pages):
        chosen = draw.choices(sections, k=round(draw.lognormvariate(2.5, 0.7)))
        used.update(chosen)
        text = "".join(each.markup for each in chosen)
        size += save(folder, page_path(number), page(draw, number, pages, menu, text))

    assets = SHARED_ASSETS | {each.image: IMAGE for each in used}
    for path, content in assets.items():
        save(folder, path, content)
    paths = {*map(page_path, range(pages)), *assets}
    return Website(pages, size / pages, paths, {each.outside_path for each in used})
