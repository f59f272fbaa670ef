"""Feeds that fail, wait or have several readers, as feed_walks.rs runs them."""

import re

from playwright.sync_api import expect
from visitor import Given, Visitor, run


def importing(user: Visitor, given: Given) -> None:
    lines = [f"{given['site']}{number}" for number in range(60)] + ["not a URL"]
    file = {
        "name": "a.txt",
        "mimeType": "text/plain",
        "buffer": "\n".join(lines).encode(),
    }
    rows = user.page.locator("#rows tr")
    user.go("feeds")
    user.page.get_by_label("OPML file").set_input_files(file)
    user.press("Import")
    expect(user.flash).to_contain_text("Added 60 feeds. Rejected 1 line. Line 61:")
    rows.get_by_role("link").first.click()
    user.page.go_back()
    expect(rows).to_have_count(50)
    expect(user.flash).to_have_count(0)
    user.follow("Next page")
    expect(rows).to_have_count(10)

    for typed, kept in [
        ("ftp://a.example/", True),
        ("ftp://me:word@a.example/", False),
    ]:
        user.fill("Feed URL", typed)
        user.press("Add feed")
        expect(user.flash).to_contain_text("http")
        expect(user.page.get_by_label("Feed URL")).to_have_value(typed if kept else "")

    rows.get_by_role("link").first.click()
    user.press("Unfollow")
    expect(user.card("Distribution")).to_contain_text("Subscribers0")
    user.press("Follow")
    expect(user.card("Distribution")).to_contain_text("Subscribers1")


def blocked(user: Visitor, _: Given) -> None:
    expect(user.card("Failing")).to_contain_text("Blocked")
    expect(user.main).not_to_contain_text("All is well")
    user.go("feeds/1")
    expect(user.state).to_have_text("Blocked")
    expect(user.page.locator(".notice.bad:visible")).to_contain_text("public address")
    expect(user.card("Posts")).to_contain_text("Never read")
    user.inspect("feed-blocked")


def old_failure(user: Visitor, given: Given) -> None:
    for path in ("feeds/1", f"validator?url={given['feed']}"):
        user.go(path)
        expect(user.card("Checks of the last 48 hours")).to_contain_text(
            "3 days ago, and brought no feed. The server answered 500"
        )


def paused(user: Visitor, _: Given) -> None:
    user.go("feeds/1")
    expect(user.main).to_contain_text("Paused until")
    user.press("Refresh")
    expect(user.flash).to_contain_text("The site is paused until")


def boosts(user: Visitor, _: Given) -> None:
    user.go("feeds/1")
    expect(user.page.get_by_role("button", name="Boost for me")).to_have_count(0)
    user.page.get_by_label("Plan for me", exact=True).select_option("pro")
    user.press("Set plan for me")
    user.press("Boost for me")
    expect(user.flash).to_contain_text("Boosted for the reader me.")
    expect(user.flash).to_contain_text("no effect: the feed is quiet")
    user.inspect("feed-boosts")
    user.press("End boost for me")
    expect(user.flash).to_contain_text("Another reader still boosts")
    expect(user.page.get_by_role("button", name="End boost for other")).to_be_visible()


def remedies(user: Visitor, given: Given) -> None:
    user.press("Sign out")
    user.follow("Validator")
    for url, remedy in [
        (given["slow"], "Serve the feed faster"),
        (given["failing"], "Look in its error log"),
        (given["guarded"], "that the public internet can reach"),
        (given["forbidden"], "Allow our user agent"),
    ]:
        user.fill("Feed URL", url)
        user.press("Validate")
        expect(user.card("Problems")).to_contain_text(remedy)
        expect(user.main).not_to_contain_text(re.compile(r"--[a-z]|`|\[limits\]"))
    user.follow("How to allow us")
    expect(user.page.locator("#allow")).to_be_in_viewport()


if __name__ == "__main__":
    run(importing, blocked, old_failure, paused, boosts, remedies)
