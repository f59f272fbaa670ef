"""What the backend can play by itself: outages, bans and fixed windows."""

from dataclasses import dataclass, field
from typing import Protocol

RESET = 0


class Gate(Protocol):
    def refusal(self, now: float) -> int | None:
        """The status that turns this request away, or None to let it in."""


@dataclass
class Outage:
    status: int
    seconds: float
    requests_before: int = 100
    end: float | None = None

    def refusal(self, now: float) -> int | None:
        if self.requests_before > 0:
            self.requests_before -= 1
            return None
        if self.end is None:
            self.end = now + self.seconds
        return self.status if now < self.end else None


@dataclass
class Ban:
    """A token bucket that answers 429, and a firewall that counts those."""

    rate: float
    burst: int
    refusals_left: int
    spent: float = 0.0
    last: float = 0.0

    def refusal(self, now: float) -> int | None:
        if self.refusals_left == 0:
            return RESET
        self.spent = max(0.0, self.spent - (now - self.last) * self.rate)
        self.last = now
        if self.spent > self.burst:
            self.refusals_left -= 1
            return 429
        self.spent += 1
        return None


@dataclass
class Window:
    limit: int
    seconds: float
    number: int = 0
    count: int = 0


@dataclass
class FixedWindows:
    """They begin with the first request, and count only the requests let in."""

    windows: list[Window]
    start: float | None = field(default=None, init=False)

    def refusal(self, now: float) -> int | None:
        if self.start is None:
            self.start = now
        for window in self.windows:
            number = int((now - self.start) / window.seconds)
            if number != window.number:
                window.number, window.count = number, 0
        if any(window.count >= window.limit for window in self.windows):
            return 429
        for window in self.windows:
            window.count += 1
        return None
