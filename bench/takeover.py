"""How long a lost node's sites go unchecked, with three nodes and the default lease.

Usage: python3 -m bench.takeover MANNERLY, under pg_virtualenv
"""

import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from . import nginx, postgres

SITES = 30
CONFIG = """\
bot.name = "{name}"
[schedule]
tiers = []
few_readers = 0
shortest_interval = "500ms"
quiet_interval = "500ms"
"""
SETTLING_SECONDS = 7


def requests(folder: Path) -> list[tuple[float, str, str]]:
    """The time, site and node of each."""
    lines = (line.split() for line in (folder / "access.log").read_text().splitlines())
    return [(float(at), site, agent.split("/")[0]) for at, site, agent, *_ in lines]


def lose(
    folder: Path, name: str, node: subprocess.Popen[bytes], how: signal.Signals
) -> None:
    owners = {site: owner for _, site, owner in requests(folder)}
    orphans = {site for site, owner in owners.items() if owner == name}
    lost_at = time.time()
    node.send_signal(how)
    adopted: dict[str, float] = {}
    while adopted.keys() != orphans:
        assert time.time() < lost_at + 60, "no node took over"
        time.sleep(0.2)
        for at, site, owner in requests(folder):
            if at > lost_at and site in orphans and owner != name:
                adopted.setdefault(site, at)
    seconds = max(adopted.values()) - lost_at
    print(
        f"{how.name}: the last of {len(orphans)} sites was checked after {seconds:.1f} s"
    )


def measure(binary: str, folder: Path, stack: ExitStack) -> None:
    [port] = nginx.free_ports(1)
    hosts = [f"127.1.0.{site + 1}:{port}" for site in range(SITES)]
    listen = "".join(f"listen {host};" for host in hosts)
    server = f"""log_format who '$msec $server_addr $http_user_agent';
        server {{ {listen} access_log access.log who; return 200 '<rss><channel/></rss>'; }}"""
    stack.enter_context(nginx.running(folder, server))
    mannerly = [
        binary,
        "--database",
        postgres.url(),
        "--allow-network=127.0.0.0/8",
        "--log=error",
    ]
    nodes: dict[str, subprocess.Popen[bytes]] = {}

    def start(name: str) -> None:
        config = folder / f"{name}.toml"
        config.write_text(CONFIG.format(name=name))
        serve = [*mannerly, "serve", "--listen=127.0.0.1:0", f"--config={config}"]
        nodes[name] = stack.enter_context(
            subprocess.Popen(serve, stdout=subprocess.DEVNULL)
        )
        stack.callback(nodes[name].kill)

    add = [*mannerly, "feeds", "add", *(f"http://{host}/" for host in hosts)]
    subprocess.run(add, check=True, stdout=subprocess.DEVNULL)
    start("A")
    start("B")
    faults = [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP]
    for newcomer, victim, how in zip("CDE", "ABC", faults, strict=True):
        start(newcomer)
        time.sleep(SETTLING_SECONDS)
        lose(folder, victim, nodes[victim], how)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        measure(sys.argv[1], Path(folder), stack)


if __name__ == "__main__":
    main()
