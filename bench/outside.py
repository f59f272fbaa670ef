"""The time that links to 200 other sites add to a crawl: python3 -m bench.outside"""

import argparse
import enum
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import nginx, tools
from bench.speed import measure
from bench.speed.measure import Mannerly, expect

GOOD_PATHS = [f"/good-{number}.html" for number in range(5)]
DEAD_PATH = "/gone.html"


class Kind(enum.StrEnum):
    FINE = "fine"
    LIMITED = "limited, 429 with Retry-After"
    STOCK_NGINX = "limited, bare 503"
    HANGING = "hanging"
    REFUSING = "refusing connections"


# Of each ten hosts.
MIX = [Kind.LIMITED, Kind.STOCK_NGINX, Kind.HANGING, Kind.REFUSING, *[Kind.FINE] * 6]
ZONE = "limit_req_zone $server_addr zone=host:1m rate=2r/s;"
# The kinds that answer.
DIRECTIVES = {
    Kind.FINE: "",
    Kind.LIMITED: """
        location / { limit_req zone=host; error_page 503 = @refused; }
        location @refused { add_header Retry-After 1 always; return 429; }
    """,
    Kind.STOCK_NGINX: "limit_req zone=host;",
}


@dataclass(frozen=True)
class Host:
    kind: Kind
    address: str
    port: int

    def url(self, path: str) -> str:
        return f"http://{self.address}:{self.port}{path}"

    @property
    def links(self) -> list[str]:
        return [self.url(path) for path in [*GOOD_PATHS, DEAD_PATH]]


@dataclass
class Trial:
    binary: Path
    folder: Path
    home: Host

    def crawl(self, hosts: list[Host], *flags: str) -> tuple[float, dict[str, str]]:
        """Crawls a page for each host. Returns the seconds, and each finding's code by URL."""
        pages = {f"/{host.address}.html": host.links for host in hosts}
        for path, links in (pages | {"/index.html": list(pages)}).items():
            write_page(self.folder, path, links)
        with tempfile.TemporaryDirectory() as empty:
            mannerly = Mannerly(self.binary, f"{empty}/mannerly.db")
            config = f"--config={self.folder}/config.toml"
            crawled = mannerly.run("crawl", self.home.url("/"), config, *flags)
            expect("pages", crawled.json()["pages"]["ok"], len(hosts) + 1)
            findings = mannerly.rows("crawls", "findings", "last")
            return crawled.seconds, {each["url"]: each["code"] for each in findings}


def write_page(folder: Path, path: str, links: list[str]) -> None:
    body = "".join(f'<a href="{link}">A link</a>\n' for link in links)
    page = f'<!doctype html><html lang="en"><title>Notes on {path}</title>\n{body}'
    (folder / f"public{path}").write_text(page)


@contextmanager
def serving(folder: Path, hosts: list[Host]) -> Iterator[None]:
    (folder / "public").mkdir()
    for path in GOOD_PATHS:
        write_page(folder, path, [])
    with ExitStack() as stack:
        blocks = [ZONE]
        for host in hosts:
            if host.kind in DIRECTIVES:
                listen = f"listen {host.address}:{host.port};"
                blocks += [
                    f"server {{ {listen} root public; {DIRECTIVES[host.kind]} }}"
                ]
                continue
            # A bound socket refuses. One that listens takes connections, and nobody reads them.
            silent = stack.enter_context(socket.socket())
            silent.bind((host.address, host.port))
            if host.kind == Kind.HANGING:
                silent.listen(1024)
        with nginx.running(folder, "\n".join(blocks)):
            yield


def dead_links(hosts: list[Host]) -> set[str]:
    """While no host answers, the fault may be in our own network, and none is to blame."""
    dead = {host.url(DEAD_PATH) for host in hosts if host.kind in DIRECTIVES}
    if not dead:
        return set()
    refusing = (host for host in hosts if host.kind == Kind.REFUSING)
    return dead | {link for host in refusing for link in host.links}


def added_seconds(trial: Trial, name: str, hosts: list[Host]) -> float:
    """Prints a row of the table, and makes sure of the findings."""
    without, findings = trial.crawl(hosts, "--skip=outside")
    expect("findings with --skip outside", findings, {})
    seconds, findings = trial.crawl(hosts)
    unverified = {url for url, code in findings.items() if code == "unverified"}
    broken, dead = findings.keys() - unverified, dead_links(hosts)
    measure.row(
        name,
        str(len(hosts)),
        f"{without:.1f}",
        f"{seconds - without:.1f}",
        f"{len(broken & dead)} of {len(dead)}",
        str(len(broken - dead)),
        str(len(unverified)),
    )
    expect("false alarms", broken - dead, set())
    expect("dead links missed", dead - broken, set())
    silent = {
        url for host in hosts if host.kind not in DIRECTIVES for url in host.links
    }
    expect("links that had no answer and no finding", silent - findings.keys(), set())
    return seconds - without


def compare(trial: Trial, hosts: list[Host]) -> None:
    measure.table(
        f"{len(GOOD_PATHS) + 1} links to each outside host",
        *["kind", "hosts", "s with `--skip outside`", "s added"],
        *["dead links found", "false alarms", "unverified"],
    )
    alone = {
        kind: added_seconds(trial, kind, [host for host in hosts if host.kind == kind])
        for kind in Kind
    }
    together = added_seconds(trial, "all together", hosts)
    slowest = max(alone, key=lambda kind: alone[kind])
    print(
        f"\nAll hosts add {together:.1f} s. "
        f"The slowest kind ({slowest}) adds {alone[slowest]:.1f} s by itself."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="instead of building a release")
    add("--hosts", type=int, default=200, choices=range(10, 251, 10), metavar="N")
    add("--header-timeout", default="30s", help="a shorter one makes a quick run")
    options = parser.parse_args()
    binary, [port] = options.binary or tools.release_binary(), nginx.free_ports(1)

    home = Host(Kind.FINE, "127.0.0.1", port)
    hosts = [
        Host(MIX[number % len(MIX)], f"127.2.0.{number + 1}", port)
        for number in range(options.hosts)
    ]
    with tempfile.TemporaryDirectory() as name, serving(Path(name), [home, *hosts]):
        config = f"limits.header_timeout = '{options.header_timeout}'"
        Path(name, "config.toml").write_text(config)
        compare(Trial(binary, Path(name), home), hosts)


if __name__ == "__main__":
    main()
