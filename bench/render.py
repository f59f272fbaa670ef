"""The speed and the memory of `crawl --render`: python3 -m bench.render

Every page is the same empty shell. A shared script fetches the page's data and draws its links.
The memory is that of Mannerly and all of its browser's processes.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import tools
from bench.speed import measure
from bench.speed.measure import Mannerly, expect
from bench.speed.server import Server

SHELL = """\
<!doctype html><html lang="en"><title>Loading</title>
<link rel="stylesheet" href="/site.css"><main></main><script src="/app.js"></script>
"""
SCRIPT = """\
fetch(`/data${location.pathname}.json`).then((answer) => answer.json()).then((page) => {
  const links = page.links.map((link) => `<li><a href="${link}">Go to ${link}</a>`);
  document.title = page.title;
  document.querySelector("main").innerHTML =
    `<h1>${page.title}</h1><p>${page.text}</p><ul>${links.join("")}</ul>`;
});
"""
LINKS = 10
# Reading a process's memory takes CPU from the crawl.
SAMPLE_SECONDS = 1.0


@dataclass
class Memory:
    """In MB. PSS counts a page that processes share once, and summed RSS for each of them."""

    pss: float = 0
    rss: float = 0
    processes: int = 0


def write_site(public: Path, pages: int) -> None:
    (public / "data" / "page").mkdir(parents=True)
    (public / "shell.html").write_text(SHELL)
    (public / "app.js").write_text(SCRIPT)
    (public / "site.css").write_text("main { max-width: 40em; margin: auto }")
    for number in range(pages):
        linked = ((number * LINKS + step) % pages for step in range(1, LINKS + 1))
        page = {
            "title": f"Page {number}",
            "text": f"These are the words of page {number}. " * 50,
            "links": [f"/page/{each}" for each in linked],
        }
        (public / "data" / "page" / f"{number}.json").write_text(json.dumps(page))


def read_proc(pid: int, name: str) -> str:
    """Empty if the process has ended."""
    try:
        return Path("/proc", str(pid), name).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def process_tree(root: int) -> list[int]:
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        pid = int(folder.name)
        if stat := read_proc(pid, "stat"):
            _state, parent, *_ = stat.rpartition(")")[2].split()
            children[int(parent)].append(pid)
    tree = [root]
    for pid in tree:
        tree.extend(children[pid])
    return tree


def memory_of_tree(root: int) -> Memory:
    memory = Memory()
    for pid in process_tree(root):
        memory.processes += 1
        for line in read_proc(pid, "smaps_rollup").splitlines():
            name, kibibytes, *_ = line.split()
            if name == "Pss:":
                memory.pss += int(kibibytes) * 1024 / 1e6
            elif name == "Rss:":
                memory.rss += int(kibibytes) * 1024 / 1e6
    return memory


def render(mannerly: Mannerly, url: str) -> tuple[float, list[Memory]]:
    """Returns the seconds, and the memory over time."""
    command = mannerly.command("crawl", url, "--render")
    samples, started = [], time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as crawl:
        while crawl.returncode is None:
            try:
                crawl.wait(SAMPLE_SECONDS)
            except subprocess.TimeoutExpired:
                samples.append(memory_of_tree(crawl.pid))
    expect("exit status", crawl.returncode, 0)
    return time.monotonic() - started, samples


def print_row(
    when: str, samples: list[Memory], pick: Callable[[list[float]], float]
) -> None:
    measure.row(
        when,
        f"{pick([each.pss for each in samples]):,.0f}",
        f"{pick([each.rss for each in samples]):,.0f}",
        f"{pick([each.processes for each in samples]):.0f}",
    )


def print_memory(samples: list[Memory]) -> None:
    if len(samples) < 5:
        raise SystemExit("the crawl was too short to show its memory; raise --pages")
    fifth = len(samples) // 5
    measure.table("Memory", "when", "PSS, MB", "summed RSS, MB", "processes")
    # The browser is still starting in the first samples, and ending in the last.
    early, late = samples[fifth // 2 :][:fifth], samples[:-1][-fifth:]
    print_row("early", early, statistics.median)
    print_row("late", late, statistics.median)
    print_row("peak", samples, max)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="instead of building a release")
    parser.add_argument("--pages", type=int, default=1000)
    options = parser.parse_args()
    tools.installed("chromium", "chromium")
    binary, pages = options.binary or tools.release_binary(), options.pages

    with tempfile.TemporaryDirectory() as folder:
        write_site(Path(folder, "public"), pages)
        server, mannerly = Server(Path(folder), 1), Mannerly(binary, f"{folder}/db")
        with server.running("location /page/ { try_files /shell.html =404; }"):
            seconds, samples = render(mannerly, f"{server.origin(0)}/page/0")
        titles = {page["title"] for page in mannerly.rows("crawls", "pages", "last")}
        undrawn = {f"Page {number}" for number in range(pages)} - titles
        expect("pages that were not drawn", undrawn, set())
        expect("findings", list(mannerly.rows("crawls", "findings", "last")), [])

    measure.table("Speed", "pages", "s", "pages a second")
    measure.row(f"{pages:,}", f"{seconds:.1f}", f"{pages / seconds:.1f}")
    print_memory(samples)


if __name__ == "__main__":
    main()
