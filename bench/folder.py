"""The CPU that a folder's audit takes, beside hyperlink's: python3 -m bench.folder

The folder is Debian's documentation of Python. Neither program asks another host.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench import tools
from bench.speed import measure
from bench.speed.measure import Mannerly, Run, expect, spread

FOLDER = Path("/usr/share/doc/python3/html")
# It ends with 1 if it found dead links, and with 2 if it found only dead fragments.
HYPERLINK_STATUSES = (0, 1, 2)


def by_mannerly(binary: Path, folder: Path, pages: int) -> Run:
    """Creating the database is part of the work, as it is on a fresh CI machine."""
    with tempfile.TemporaryDirectory() as empty:
        mannerly = Mannerly(binary, f"{empty}/mannerly.db")
        audited = mannerly.run("crawl", folder, "--skip=outside")
    if audited.json()["pages"]["ok"] < pages:
        raise SystemExit(f"Mannerly did not read all {pages} pages: {audited.output}")
    return audited


def by_hyperlink(hyperlink: str, folder: Path, pages: int) -> Run:
    checked = measure.run([hyperlink, "--check-anchors", folder], HYPERLINK_STATUSES)
    expect("hyperlink read all pages", f"({pages} documents)" in checked.output, True)
    return checked


def print_row(program: str, runs: list[Run]) -> None:
    measure.row(
        program,
        spread((each.cpu for each in runs), 3),
        spread((each.seconds for each in runs), 3),
        spread((each.megabytes for each in runs), 0),
    )


def compare(binary: Path, hyperlink: str, folder: Path, runs: int) -> None:
    sizes = [file.stat().st_size for file in folder.rglob("*.html")]
    pairs = [
        (
            by_mannerly(binary, folder, len(sizes)),
            by_hyperlink(hyperlink, folder, len(sizes)),
        )
        for _ in range(runs + 1)
    ]
    # The first pair brought the files and the programs into memory.
    del pairs[0]

    peer = subprocess.check_output([hyperlink, "--version"], text=True).strip()
    title = f"{len(sizes)} pages, {sum(sizes) / 1e6:.0f} MB, {runs} runs"
    measure.table(title, "program", "CPU s", "s", "peak MB")
    print_row("Mannerly", [ours for ours, _ in pairs])
    print_row(peer, [theirs for _, theirs in pairs])
    ratio = spread(ours.cpu / theirs.cpu for ours, theirs in pairs)
    print(f"\nMannerly takes {ratio} times the CPU of {peer}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="instead of building a release")
    add("--hyperlink", default="hyperlink", help="if it is not on PATH")
    add("--runs", type=int, default=11, choices=range(1, 101), metavar="N")
    options = parser.parse_args()
    hyperlink = shutil.which(options.hyperlink)
    if hyperlink is None:
        raise SystemExit(
            "hyperlink is missing; run `cargo install --locked hyperlink@0.3.2`, "
            "or name it with --hyperlink"
        )
    if not FOLDER.exists():
        raise SystemExit(f"{FOLDER} is missing; on Debian, install python3-doc")
    binary = options.binary or tools.release_binary()
    compare(binary, hyperlink, FOLDER.resolve(), options.runs)


if __name__ == "__main__":
    main()
