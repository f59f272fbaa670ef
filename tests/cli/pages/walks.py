"""A new user's walks through the pages, as browser.rs runs them."""

from urllib.parse import quote

from playwright.sync_api import expect
from visitor import Given, Visitor, run

SHOP_FAULTS = [
    "broken_link",
    "broken_asset",
    "broken_outside_link",
    "broken_fragment",
    "broken_sitemap_url",
    "invalid_url",
    "soft_404",
    "redirect_chain",
    "orphan",
    "duplicate_title",
    "missing_title",
    "missing_lang",
    "missing_alt",
    "unverified",
]


def feeds(user: Visitor, given: Given) -> None:
    user.follow("Validator")
    user.fill("Feed URL", given["untidy_feed"])
    user.page.keyboard.press("Enter")
    expect(user.card("Problems")).to_contain_text("Write & as &amp;")
    expect(user.card("Updates")).to_contain_text("Every 4 hours")
    user.inspect("validator")

    user.follow("Feeds")
    user.fill("Feed URL", "not a URL")
    user.press("Add feed")
    expect(user.page.get_by_role("alert")).to_contain_text("is not a URL")
    user.fill("Feed URL", given["untidy_feed"])
    user.press("Add feed")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Salt & Pepper")
    expect(user.card("Distribution")).to_contain_text("Check interval Every hour")
    user.press("Boost for me")
    expect(user.card("Distribution")).to_contain_text("Check interval Every 10 minutes")

    user.follow("Feeds")
    opml = f'<opml><body><outline xmlUrl="{given["untidy_feed"]}?2"/></body></opml>'
    upload = user.page.get_by_label("OPML file")
    upload.set_input_files(
        {"name": "a.opml", "mimeType": "text/xml", "buffer": opml.encode()}
    )
    user.press("Import")
    expect(user.page.get_by_role("status")).to_contain_text("Added 1 feed.")
    user.inspect("feeds")
    user.follow("The Harbour Gazette")
    user.press("Refresh")
    expect(user.card("Outcomes")).to_contain_text("Not modified")
    user.inspect("feed")
    user.follow("Overview")
    expect(user.card("Failing")).to_contain_text("failing.localhost")
    user.inspect("overview")


def crawls(user: Visitor, given: Given) -> None:
    user.go("/crawls/1")
    expect(user.state).to_have_text("Finished")

    user.follow("Crawls")
    user.fill("Start URL", given["shop"])
    user.press("Start crawl")
    expect(user.state).to_have_text("Finished")
    limited = (
        user.card("Failed downloads").get_by_role("row").filter(has_text="Rate limited")
    )
    expect(limited).to_contain_text("may well exist")
    user.inspect("crawl")
    limited.get_by_role("link").first.click()
    user.page.get_by_role("link", name="/stock").first.click()
    expect(user.card("Pages that link here")).to_contain_text("All ")
    user.inspect("links")
    user.follow("Crawl 2")
    user.follow("All failed downloads")
    user.inspect("inventory")

    user.follow("Crawl 2")
    user.follow("Advanced settings")
    user.fill("Maximum connections", "1")
    user.press("Save")
    expect(user.flash).to_contain_text("Saved")
    user.inspect("site")
    user.press("Crawl again")
    expect(user.state).to_have_text("Finished")
    expect(user.card("Failed downloads")).not_to_contain_text("Rate limited")
    user.press("Compare")
    expect(
        user.card("Changes").get_by_role("row", name="/stock").first
    ).to_contain_text("Reached")
    user.inspect("compare")

    user.follow("Crawl 3")
    user.press("Schedule")
    expect(user.card("Schedules")).to_contain_text("1 day")
    user.inspect("crawls")
    user.go("/crawls/3")
    user.press("Crawl again")
    user.press("Cancel")
    expect(user.state).to_have_text("Cancelled")
    user.press("Resume")
    expect(user.state).not_to_have_text("Cancelled")

    user.follow("Sites")
    user.fill("Domain", "quiet.localhost")
    user.press("Opt out")
    expect(user.card("Opt-outs")).to_contain_text("quiet.localhost")
    user.inspect("sites")


def audit(user: Visitor, given: Given) -> None:
    user.go("/crawls/1")
    expect(user.card("What to fix")).to_be_visible()
    user.inspect("audit-first")

    # What the first crawl saw depends on the limiter, so two gentle ones are compared.
    user.follow("Advanced settings")
    user.fill("Maximum connections", "1")
    user.press("Save")
    for previous in (1, 2):
        user.press("Crawl again")
        expect(user.card("Score")).to_contain_text(f"mended since crawl {previous}")
    expect(user.card("What to fix")).to_contain_text("/delivery on 4 pages")
    expect(user.card("Score").get_by_role("img")).to_be_visible()
    user.inspect("audit")
    user.card("What to fix").get_by_role("link", name="/delivery").click()
    expect(user.card("On 4 pages").get_by_text("Delivery and returns")).to_have_count(4)
    user.inspect("findings-target")

    user.follow("Crawl 3")
    user.follow("All findings")
    user.inspect("findings")
    kinds = user.page.get_by_label("Kind").locator("option")
    assert kinds.evaluate_all("all => all.map(kind => kind.value)")[1:] == SHOP_FAULTS
    user.page.get_by_label("Kind").select_option("broken_fragment")
    user.press("Show")
    expect(user.card("By target").get_by_role("heading", level=3)).to_have_count(1)
    expect(user.card("By target")).to_contain_text("How to descale a kettle")
    user.follow("/about")
    expect(user.card("On /about")).to_contain_text("Where our pots are fired")
    user.inspect("findings-page")
    with user.page.expect_download() as download:
        user.follow("Download CSV")
    assert "Our clay" in download.value.path().read_text()
    with user.page.expect_download() as download:
        user.follow("Download report")
    assert download.value.suggested_filename == "crawl-3-report.html"
    assert "How to descale a kettle" in download.value.path().read_text()

    user.follow("Crawl 3")
    user.card("Score").get_by_role("link", name="mended").click()
    changes = user.card("New and mended findings")
    mended = changes.locator("section", has_text="Mended")
    expect(mended).to_contain_text("/images/week-2.svg")
    changes.get_by_text("And 1 more").click()
    expect(changes.get_by_text("Delivery and returns").last).to_be_visible()
    expect(user.card("Changes to pages")).to_contain_text("week 2 → The Teapot Shop")
    user.inspect("audit-compare")

    user.follow("Crawls")
    user.fill("Start URL", given["shop"])
    user.page.get_by_text("Checks to leave out").click()
    user.page.get_by_label("Skip URLs on other sites").check()
    user.fill("Findings to ignore", "missing_text")
    user.press("Start crawl")
    expect(user.page.get_by_role("alert")).to_contain_text("missing_alt")
    user.inspect("crawls-form")
    user.fill("Findings to ignore", "missing_alt\nbroken_fragment=^/care")
    user.press("Start crawl")
    expect(user.state).to_have_text("Finished")
    expect(user.card("Coverage")).to_contain_text("Left out, as asked: other sites.")
    for left_out in ("other sites", "text alternative", "descaling"):
        expect(user.card("What to fix")).not_to_contain_text(left_out)


def waiting(user: Visitor, given: Given) -> None:
    user.follow("Crawls")
    user.fill("Start URL", given["site"])
    user.press("Start crawl")
    expect(user.page.locator(".notice", has_text="Waiting until")).to_contain_text(
        "UTC"
    )
    user.inspect("crawl-waiting")
    user.follow("Overview")
    expect(user.card("Paused")).to_contain_text("127.0.0.1")


def empty(user: Visitor, _: Given) -> None:
    for path, hint in [
        ("", "Follow your first feed"),
        ("feeds", "Add one by its URL"),
        ("crawls", "Enter a site's address"),
        ("sites", "Add a feed or start a crawl"),
        ("sites/example.org", "start a crawl"),
        ("validator", "Paste the address"),
    ]:
        user.go(path)
        expect(user.page.get_by_role("main")).to_contain_text(hint)
        user.inspect("empty-" + path.replace("/", "-"))
    user.press("Sign out")
    user.go("feeds")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Sign in")
    user.inspect("empty-sign-in")
    user.follow("For publishers")
    user.inspect("bot")


def podcast(user: Visitor, given: Given) -> None:
    user.follow("Feeds")
    user.follow("Tide Talk")
    expect(user.card("About")).to_contain_text("Harbour Radio")
    expect(user.card("Subscribers")).to_contain_text("Audio/Sea")
    user.inspect("podcast")
    user.go("feeds/2")
    expect(user.page.get_by_text("Last error")).to_be_visible()
    user.inspect("failing-feed")


def markup(user: Visitor, given: Given) -> None:
    site, text = given["site"], quote(given["markup"])
    for path in [
        "feeds",
        f"feeds?q={text}",
        "feeds/1",
        "feeds/2",
        f"validator?url={site}/feed",
        f"validator?url={text}",
        "crawls/2",
        "crawls/2/findings",
        f"crawls/2/findings?page=/{text}",
        "crawls/2/inventory",
        "crawls/2/links?url=/",
        "crawls/2/compare?with=1",
        f"sites?site={text}",
    ]:
        user.go(path)
        assert "planted" in user.page.content(), path
        expect(user.page.locator(".planted, body script")).to_have_count(0)


if __name__ == "__main__":
    run(feeds, crawls, audit, waiting, empty, podcast, markup)
