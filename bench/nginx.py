"""An nginx of our own, on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench import tools

CONFIG = """\
daemon off;
worker_processes 1;
pid nginx.pid;
events {{ worker_connections {sockets}; }}
http {{
    types {{
        text/html html; text/css css; text/javascript js; image/png png; application/xml xml;
    }}
    access_log off;
    keepalive_requests 1000000;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    {http}
}}
"""


def program() -> str:
    return tools.installed("nginx", "nginx-light")


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [stack.enter_context(server).getsockname()[1] for server in servers]


@contextmanager
def running(folder: Path, http: str, sockets: int = 4096) -> Iterator[None]:
    """Runs nginx in `folder`, with `http` inside its http block."""
    # Started by root, the worker runs as nobody.
    folder.chmod(0o755)
    (folder / "nginx.conf").write_text(CONFIG.format(http=http, sockets=sockets))
    errors = folder / "error.log"
    command = [program(), "-p", str(folder), "-c", "nginx.conf", "-e", str(errors)]
    with subprocess.Popen([*command, "-g", f"error_log {errors} crit;"]) as process:
        try:
            deadline = time.monotonic() + 60
            # nginx writes this file once it listens.
            while not (folder / "nginx.pid").exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit("nginx did not start")
                time.sleep(0.02)
            yield
        finally:
            process.terminate()
