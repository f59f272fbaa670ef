"""The limiters that nginx can play."""

from dataclasses import dataclass

# How long the application behind limit_conn takes for a page.
SLOW_PAGE = 0.1


@dataclass(frozen=True)
class Case:
    name: str
    pages: int
    # The time needed by a client that knows the limit.
    floor: float
    # nginx's directives for the http and the server block. ZONE stands for a name of their own.
    zones: str
    rules: str

    @property
    def time_allowed(self) -> float:
        return min(3 * self.floor, self.floor + 60)


def zone(rate: int, suffix: str = "") -> str:
    return f"limit_req_zone $server_port zone=ZONE{suffix}:64k rate={rate}r/s;"


def bucket(rate: int, burst: int, pages: int, mode: str = "nodelay") -> Case:
    name = f"{rate}/s, burst {burst}" if burst else f"{rate}/s, no burst"
    allowance = f"burst={burst} {mode}" if burst else ""
    return Case(
        name if mode else f"{name}, delaying",
        pages,
        (pages - burst - 1) / rate,
        zone(rate),
        f"limit_req zone=ZONE {allowance};",
    )


def connections(most: int, backend: int) -> Case:
    return Case(
        f"{most} connections",
        1000,
        1000 * SLOW_PAGE / most,
        "limit_conn_zone $server_port zone=ZONE:64k;",
        f"limit_conn ZONE {most}; location / {{ proxy_pass http://127.0.0.1:{backend}; }}",
    )


def changing(rate: int) -> Case:
    """Pages 300 to 599, which a crawl reaches together, have half the rate."""
    limit = "limit_req zone=ZONE{} burst=10 nodelay;".format
    return Case(
        f"{rate}/s, then {rate // 2}/s, then {rate}/s",
        1000,
        (700 - 22) / rate + (300 - 11) / (rate // 2),
        zone(rate) + zone(rate // 2, "half"),
        f"{limit('')} location ~ ^/0[345] {{ {limit('half')} }}",
    )


# The case that the chart shows.
CHARTED = bucket(20, 10, 300)


def all_cases(backend: int) -> list[Case]:
    return [
        CHARTED,
        bucket(2, 5, 1000),
        bucket(10, 20, 1000),
        bucket(20, 10, 1000),
        bucket(20, 5, 1000, mode=""),
        bucket(50, 10, 1000),
        bucket(100, 20, 5000),
        bucket(10, 0, 1000),
        bucket(25, 0, 1000),
        connections(2, backend),
        connections(3, backend),
        changing(20),
    ]
