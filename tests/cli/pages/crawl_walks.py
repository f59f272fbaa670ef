"""Crawls that go wrong, repeat or are deleted, as crawl_walks.rs runs them."""

import re

from playwright.sync_api import expect
from visitor import Given, Visitor, run


def start_crawl(user: Visitor, url: str, connections: str = "") -> None:
    user.go("crawls")
    user.fill("Start URL", url)
    user.page.get_by_text("Limits and scope").click()
    user.fill("Connections", connections)
    user.press("Start crawl")


def own_limits(user: Visitor, given: Given) -> None:
    start_crawl(user, given["site"], connections="6")
    expect(user.page.locator("#head")).to_contain_text("Connections: 6")
    user.press("Schedule")
    expect(user.card("Schedules")).to_contain_text("Connections: 6")

    user.go("sites/127.0.0.1")
    user.fill("Maximum connections", "1")
    user.press("Save")
    expect(user.flash).to_contain_text("overrides it")
    for name in ("Crawl 1", f"The schedule of {given['site']}"):
        notice = f"{name} overrides this site's settings with 6 connections"
        expect(user.main).to_contain_text(notice)
    user.inspect("site-overridden")
    user.go("crawls/1")
    expect(user.main).to_contain_text(
        "overrides its site's settings with 6 connections"
    )
    user.press("Schedule")
    expect(user.flash).to_contain_text("on that schedule already")
    user.go("sites/127.0.0.1")

    user.fill("Maximum rate", "fast")
    user.press("Save")
    expect(user.flash).to_contain_text("like 5/s")
    expect(user.page.get_by_label("Maximum rate")).to_have_value("fast")
    user.fill("Maximum rate", "")
    user.fill("Maximum connections", "6")
    user.press("Save")
    expect(user.flash).to_contain_text("It holds from now on")


def comparison(user: Visitor, given: Given) -> None:
    user.go("crawls/3")
    expect(user.card("Comparison").get_by_role("option")).to_have_count(1)
    user.press("Compare")
    expect(user.card("Changes to pages")).to_contain_text("No page differs")
    user.go("crawls/3/compare?with=2")
    expect(user.main).to_contain_text(f"Crawl 2 is of {given['blog']}")


def cut_short(user: Visitor, given: Given) -> None:
    for crawl, cause in [(1, "is down"), (2, "has opted out")]:
        user.go(f"crawls/{crawl}")
        expect(user.page.locator("#head .badge")).to_have_text(["Failed", "Incomplete"])
        expect(user.page.locator(".notice.bad:visible")).to_contain_text(cause)
        expect(user.page.get_by_role("button", name="Resume")).to_be_visible()
        expect(user.main).not_to_contain_text("mannerly")
    user.inspect("crawl-cut-short")

    user.follow("Sites")
    user.press("Remove 127.0.0.2")
    user.go("crawls/2")
    user.press("Resume")
    expect(user.page.locator("#head .badge")).to_have_text(["Finished"])


def schedules(user: Visitor, given: Given) -> None:
    user.go("crawls/1")
    user.press("Schedule")
    expect(user.flash).to_contain_text("Scheduled")
    expect(user.card("Schedules")).to_be_in_viewport()
    user.page.go_back()
    expect(user.card("Keep watch")).to_contain_text("Scheduled to repeat after 1 day")
    user.press("Schedule")
    expect(user.flash).to_contain_text("on that schedule already")
    expect(user.card("Schedules").locator("tbody tr")).to_have_count(1)

    history = user.card("History")
    expect(history.get_by_text("Finished")).to_have_count(2)
    user.page.reload()
    user.page.request.post(
        user.home + "v1/crawl-schedules",
        headers={"authorization": f"Bearer {given['token']}"},
        data={"url": given["site"], "every": "1h"},
    )
    expect(history).to_contain_text("Crawl 3")
    expect(user.card("Schedules").locator("tbody tr")).to_have_count(2)

    user.go("crawls/1")
    user.page.get_by_text("Delete this crawl").click()
    user.press("Delete for good")
    expect(user.flash).to_have_text("Crawl 1 is deleted.")
    expect(history).not_to_contain_text("Crawl 1")


def links(user: Visitor, given: Given) -> None:
    address = given["site"].removeprefix("http://")
    user.go("crawls/1/inventory")
    for typed in ("missing", " /missing ", f"{address}missing"):
        user.fill("A page's URL or path", typed)
        user.press("Find links to it")
        expect(user.page.get_by_role("heading", level=1)).to_have_text("/missing")
        expect(user.card("Pages that link here").locator("tbody tr")).to_have_count(1)
        user.page.go_back()
    user.fill("A page's URL or path", "/elsewhere")
    user.press("Find links to it")
    expect(user.flash).to_contain_text("has no page")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Inventory")


def advice(user: Visitor, given: Given) -> None:
    user.go("crawls/1")
    expect(user.card("Advice")).to_contain_text("fewer connections (Connections: 2)")
    for path in ("crawls/1", "crawls/1/findings", "crawls/1/inventory"):
        user.go(path)
        expect(user.main).not_to_contain_text(re.compile("--[a-z]|`"))
    expect(user.main).to_contain_text("Ignore robots.txt overrides that")

    user.go("crawls")
    user.fill("Start URL", given["site"])
    user.page.get_by_text("Limits and scope").click()
    user.fill("Exclude", "(a")
    user.press("Start crawl")
    expect(user.flash).to_contain_text("that Exclude can use")
    expect(user.page.get_by_label("Exclude")).to_have_value("(a")


if __name__ == "__main__":
    run(own_limits, comparison, cut_short, schedules, links, advice)
