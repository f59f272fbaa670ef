"""A running `serve`, and how long it takes to answer."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

REPEATS = 5


@dataclass
class Client:
    connection: HTTPConnection
    token: str

    def get(self, path: str) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        self.connection.request("GET", path, headers=headers)
        answer = self.connection.getresponse()
        body = answer.read()
        if answer.status != 200:
            raise SystemExit(f"{path} answered {answer.status}: {body!r}")
        return body

    def milliseconds(self, path: str) -> float:
        start = time.perf_counter()
        self.get(path)
        return (time.perf_counter() - start) * 1000

    def print_times(self, paths: list[str]) -> None:
        print("| page | median, ms | slowest, ms |\n|---|---|---|")
        for path in paths:
            times = [self.milliseconds(path) for _ in range(REPEATS)]
            print(f"| `{path}` | {statistics.median(times):.0f} | {max(times):.0f} |")


@contextmanager
def running(mannerly: list[str]) -> Iterator[Client]:
    """`mannerly` is the binary, with the flag that names its database."""
    create = [*mannerly, "tokens", "create", "bench", "--format=json"]
    token = json.loads(subprocess.check_output(create))["token"]
    serve = [*mannerly, "serve", "--listen=127.0.0.1:0", "--format=jsonl", "--log=warn"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout
            url = urlsplit(json.loads(service.stdout.readline())["url"])
            yield Client(HTTPConnection(url.netloc), token)
        finally:
            service.terminate()
