"""Time and memory of a very large audit, and of reading it: python3 -m bench.big_crawl"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

from bench import nginx, service, tools
from bench.speed.measure import expect

TOPICS = ["Gardening", "Cooking", "Travel", "Local history", "Books and music", "Money"]
KINDS = ["news", "guides", "for beginners", "reviews", "questions", "in the archive"]
SECTIONS = "".join(
    f"<a href='/pages/{number}'>{topic}: {kind}</a>\n"
    for number, (topic, kind) in enumerate(product(TOPICS, KINDS), start=10)
)
# With the sections, 40 links. In each crawl, one of the last two is dead.
MENU = (
    f"{SECTIONS}<a href='/'>Home</a><a href='/pages/1#text'>About this site</a>"
    "<a href='/prices'>Plans and prices</a><a href='/jobs'>Work with us</a>\n"
)
CHILDREN = "".join(
    f"<a href='${{page}}{digit}'>Read on in article ${{page}}{digit}</a>\n"
    for digit in range(10)
)
TOP = "".join(f"<a href='/pages/{digit}'>Part {digit}</a>" for digit in range(1, 10))
WORDS = "<p>Some words, so that the page is of a likely size.</p>\n" * 30
PAGE = (
    "<!doctype html><html lang='en'><title>Article $page</title>\n"
    "<link rel='stylesheet' href='/site.css'>\n$menu"
    f"<main id='text'><img src='/images/$image.png' alt='Figure $image'>\n{WORDS}</main>"
)
LARGEST_PART = 1000


def site(port: int, digits: int, dead_link: str) -> str:
    """A page for each number of up to so many digits, made by nginx as it is asked.

    Its last three digits choose its image.
    """
    return f"""
    map $page $image {{ "~(?<last>\\d{{1,3}})$" $last; default home; }}
    server {{
        listen 127.0.0.1:{port};
        default_type text/html;
        set $menu "{MENU}";
        location = / {{ set $page index; return 200 "{PAGE}{TOP}"; }}
        location ~ "^/pages/(?<page>\\d{{1,{digits - 1}}})$" {{ return 200 "{PAGE}{CHILDREN}"; }}
        location ~ "^/pages/(?<page>\\d{{{digits}}})$" {{ return 200 "{PAGE}"; }}
        location = /site.css {{ return 200 "body {{ background: url(images/paper.png) }}"; }}
        location /images/ {{ return 200 "The picture $uri"; }}
        location = {dead_link} {{ return 404; }}
        location ~ ^/(prices|jobs)$ {{ return 301 /; }}
        location / {{ return 404; }}
    }}"""


def measure(name: str, command: list[str]) -> tuple[int, bytes]:
    """Prints a row of the table, and returns the number of lines of output and the last."""
    started, lines, last = time.monotonic(), 0, b""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for line in process.stdout or []:
            lines, last = lines + 1, line
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{name} failed")
    seconds, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(
        f"| {name} | {lines:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} |",
        flush=True,
    )
    return lines, last


def crawl_three_times(mannerly: list[str], folder: Path, digits: int) -> int:
    """The whole site twice, then its start page. Returns the bytes that the first stored."""
    pages, (port,) = 10**digits, nginx.free_ports(1)
    crawl = [*mannerly, "crawl", f"http://127.0.0.1:{port}/", "--connections=16"]

    def audit(title: str) -> None:
        _, line = measure(title, [*crawl, f"--max-pages={max(2 * pages, 10**6)}"])
        result = json.loads(line)
        expect("pages fetched", result["pages"]["ok"], pages)
        findings = {"error": pages, "warning": 0, "unknown": 0}
        expect("findings", result["findings"], findings)

    with nginx.running(folder, site(port, digits, dead_link="/prices")):
        audit("`crawl`")
    stored = sum(file.stat().st_size for file in folder.glob("crawl.db*"))
    with nginx.running(folder, site(port, digits, dead_link="/jobs")):
        audit("`crawl` again, with another dead link")
        subprocess.run([*crawl, "--max-depth=0"], check=True, stdout=subprocess.DEVNULL)
    return stored


def read(mannerly: list[str], pages: int) -> None:
    # The dead link and the redirect have rows too.
    rows = pages + 2
    for title, arguments, expected in [
        ("`crawls pages`", "pages 1", rows),
        ("`crawls diff`, nothing changed", "diff 1 1", 0),
        ("`crawls diff`, all changed", "diff 3 1", rows - 1),
        ("`crawls links`, one found", f"links 1 /pages/{pages - 1}", 1),
        ("`crawls findings`", "findings 1", pages),
        ("`crawls diff --findings`, nothing changed", "diff 1 1 --findings", 0),
        ("`crawls diff --findings`, all changed", "diff 1 2 --findings", 2 * pages),
    ]:
        lines, _ = measure(title, [*mannerly, "crawls", *arguments.split()])
        expect(title, lines, expected)


def late_cursor(client: service.Client, route: str, findings: int) -> str:
    """Reads all the findings, and returns where the last part of them began."""
    cursor, count = "", 0
    while True:
        part = json.loads(client.get(f"{route}?limit={LARGEST_PART}&after={cursor}"))
        count += len(part["items"])
        if count >= findings or not part["has_more"]:
            expect("findings over the API", count, findings)
            return cursor
        cursor = part["next"]


def serve(mannerly: list[str], pages: int) -> None:
    route, last_page = "/v1/crawls/2/findings", f"/pages/{pages - 1}"
    with service.running(mannerly) as client:
        of_one_page = json.loads(client.get(f"{route}?page={last_page}"))
        expect("findings of one page", len(of_one_page["items"]), 1)
        client.print_times(
            [
                route,
                f"{route}?after={late_cursor(client, route, pages)}",
                f"{route}?code=broken_link",
                f"{route}?code=missing_alt",
                f"{route}?severity=error",
                f"{route}?severity=warning",
                f"{route}?page={last_page}",
                "/v1/crawls/1/diff/2?findings=true",
                "/crawls/2",
                "/crawls/2/findings",
            ]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--digits", type=int, default=6, choices=range(3, 8), help="10^N pages"
    )
    parser.add_argument("--binary", type=Path, help="instead of building a release")
    options = parser.parse_args()
    binary, pages = options.binary or tools.release_binary(), 10**options.digits

    with tempfile.TemporaryDirectory() as folder:
        mannerly = [str(binary), f"--database={folder}/crawl.db"]
        in_lines = [*mannerly, "--format=jsonl"]
        print("| command | lines | seconds | CPU seconds | peak MB |")
        print("|---|---|---|---|---|")
        stored = crawl_three_times(in_lines, Path(folder), options.digits)
        read(in_lines, pages)
        print(
            f"\nThe first crawl stored {stored / 1e6:,.0f} MB, "
            f"which is {stored / pages:,.0f} bytes for each page.\n"
        )
        serve(mannerly, pages)


if __name__ == "__main__":
    main()
