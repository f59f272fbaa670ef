"""What only Mannerly or only lychee finds dead in real sites: python3 -m bench.real_sites

The sites are Debian's documentation of Python and of libxslt. Neither program asks another host.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urldefrag

from bench import tools
from bench.speed import measure
from bench.speed.measure import Mannerly
from bench.speed.server import Server

SITES = {"python3-doc": "python3", "libxslt1-dev": "libxslt1-dev"}
LYCHEE_FOUND_ERRORS = 2


class Fault(NamedTuple):
    page: str
    # It has a fragment only if that is what is missing.
    target: str


def fault(base: str, page: str, target: str, lacks_fragment: bool) -> Fault:
    if not lacks_fragment:
        target = urldefrag(target).url
    return Fault(unquote(page.removeprefix(base)), unquote(target.removeprefix(base)))


def by_lychee(lychee: str, root: Path) -> set[Fault]:
    """It does not crawl, so it is given every page's file."""
    command = [lychee, "--offline", "--include-fragments", "--index-files=index.html"]
    command += [f"--root-dir={root}", "--no-progress", "--format=json"]
    checked = measure.run([*command, f"{root}/**/*.html"], (0, LYCHEE_FOUND_ERRORS))
    return {
        fault(
            str(root),
            page,
            error["url"].removeprefix("file://"),
            lacks_fragment="fragment" in error["status"]["text"],
        )
        for page, errors in checked.json()["error_map"].items()
        for error in errors
    }


def by_mannerly(binary: Path, root: Path) -> tuple[set[Fault], set[str]]:
    """Also returns the pages that the crawl reached."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "public").symlink_to(root)
        server, mannerly = Server(Path(folder), 1), Mannerly(binary, f"{folder}/db")
        origin = server.origin(0)
        with server.running(""):
            mannerly.run("crawl", f"{origin}/index.html", "--skip=outside")
        faults = {
            fault(origin, each["page"], each["url"], each["code"] == "broken_fragment")
            for each in mannerly.rows("crawls", "findings", "last", "--severity=error")
        }
        pages = mannerly.rows("crawls", "pages", "last")
        return faults, {unquote(page["url"].removeprefix(origin)) for page in pages}


def is_utf8(file: Path) -> bool:
    try:
        file.read_bytes().decode()
    except UnicodeDecodeError:
        return False
    return True


def likely_cause(root: Path, page: str, reached: set[str]) -> str:
    if not page.endswith(".html"):
        return "lychee was given only HTML files"
    if page not in reached:
        return "no link leads to the page"
    if not is_utf8(root / page.lstrip("/")):
        return "lychee skips a page that is not UTF-8"
    return "?"


def print_counts(found: dict[str, set[Fault]]) -> None:
    for program, faults in found.items():
        targets = {each.target for each in faults}
        fragments = sum("#" in target for target in targets)
        files = len(targets) - fragments
        measure.row(program, str(files), str(fragments), str(len(faults)))


def print_only(program: str, faults: set[Fault], root: Path, reached: set[str]) -> None:
    pages = defaultdict(list)
    for page, target in sorted(faults):
        pages[likely_cause(root, page, reached), target].append(page)
    for (cause, target), named_by in sorted(pages.items()):
        measure.row(program, target, str(len(named_by)), named_by[0], cause)


def compare(binary: Path, lychee: str, package: str) -> None:
    root = Path("/usr/share/doc", SITES[package], "html").resolve()
    if not root.exists():
        raise SystemExit(f"{root} is missing; on Debian, install {package}")
    theirs, (ours, reached) = by_lychee(lychee, root), by_mannerly(binary, root)

    measure.table(package, "", "dead pages and assets", "dead fragments", "mentions")
    print_counts({"Mannerly": ours, "lychee": theirs, "both": ours & theirs})
    if ours != theirs:
        columns = ["only by", "target", "pages", "the first", "likely cause"]
        measure.table(f"{package}: differences", *columns)
        print_only("Mannerly", ours - theirs, root, reached)
        print_only("lychee", theirs - ours, root, reached)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="instead of building a release")
    parser.add_argument("--lychee", default="lychee", help="if it is not on PATH")
    options = parser.parse_args()
    lychee = shutil.which(options.lychee)
    if lychee is None:
        raise SystemExit("lychee is missing; install it, or name it with --lychee")
    binary = options.binary or tools.release_binary()
    for package in SITES:
        compare(binary, lychee, package)


if __name__ == "__main__":
    main()
