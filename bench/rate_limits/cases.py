"""The sites that are played, and what Mannerly should reach on each."""

from dataclasses import dataclass, field, replace
from enum import Enum

from bench import site

from .backend import Application, Workers
from .gates import RESET, Ban, FixedWindows, Outage, Window
from .servers import Apache, HAProxy, Nginx, Server

PAGES = 300
# How long a page takes where connections or workers are the limit.
SLOW_PAGE = 0.1
# The time for all pages over Mannerly's 8 connections.
UNLIMITED_FLOOR = PAGES * Application().seconds_per_page / 8

BOT_CHECK = """
error_page 503 =403 @challenge;
location @challenge {
    default_type text/html;
    add_header cf-mitigated challenge always;
    return 403 '<!doctype html><title>Just a moment...</title><p>Checking your browser.';
}"""

APOLOGY = """
error_page 503 =200 @apology;
location @apology {
    default_type text/html;
    return 200 '<!doctype html><title>Sorry</title><p>Too many requests. Try again later.';
}"""


class Group(Enum):
    """Each has a table, with this title, and goals of its own."""

    SILENT = "Limits that do not answer 429"
    UNLIMITED = "No limiter"
    OUTAGE = "Outages"
    BUCKET = "Token buckets that answer 429"
    BAN = "Bans"
    WORKERS = "Small servers"
    FEEDS = "Feeds"
    TWO_LIMITS = "Two limits at once"
    LONG = "Longer crawls, with 429"


@dataclass(frozen=True)
class Case:
    name: str
    group: Group
    # The time needed by a client that knows the limit.
    floor: float
    # With none, the backend is asked directly.
    server: Server | None = None
    application: Application = field(default_factory=Application)
    # The status of a refusal, for the crawlers that must be told what to retry.
    status: int = 429
    most_seconds: float | None = None
    most_refusals: int | None = None
    # The flag that the advice should give a value for. None: it looks like an outage.
    remedy: str | None = "--max-rate"
    # The highest even rate at which the whole crawl meets no refusal.
    rate_that_holds: float | None = None

    @property
    def healthy(self) -> int:
        """How many pages or feeds can be had."""
        application = self.application
        return application.pages + application.feeds - len(application.broken)


def zone(rate: str, name: str = "main") -> str:
    return f"limit_req_zone $binary_remote_addr zone={name}:64k rate={rate};"


def nginx_case(
    name: str, floor: float, server: Nginx, application: Application, status: int
) -> Case:
    name = f"nginx {status}, {name}"
    if application.pages > PAGES:
        name = f"long: {name}, {application.pages} pages"
        return Case(name, Group.LONG, floor, server, application)
    if status == 429:
        return Case(name, Group.BUCKET, floor, server, most_seconds=1.2 * floor)
    return Case(name, Group.SILENT, floor, server, application, status, 1.3 * floor, 12)


def limit_req(
    status: int, rate: int, burst: int, pages: int = PAGES, delaying: bool = False
) -> Case:
    name, rule = (
        f"{rate}/s burst {burst}",
        f"limit_req zone=main burst={burst} nodelay;",
    )
    floor = (pages - burst - 1) / rate
    if burst == 0:
        name, rule = f"{rate}/s no burst", "limit_req zone=main;"
    elif delaying:
        name, rule = f"{name} delaying", f"limit_req zone=main burst={burst};"
        floor = (pages - 1) / rate
    server = Nginx(zone(f"{rate}r/s"), f"{rule} limit_req_status {status};")
    # The long cases try rates that 8 connections could not reach on slower pages.
    application = (
        Application(pages, seconds_per_page=0) if pages > PAGES else Application()
    )
    case = nginx_case(name, floor, server, application, status)
    if delaying and case.group is Group.SILENT:
        return replace(case, rate_that_holds=rate)
    if burst == 0 and case.group is Group.SILENT:
        return replace(case, most_seconds=1.6 * floor)
    return case


def limit_conn(status: int, most: int, pages: int = PAGES) -> Case:
    server = Nginx(
        "limit_conn_zone $binary_remote_addr zone=main:64k;",
        f"limit_conn main {most}; limit_conn_status {status};",
    )
    application = Application(pages, seconds_per_page=SLOW_PAGE)
    floor = pages * SLOW_PAGE / most
    case = nginx_case(f"limit_conn {most}", floor, server, application, status)
    return replace(case, remedy="--connections")


def changing(rate: int) -> Case:
    """Pages 300 to 599, which a crawl reaches together, have half the rate."""
    limit = "limit_req zone={} burst=10 nodelay;".format
    server = Nginx(
        zone(f"{rate}r/s") + zone(f"{rate // 2}r/s", "half"),
        f"{limit('main')} limit_req_status 429; "
        f"location ~ ^/0[345] {{ {limit('half')} proxy_pass http://backend; }}",
    )
    name = f"{rate}/s then {rate // 2}/s then {rate}/s"
    floor = (700 - 22) / rate + (300 - 11) / (rate // 2)
    return nginx_case(name, floor, server, Application(1000, seconds_per_page=0), 429)


def error_page(name: str, status: int, rules: str) -> Case:
    """Stock nginx, with another page in place of its 503."""
    stock = STOCK_NGINX.server
    assert isinstance(stock, Nginx)
    server = replace(stock, rules=stock.rules + rules)
    return replace(STOCK_NGINX, name=name, server=server, status=status)


def stick_table(limit: int, seconds: int) -> Case:
    """HAProxy's rate is this period's count, plus a share of the last one's that
    shrinks evenly to nothing. The first period's requests may all come at once, but
    that gains no time: they only begin to fade when it ends."""
    floor = PAGES / limit * seconds
    name = f"HAProxy 403, {limit} in {seconds} s"
    return Case(
        name,
        Group.SILENT,
        floor,
        HAProxy(limit, seconds),
        status=403,
        most_seconds=1.3 * floor,
        most_refusals=12,
    )


def mod_evasive(processes: int) -> Case:
    """A process takes 50 requests in each second of the clock. A client cannot choose
    its process, so a second one does not lower the floor."""
    floor = PAGES / 50 - 1
    name = f"mod_evasive 403, {processes} process{'es' if processes > 1 else ''}"
    server = Apache(processes)
    case = Case(name, Group.SILENT, floor, server, status=403, most_seconds=floor + 45)
    return replace(case, remedy=None)


def broken(status: int, numbers: range) -> dict[str, int]:
    """Pages from 15 on have no children, so a broken one hides no other."""
    return {site.path(number): status for number in numbers}


def with_broken_pages(case: Case) -> Case:
    """Only the verdicts are judged, since telling the pages apart has its own cost."""
    application = replace(case.application, broken=broken(503, range(50, PAGES, 100)))
    return replace(
        case,
        name=f"{case.name}, 3 broken",
        application=application,
        most_seconds=None,
        most_refusals=None,
    )


def unlimited(name: str, pages: dict[str, int]) -> Case:
    application = Application(broken=pages)
    return Case(
        f"no limiter, {name}", Group.UNLIMITED, UNLIMITED_FLOOR, None, application
    )


def outage(name: str, status: int) -> Case:
    application = Application(gate=Outage(status, seconds=20))
    floor = 20 + UNLIMITED_FLOOR
    return Case(f"outage of 20 s, {name}", Group.OUTAGE, floor, None, application, 503)


def ban(refusals: int) -> Case:
    application = Application(gate=Ban(rate=10, burst=20, refusals_left=refusals))
    name = f"ban at refusal {refusals}, 10/s burst 20"
    return Case(name, Group.BAN, (PAGES - 21) / 10, None, application)


def workers(queue: int) -> Case:
    application = Application(seconds_per_page=SLOW_PAGE, workers=Workers(4, queue))
    floor = PAGES * SLOW_PAGE / 4
    name = f"4 workers, queue of {queue}"
    return Case(name, Group.WORKERS, floor, None, application, 502, 2 * floor)


def feeds(crawl: Case, floor: float) -> Case:
    application = Application(pages=0, feeds=60)
    return Case(
        f"60 feeds, {crawl.name}", Group.FEEDS, floor, crawl.server, application
    )


def two_zones() -> Case:
    server = Nginx(
        zone("10r/s") + zone("120r/m", "minute"),
        "limit_req zone=main burst=20 nodelay; limit_req zone=minute burst=120 nodelay; "
        "limit_req_status 429;",
    )
    floor = (PAGES - 121) / 2
    name = "two limits, nginx zones of 10/s and 120/min"
    return Case(name, Group.TWO_LIMITS, floor, server, rate_that_holds=PAGES / floor)


def two_windows() -> Case:
    application = Application(gate=FixedWindows([Window(10, 1), Window(120, 60)]))
    # Two whole minutes, and then the last 60 pages at 10 a second.
    floor = 120 + 5
    name = "two limits, fixed windows of 10/s and 120/min"
    return Case(name, Group.TWO_LIMITS, floor, None, application, rate_that_holds=2)


STOCK_NGINX = limit_req(503, 10, 20)
STOCK_HAPROXY = stick_table(100, 10)
# What the other cases with no limiter are timed against.
PLAIN = unlimited("plain", {})


def silent_limits() -> list[Case]:
    cases = [STOCK_NGINX, limit_req(503, 20, 10), limit_conn(503, 3)]
    cases += [limit_req(status, 10, 20) for status in (403, 444)]
    for status in (503, 403, 444):
        # A queue of 8 or more would hold all of Mannerly's connections, and refuse none.
        cases.append(limit_req(status, 10, 5, delaying=True))
        cases.append(limit_req(status, 10, 0))
        cases.append(limit_conn(status, 2))
    cases.sort(key=lambda case: (case.status != 503, case.status))
    bot_check = error_page("bot check, 10/s burst 20", 403, BOT_CHECK)
    apology = error_page("200 that says too many, 10/s burst 20", 200, APOLOGY)
    cases += [STOCK_HAPROXY, stick_table(30, 3), bot_check, apology]
    cases += [mod_evasive(1), mod_evasive(2)]
    also_broken = [
        STOCK_NGINX,
        limit_req(444, 10, 20),
        limit_conn(503, 2),
        STOCK_HAPROXY,
        apology,
        mod_evasive(1),
    ]
    return cases + [with_broken_pages(case) for case in also_broken]


def all_cases() -> list[Case]:
    buckets = [(5, 10), (10, 5), (10, 20), (20, 10), (20, 40)]
    return [
        *silent_limits(),
        PLAIN,
        unlimited("10 scattered 503s", broken(503, range(25, PAGES, 28))),
        unlimited("a section of 30 403s", broken(403, range(141, 171))),
        outage("503s", 503),
        outage("resets", RESET),
        *[limit_req(429, rate, burst) for rate, burst in buckets],
        ban(5),
        ban(1),
        workers(4),
        workers(64),
        feeds(STOCK_NGINX, floor=(60 - 21) / 10),
        # The usual table would take all 60 feeds at once.
        feeds(stick_table(30, 3), floor=6),
        two_zones(),
        two_windows(),
        limit_req(429, 2, 5, 1000),
        limit_req(429, 10, 20, 1000),
        limit_req(429, 20, 10, 1000),
        limit_req(429, 20, 5, 1000, delaying=True),
        limit_req(429, 50, 10, 1000),
        limit_req(429, 100, 20, 5000),
        limit_req(429, 10, 0, 1000),
        limit_req(429, 25, 0, 1000),
        limit_conn(429, 2, 1000),
        limit_conn(429, 3, 1000),
        changing(20),
    ]
