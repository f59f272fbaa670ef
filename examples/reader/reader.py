"""A reader's back end on Mannerly: it subscribes, and keeps a timeline in SQLite."""

import argparse
import io
import os
import sqlite3
import sys
import unicodedata
from datetime import UTC
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import httpx
from mannerly_client import AuthenticatedClient, models
from mannerly_client.api.feeds import discover_feeds
from mannerly_client.api.posts import list_entry_changes
from mannerly_client.api.readers import subscribe
from mannerly_client.types import File

Answer = TypeVar("Answer")

SCHEMA = """
    CREATE TABLE IF NOT EXISTS posts (id INTEGER PRIMARY KEY, time, title, url);
    CREATE TABLE IF NOT EXISTS cursors (reader PRIMARY KEY, next);
"""


def printable(text: str) -> str:
    """A publisher's text could otherwise move the cursor, or turn the line around."""
    turns_around = ("LRE", "RLE", "LRO", "RLO", "LRI", "RLI", "FSI")
    return "".join(
        " "
        if unicodedata.category(letter) in ("Cc", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in turns_around
        else letter
        for letter in text
    )


def checked(answer: Answer | models.Problem | None) -> Answer:
    if isinstance(answer, models.Problem):
        sys.exit(printable(f"error: {answer.detail}"))
    if answer is None:
        sys.exit("error: the answer is not one of Mannerly's; check --url")
    return answer


def follow(client: AuthenticatedClient, reader: str, source: str) -> None:
    body: File | models.NewSubscription
    if os.path.isfile(source):
        body = File(payload=io.BytesIO(Path(source).read_bytes()))
    else:
        request = models.DiscoveryRequest(url=source)
        found = checked(discover_feeds.sync(client=client, body=request))
        if found.error:
            sys.exit(printable(f"error: {found.error.message}"))
        if found.feeds[0].uses_login:
            sys.exit("error: this example follows no feed that needs a login")
        body = models.NewSubscription(url=found.feeds[0].url)
    added = checked(subscribe.sync(reader, client=client, body=body))
    if isinstance(added, models.Feed):
        print(printable(f"Following {added.url}"))
        return
    print(f"Following {added.added} more")
    for line in added.rejected:
        print(printable(f"Line {line.line} was rejected: {line.reason.message}"))


def apply(db: sqlite3.Connection, change: models.EntryChange) -> None:
    entry = change.entry
    if change.change == models.EntryChangeKind.WITHDRAWN or entry.withdrawn:
        db.execute("DELETE FROM posts WHERE id = ?", [entry.id])
        return
    time = (entry.published or entry.first_seen).astimezone(UTC)
    row = [entry.id, f"{time:%F %R}", entry.title or "(no title)", entry.url or ""]
    db.execute("REPLACE INTO posts VALUES (?, ?, ?, ?)", row)


def catch_up(client: AuthenticatedClient, reader: str, db: sqlite3.Connection) -> None:
    while True:
        stored = db.execute("SELECT next FROM cursors WHERE reader = ?", [reader])
        (after,) = stored.fetchone() or [""]
        answer = list_entry_changes.sync(reader, client=client, after=after)
        if isinstance(answer, models.Problem) and answer.status == 410 and after:
            print(f"Starting again, since {answer.detail}", file=sys.stderr)
            db.executescript("BEGIN; DELETE FROM posts; DELETE FROM cursors; COMMIT")
            continue
        page = checked(answer)
        # One transaction, so that a crash neither loses a change nor repeats it.
        with db:
            for change in page.items:
                apply(db, change)
            db.execute("REPLACE INTO cursors VALUES (?, ?)", [reader, page.next_])
        if not page.has_more:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", metavar="URL|OPML", help="what to follow")
    parser.add_argument("--url", default="http://127.0.0.1:8480", help="of Mannerly")
    parser.add_argument("--reader", default="me", help="whose timeline it is")
    args = parser.parse_args()
    token = os.environ.get("MANNERLY_TOKEN") or sys.exit("error: set MANNERLY_TOKEN")

    # A discovery may take longer than the 5 seconds that httpx waits by default.
    client = AuthenticatedClient(args.url, token, timeout=httpx.Timeout(60))
    for source in args.sources:
        follow(client, args.reader, source)
    db = sqlite3.connect(f"{quote(args.reader, safe='')}.timeline.db")
    db.executescript(SCHEMA)
    catch_up(client, args.reader, db)
    newest = "SELECT time, title, url FROM posts ORDER BY time DESC, id DESC LIMIT 20"
    for post in db.execute(newest):
        print(printable("  ".join(post)))


if __name__ == "__main__":
    try:
        main()
    except httpx.TransportError as error:
        sys.exit(f"error: Mannerly does not answer ({error}); check --url")
