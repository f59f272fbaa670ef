"""A generated site: a tree of pages, each of which links to its children and to the first."""

from pathlib import Path

CHILDREN = 20


def path(number: int) -> str:
    return f"/{number:04}.html"


def page(number: int, pages: int, size: int = 2000) -> bytes:
    """One of so many pages, filled to about `size` bytes."""
    first_child = number * CHILDREN + 1
    targets = [0, *range(first_child, min(first_child + CHILDREN, pages))]
    links = "".join(f'<a href="{path(each)}">Page {each}</a>\n' for each in targets)
    head = f"<!doctype html>\n<title>Page {number}</title>\n{links}"
    line = "<p>Some words, so that the page is of a likely size.</p>\n"
    return (head + line * ((size - len(head)) // len(line))).encode()


def write(folder: Path, pages: int, size: int = 2000) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(pages):
        (folder / path(number).lstrip("/")).write_bytes(page(number, pages, size))
