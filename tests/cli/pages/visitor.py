"""A person at a browser, who minds whether each page is accessible and fits a phone."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from axe_playwright_python.sync_playwright import Axe  # type: ignore[import-untyped]
from playwright.sync_api import Locator, Page, Response, expect, sync_playwright

Given = dict[str, str]


class Visitor:
    def __init__(self, page: Page, sign_in: str) -> None:
        self.page = page
        self.home = urljoin(sign_in, "/")
        self.faults: list[str] = []
        page.on(
            "console",
            lambda line: self.fault(line.text) if line.type == "error" else None,
        )
        page.on("pageerror", lambda error: self.fault(error.message))
        page.on("request", lambda sent: self.expect_home(sent.url))
        page.on("response", self.expect_redirect_after_form)
        page.goto(sign_in)

    def fault(self, what: str) -> None:
        self.faults.append(f"{self.page.url}: {what}")

    def expect_home(self, url: str) -> None:
        if not url.startswith(self.home):
            self.fault(f"asked for {url}")

    def expect_redirect_after_form(self, response: Response) -> None:
        if response.request.method == "POST" and response.status != 303:
            self.fault(f"a form was answered with {response.status}")

    @contextmanager
    def failing_requests(self) -> Iterator[None]:
        """The browser logs each request that fails, and here some are meant to."""
        earlier, self.faults = self.faults, []
        yield
        others = [it for it in self.faults if "Failed to load resource" not in it]
        self.faults = earlier + others

    @property
    def main(self) -> Locator:
        return self.page.get_by_role("main")

    @property
    def flash(self) -> Locator:
        return self.page.locator("main > div.notice")

    @property
    def state(self) -> Locator:
        return self.page.locator("#head .badge").first

    def go(self, path: str) -> None:
        self.page.goto(urljoin(self.home, path))

    def follow(self, link: str) -> None:
        self.page.get_by_role("link", name=link, exact=True).first.click()

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).click()

    def fill(self, label: str, text: str) -> None:
        self.page.get_by_label(label, exact=True).fill(text)

    def card(self, heading: str) -> Locator:
        return self.page.locator(
            ".card", has=self.page.get_by_role("heading", name=heading)
        )

    def inspect(self, name: str) -> None:
        """Looks at the page narrow and dark, and then wide and light."""
        self.page.wait_for_load_state()
        for width in (375, 1200):
            self.page.set_viewport_size({"width": width, "height": 760})
            self.page.emulate_media(color_scheme="dark" if width == 375 else "light")
            for found in Axe().run(self.page).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    self.fault(f"{found['id']} at {found['nodes'][0]['html']}")
            if self.page.evaluate("document.documentElement.scrollWidth") > width:
                self.fault(f"wider than {width} pixels")
            if folder := os.environ.get("MANNERLY_SCREENSHOTS"):
                self.page.screenshot(
                    path=Path(folder, f"{name}-{width}.png"), full_page=True
                )


def run(*walks: Callable[[Visitor, Given], None]) -> None:
    """Takes the walk that the command line names. Usage: SCRIPT NAME JSON"""
    expect.set_options(timeout=90_000)
    walk = {walk.__name__: walk for walk in walks}[sys.argv[1]]
    given = json.loads(sys.argv[2])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # A test's own proxy has a certificate that no authority signed.
        page = browser.new_page(ignore_https_errors=True)
        visitor = Visitor(page, given["sign_in"])
        walk(visitor, given)
        assert not visitor.faults, "\n".join(visitor.faults)
