"""Time and memory of a very large crawl, and of reading it: python3 -m bench.big_crawl"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from bench import nginx, tools
from bench.speed.measure import expect

MENU = "".join(
    f"<a href='/pages/{number}'>Section {number}</a>" for number in range(10, 50)
)
CHILDREN = "".join(
    f"<a href='${{page}}{digit}'>Page ${{page}}{digit}</a>" for digit in range(10)
)
TOP = "".join(f"<a href='/pages/{digit}'>Part {digit}</a>" for digit in range(1, 10))
WORDS = "<p>Some words, so that the page is of a likely size.</p>" * 30


def site(port: int, digits: int) -> str:
    """A page for each number of up to so many digits, made by nginx as it is asked."""
    page = f"<!doctype html><title>Page $page</title>{MENU}{WORDS}"
    return f"""server {{
        listen 127.0.0.1:{port};
        default_type text/html;
        location = / {{ return 200 "{TOP}"; }}
        location ~ "^/pages/(?<page>\\d{{1,{digits - 1}}})$" {{ return 200 "{page}{CHILDREN}"; }}
        location ~ "^/pages/(?<page>\\d{{{digits}}})$" {{ return 200 "{page}"; }}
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--digits", type=int, default=6, choices=range(3, 8), help="10^N pages"
    )
    parser.add_argument("--binary", type=Path, help="instead of building a release")
    options = parser.parse_args()
    binary, pages = options.binary or tools.release_binary(), 10**options.digits

    with tempfile.TemporaryDirectory() as name:
        database, (port,) = Path(name, "crawl.db"), nginx.free_ports(1)
        mannerly = [str(binary), "--database", str(database), "--format", "jsonl"]
        crawl = [*mannerly, "crawl", f"http://127.0.0.1:{port}/", "--connections", "16"]
        print(
            "| command | lines | seconds | CPU seconds | peak MB |\n|---|---|---|---|---|"
        )
        with nginx.running(Path(name), site(port, options.digits)):
            _, result = measure(
                "`crawl`", [*crawl, "--max-pages", str(max(pages, 10**6))]
            )
            expect("pages fetched", json.loads(result)["pages"]["ok"], pages)
            subprocess.run(
                [*crawl, "--max-depth", "0"], check=True, stdout=subprocess.DEVNULL
            )
        for title, arguments, expected in [
            ("`crawls pages`", ["pages", "1"], pages),
            ("`crawls diff`, nothing changed", ["diff", "1", "1"], 0),
            ("`crawls diff`, all changed", ["diff", "2", "1"], pages - 1),
            ("`crawls links`, one found", ["links", "1", f"/pages/{pages - 1}"], 1),
        ]:
            expect(
                title, measure(title, [*mannerly, "crawls", *arguments])[0], expected
            )
        print(f"\nThe database holds {database.stat().st_size / 1e6:,.0f} MB.")


if __name__ == "__main__":
    main()
