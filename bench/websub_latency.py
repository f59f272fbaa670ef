"""Times posts from a Flask-WebSub hub to Mannerly's event stream, all on loopback.

Usage: websub_latency.py MANNERLY [POSTS]
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

HUB = Path(__file__).parent.parent / "tests/cli/websub/flask_hub.py"
TOKEN = "a-token-for-one-benchmark"


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def call(address: str, path: str, body: bytes | None = None) -> HTTPResponse:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = Request(f"http://{address}{path}", body, headers)
    response: HTTPResponse = build_opener(ProxyHandler({})).open(request, timeout=30)
    return response


def wait_until(ready: Callable[[], object]) -> None:
    for _ in range(300):
        with suppress(OSError):
            if ready():
                return
        time.sleep(0.1)
    sys.exit("the hub or the service did not get ready")


@contextmanager
def running(*command: str) -> Iterator[None]:
    env = os.environ | {"MANNERLY_TOKEN": TOKEN, "no_proxy": "*"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.terminate()


def time_post(hub: str, events: HTTPResponse, title: str) -> float:
    publish = threading.Thread(target=call, args=(hub, f"/publish/{title}", b""))
    began = time.perf_counter()
    publish.start()
    next(line for line in events if f'"{title}"'.encode() in line)
    seconds = time.perf_counter() - began
    publish.join()
    return seconds


def main(mannerly: str, posts: str = "100") -> None:
    hub, us = free_address(), free_address()
    serve = ["serve", "--listen", us, "--public-url", f"http://{us}"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running(sys.executable, str(HUB), hub, f"{folder}/hub.db"),
        running(
            mannerly,
            *serve,
            f"--database={folder}/us.db",
            "--allow-network=127.0.0.1/32",
        ),
    ):
        wait_until(lambda: call(hub, "/feed") and call(us, "/healthz"))
        feed = json.dumps({"url": f"http://{hub}/feed"}).encode()
        call(us, "/v1/readers/me/subscriptions", feed)
        wait_until(lambda: call(hub, "/subscribers").read() == b"1")
        with call(us, "/v1/events") as events:
            times = [
                1000 * time_post(hub, events, f"post{n}") for n in range(int(posts))
            ]
    print(
        f"{posts} posts: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
