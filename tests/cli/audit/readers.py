"""Reads a report with others' software. Usage: readers.py READER FILE; prints JSON."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from axe_playwright_python.sync_playwright import Axe  # type: ignore[import-untyped]
from junitparser import JUnitXml
from playwright.sync_api import sync_playwright

GITHUB_EXTENSIONS = ["autolink", "footnotes", "strikethrough", "table", "tasklist"]


def browser(file: Path) -> object:
    faults: list[str] = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page()
        page.on("console", lambda line: faults.append(line.text))
        requests: list[str] = []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(file.as_uri())
        faults += [f"asked for {url}" for url in requests[1:]]

        unwanted = ".planted, script, img, details, a:not([href^=http], [href^='#'])"
        faults += page.locator(unwanted).evaluate_all(
            "all => all.map(it => it.outerHTML)"
        )
        for width in (320, 1200):
            page.set_viewport_size({"width": width, "height": 760})
            page.emulate_media(color_scheme="dark" if width == 320 else "light")
            for found in Axe().run(page).response["violations"]:
                faults.append(f"{found['id']} at {found['nodes'][0]['html']}")
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append(f"wider than {width} pixels")
        page.emulate_media(media="print")
        return {"faults": faults, "text": page.inner_text("body")}


def markdown(file: Path) -> object:
    extensions = [word for name in GITHUB_EXTENSIONS for word in ("--extension", name)]
    parsed = subprocess.check_output(["cmark-gfm", "--to", "xml", *extensions, file])
    root = ElementTree.fromstring(parsed)
    return {
        "elements": sorted({node.tag.split("}")[1] for node in root.iter()}),
        "prose": " ".join(node.text or "" for node in root.findall(".//{*}text")),
        "code": [node.text for node in root.findall(".//{*}code")],
    }


def junit(file: Path) -> object:
    outcomes: Counter[str] = Counter()
    for suite in JUnitXml.fromfile(str(file)):
        for case in suite:
            results = [type(result).__name__.lower() for result in case.result]
            outcomes.update(results or ["passed"])
    return outcomes


if __name__ == "__main__":
    reader = {it.__name__: it for it in (browser, markdown, junit)}[sys.argv[1]]
    print(json.dumps(reader(Path(sys.argv[2]))))
