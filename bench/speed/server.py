"""Sites on loopback addresses, all served by one nginx."""

import enum
import os
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import nginx


class Protocol(enum.StrEnum):
    PLAIN = "http"
    TLS = "tls"
    HTTP2 = "h2"

    @property
    def label(self) -> str:
        return {"http": "HTTP/1.1", "tls": "TLS", "h2": "TLS, HTTP/2"}[self]


@dataclass
class Server:
    folder: Path
    sites: int
    protocol: Protocol = Protocol.PLAIN

    def __post_init__(self) -> None:
        [self.port] = nginx.free_ports(1)
        self.addresses = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(self.sites)]

    def origin(self, site: int) -> str:
        scheme = "http" if self.protocol == Protocol.PLAIN else "https"
        return f"{scheme}://{self.addresses[site]}:{self.port}"

    @contextmanager
    def running(self, directives: str) -> Iterator[None]:
        """Serves the folder `public`, with `directives` inside the server block."""
        flags = {"http": "", "tls": "ssl", "h2": "ssl http2"}[self.protocol]
        listen = (f"listen {each}:{self.port} {flags};\n" for each in self.addresses)
        tls = "" if self.protocol == Protocol.PLAIN else self.certify()
        files = "root public; sendfile on; tcp_nopush on;"
        block = f"server {{ {''.join(listen)} {tls} {files} {directives} }}"
        sockets = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 1 << 15)
        with nginx.running(self.folder, block, sockets):
            yield

    def certify(self) -> str:
        """Makes an authority that the programs started from now on trust alone."""
        names = ",".join(f"IP:{address}" for address in self.addresses)
        self.issue("authority")
        self.issue(
            "site",
            *["-CA", "authority.pem", "-CAkey", "authority.key"],
            *["-addext", f"subjectAltName={names}"],
            *["-addext", "basicConstraints=CA:FALSE"],
        )
        os.environ["SSL_CERT_FILE"] = str(self.folder / "authority.pem")
        os.environ["SSL_CERT_DIR"] = ""
        protocols = "ssl_protocols TLSv1.2 TLSv1.3;"
        return f"ssl_certificate site.pem; ssl_certificate_key site.key; {protocols}"

    def issue(self, name: str, *options: str) -> None:
        command = ["openssl", "req", "-x509", "-noenc", "-subj", f"/CN={name}"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
