"""A person at a browser, who minds whether each page is accessible and fits a phone."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from axe_playwright_python.sync_playwright import Axe  # type: ignore[import-untyped]
from playwright.sync_api import Locator, Page, sync_playwright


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
        page.goto(sign_in)

    def fault(self, what: str) -> None:
        self.faults.append(f"{self.page.url}: {what}")

    def expect_home(self, url: str) -> None:
        if not url.startswith(self.home):
            self.fault(f"asked for {url}")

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


@contextmanager
def signed_in(link: str) -> Iterator[Visitor]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        visitor = Visitor(browser.new_page(), link)
        yield visitor
        assert not visitor.faults, "\n".join(visitor.faults)
