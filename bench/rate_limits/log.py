"""A server's request log, which is the source of every count and time."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    # When the response ended, as a Unix time.
    time: float
    # 0 stands for a reset.
    status: int
    path: str
    client: str
    # Turned away, whatever the page would have given. The status alone cannot tell.
    refused: bool


def parse(file: Path) -> list[Request]:
    """Reads lines of time, status, path, client, and 1 for a refusal."""
    requests = []
    for line in file.read_text().splitlines():
        time, status, path, client, refused = line.split()
        requests.append(Request(float(time), int(status), path, client, refused == "1"))
    return requests


def write(file: Path, requests: list[Request]) -> None:
    """For people to read, so times count from the first response."""
    lines = [
        f"{each.time - requests[0].time:8.3f} {each.status or 'reset'} {each.path} "
        f"{each.client}{' refused' if each.refused else ''}\n"
        for each in requests
    ]
    file.write_text("".join(lines))
