"""Losing the service or the session, and opt-outs, as service_walks.rs and proxy.rs run them."""

import os
import signal

from playwright.sync_api import expect
from visitor import Given, Visitor, run


def contact(user: Visitor, given: Given) -> None:
    service, lost = int(given["service"]), user.page.get_by_role("alert")
    with user.failing_requests():
        expect(user.page.get_by_text("All is well")).to_be_visible()
        os.kill(service, signal.SIGSTOP)
        expect(lost).to_contain_text("Contact with the service is lost")
        expect(user.page.get_by_text("All is well")).to_be_hidden()
        os.kill(service, signal.SIGCONT)
        expect(lost).to_have_count(0)

        user.go("crawls/1")
        expect(user.page.get_by_text("requests a second")).to_be_visible()
        os.kill(service, signal.SIGKILL)
        expect(lost).to_contain_text("Contact with the service is lost")
        expect(user.page.get_by_text("requests a second")).to_be_hidden()
        user.inspect("contact-lost")


def signed_out(user: Visitor, given: Given) -> None:
    user.go("sites/example.org?period=hour")
    user.page.context.clear_cookies()
    user.press("Save")
    expect(user.page.get_by_role("alert")).to_contain_text("nothing was done")
    user.fill("Token", "wrong")
    user.press("Sign in")
    expect(user.page.get_by_role("alert")).to_contain_text("wrong or revoked")
    user.fill("Token", given["token"])
    user.press("Sign in")
    expect(user.page).to_have_url(user.home + "sites/example.org?period=hour")

    with user.failing_requests():
        user.follow("Crawls")
        user.page.context.clear_cookies()
        user.follow("Sign in again")
        user.fill("Token", given["token"])
        user.press("Sign in")
        expect(user.page).to_have_url(user.home + "crawls")

        user.go("feeds/abc")
        expect(user.main).to_contain_text('"abc" is not an id')


def opt_out(user: Visitor, domain: str) -> None:
    user.fill("Domain", domain)
    user.press("Opt out")


def opt_outs(user: Visitor, _: Given) -> None:
    user.follow("Sites")
    opt_out(user, ".COM")
    expect(user.main).to_contain_text("Opt out every site under com?")
    user.inspect("opt-out-question")
    user.follow("No, go back")
    expect(user.card("Opt-outs").locator("tbody tr")).to_have_count(0)
    opt_out(user, "com")
    user.press("Yes, opt them all out")
    expect(user.card("Opt-outs").locator("tbody tr")).to_have_count(1)

    site = user.page.get_by_label("Known sites").locator("tbody tr")
    opt_out(user, "www.shop.localhost")
    expect(site).to_contain_text(
        "Open Opted out: www.shop.localhost", use_inner_text=True
    )
    opt_out(user, "blog.shop.localhost")
    expect(site.locator(".badge")).to_have_text("Opted out")
    user.follow("shop.localhost")
    expect(user.main).to_contain_text("Opted out.")


def behind_tls(user: Visitor, _: Given) -> None:
    (cookie,) = user.page.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"], cookie
    user.follow("Sites")
    opt_out(user, "two words")
    expect(user.flash).to_contain_text("is not a domain")
    opt_out(user, "example.org")
    expect(user.card("Opt-outs")).to_contain_text("example.org")
    user.press("Sign out")
    assert not user.page.context.cookies()


if __name__ == "__main__":
    run(contact, signed_out, opt_outs, behind_tls)
