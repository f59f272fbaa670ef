"""Runs Mannerly, and reads what it says of its own work."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import process

SECOND_ADDRESS = "127.0.0.2"
ROUTES = f'[[routes]]\nname = "second"\nbind = "{SECOND_ADDRESS}"\n'
SECONDS_IN = {"s": 1, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Account:
    # None if it had to be stopped.
    exit_status: int | None = None
    state: str = "no output"
    # How many pages have each status.
    pages: dict[str, int] = field(default_factory=dict)
    refusals: int = 0
    # The advice and the error: a message for each code.
    notes: dict[str, str] = field(default_factory=dict)
    # The paths of the pages that it calls failed or not found.
    blamed: frozenset[str] = frozenset()
    feeds_read: int = 0
    feeds_failing: int = 0

    @property
    def words(self) -> str:
        return " ".join(self.notes.values())

    def advised(self, flag: str) -> str | None:
        found = re.search(rf"{flag} (\d+(?:\.\d+)?(?:/[a-z]+)?)", self.words)
        return found[1] if found else None

    @property
    def advised_rate(self) -> float | None:
        """In requests a second."""
        rate = self.advised("--max-rate")
        if rate is None:
            return None
        count, _, unit = rate.partition("/")
        return float(count) / SECONDS_IN[unit or "s"]


@dataclass(frozen=True)
class Mannerly:
    binary: Path
    # Its database, and each command's output, stay here.
    folder: Path

    def run(self, name: str, arguments: list[str], seconds: float = 30) -> int | None:
        command = [str(self.binary), "--database", "mannerly.db", "--format", "json"]
        output = self.folder / f"{name}.json"
        return process.run([*command, *arguments], output, seconds, loading=0.2)

    def output(self, name: str) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_text())
        except json.JSONDecodeError:
            return None

    def crawl(self, origin: str, start: str, seconds: float) -> Account:
        exit_status = self.run("crawl", ["crawl", origin + start], seconds)
        crawl = self.output("crawl")
        if crawl is None:
            return Account(exit_status)
        self.run("pages", ["crawls", "pages", str(crawl["id"])])
        blamed = frozenset(
            page["url"].removeprefix(origin)
            for page in self.output("pages")
            if page["status"] in ("failed", "not_found")
        )
        notes = crawl["advice"] + ([crawl["error"]] if crawl["error"] else [])
        messages: dict[str, str] = {}
        for note in notes:
            messages[note["code"]] = messages.get(note["code"], "") + note["message"]
        return Account(
            exit_status,
            crawl["state"],
            crawl["pages"],
            crawl["refusals"],
            messages,
            blamed,
        )

    def poll(self, urls: list[str], seconds: float) -> Account:
        (self.folder / "routes.toml").write_text(ROUTES)
        settings = ["--config", "routes.toml", "--allow-network", "127.0.0.0/8"]
        self.run("add", [*settings, "feeds", "add", *urls])
        exit_status = self.run("poll", [*settings, "poll"], seconds)
        self.run("feeds", ["feeds", "list"])
        self.run("entries", ["entries"])
        feeds, entries = self.output("feeds") or [], self.output("entries") or []
        return Account(
            exit_status,
            feeds_read=len({entry["feed_id"] for entry in entries}),
            feeds_failing=sum(feed["failures"] > 0 for feed in feeds),
        )
