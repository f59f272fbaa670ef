"""The real servers, each set up as a reverse proxy that limits by client address."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from bench import nginx, tools

from . import log
from .log import Request

ACCESS_LOG = "access.log"
APACHE_MODULES = Path("/usr/lib/apache2/modules")

NGINX = """
map $limit_req_status$limit_conn_status $refused {{ ~REJECTED 1; default 0; }}
map $status $retry_after {{ 429 1; }}
log_format trial '$msec $status $request_uri $remote_addr $refused';
upstream backend {{ server 127.0.0.1:{backend}; keepalive 32; }}
{zones}
server {{
    listen 127.0.0.1:{port};
    access_log {log} trial;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    location / {{ proxy_pass http://backend; }}
    {rules}
}}
"""

HAPROXY = """
global
    log stdout format raw local0
    nbthread 1
    maxconn 256
defaults
    mode http
    log global
    option dontlognull
    timeout connect 5s
    timeout client 50s
    timeout server 50s
frontend site
    bind 127.0.0.1:{port}
    log-format "%[date(0,ms)] %ST %HP %ci -"
    stick-table type ip size 1k expire 30s store http_req_rate({seconds}s)
    http-request track-sc0 src
    http-request deny if {{ sc_http_req_rate(0) gt {limit} }}
    default_backend application
backend application
    server only 127.0.0.1:{backend}
"""

APACHE = """
LoadModule mpm_event_module {modules}/mod_mpm_event.so
LoadModule authz_core_module {modules}/mod_authz_core.so
LoadModule proxy_module {modules}/mod_proxy.so
LoadModule proxy_http_module {modules}/mod_proxy_http.so
LoadModule evasive20_module {modules}/mod_evasive20.so
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
User nobody
Group nogroup
DefaultRuntimeDir .
PidFile apache.pid
ErrorLog error.log
CustomLog {log} "%{{end:sec}}t.%{{end:msec_frac}}t %>s %U %a -"
StartServers {processes}
ServerLimit {processes}
ThreadsPerChild 25
MaxRequestWorkers {threads}
DOSLogDir "{folder}/evasive"
ProxyPass / http://127.0.0.1:{backend}/
"""


class Server(Protocol):
    def program(self) -> str:
        """Exits with the name of the package, if one is missing."""

    def running(
        self, folder: Path, port: int, backend: int
    ) -> AbstractContextManager[None]: ...

    def requests(self, folder: Path) -> list[Request]: ...


@dataclass(frozen=True)
class Nginx:
    # Directives for the http block, and for the server block.
    zones: str
    rules: str

    def program(self) -> str:
        return nginx.program()

    def running(
        self, folder: Path, port: int, backend: int
    ) -> AbstractContextManager[None]:
        config = NGINX.format(
            zones=self.zones,
            rules=self.rules,
            port=port,
            backend=backend,
            log=ACCESS_LOG,
        )
        return nginx.running(folder, config, sockets=512)

    def requests(self, folder: Path) -> list[Request]:
        return log.parse(folder / ACCESS_LOG)

    def with_retry_after(self) -> "Nginx":
        header = "add_header Retry-After $retry_after always;"
        return replace(self, rules=f"{self.rules} {header}")


@dataclass(frozen=True)
class HAProxy:
    limit: int
    seconds: int

    def program(self) -> str:
        return tools.installed("haproxy", "haproxy")

    def running(
        self, folder: Path, port: int, backend: int
    ) -> AbstractContextManager[None]:
        config = folder / "haproxy.cfg"
        config.write_text(
            HAPROXY.format(
                limit=self.limit, seconds=self.seconds, port=port, backend=backend
            )
        )
        command = [self.program(), "-db", "-f", str(config)]
        return listening(command, port, output=folder / ACCESS_LOG)

    def requests(self, folder: Path) -> list[Request]:
        # Its log has whole milliseconds, and lines for connections with no request.
        return [
            replace(each, time=each.time / 1000, refused=each.status == 403)
            for each in log.parse(folder / ACCESS_LOG)
            if each.path.startswith("/")
        ]


@dataclass(frozen=True)
class Apache:
    """With mod_evasive, none of whose numbers is set."""

    # Each process counts and blocks by itself.
    processes: int

    def program(self) -> str:
        program = tools.installed("apache2", "apache2")
        if not (APACHE_MODULES / "mod_evasive20.so").exists():
            raise SystemExit(
                "mod_evasive is missing; on Debian, install libapache2-mod-evasive"
            )
        return program

    def running(
        self, folder: Path, port: int, backend: int
    ) -> AbstractContextManager[None]:
        # mod_evasive leaves a file for each address that it blocks, by default in /tmp.
        folder.chmod(0o755)
        (folder / "evasive").mkdir()
        if os.geteuid() == 0:
            shutil.chown(folder / "evasive", "nobody")
        config = APACHE.format(
            modules=APACHE_MODULES,
            folder=folder,
            log=ACCESS_LOG,
            port=port,
            backend=backend,
            processes=self.processes,
            threads=25 * self.processes,
        )
        (folder / "apache.conf").write_text(config)
        command = [
            self.program(),
            "-DFOREGROUND",
            "-d",
            str(folder),
            "-f",
            "apache.conf",
        ]
        return listening(command, port, output=folder / "output")

    def requests(self, folder: Path) -> list[Request]:
        return [
            replace(each, refused=each.status == 403)
            for each in log.parse(folder / ACCESS_LOG)
        ]


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def listening(command: list[str], port: int, output: Path) -> Iterator[None]:
    errors = output.with_name("stderr")
    with output.open("w") as stdout, errors.open("w") as stderr:
        # When Apache stops, it signals its whole process group.
        process = subprocess.Popen(
            command, stdout=stdout, stderr=stderr, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 30
        while not accepts(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start: {errors.read_text()}")
            time.sleep(0.02)
        yield
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
