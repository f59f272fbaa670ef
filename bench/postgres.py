"""The PostgreSQL server that `pg_virtualenv` has started for this process."""

import os
import subprocess
from pathlib import Path


def url() -> str:
    """The password stays in PGPASSWORD."""
    if "PGHOST" not in os.environ:
        raise SystemExit("run this under pg_virtualenv, as docs/nodes.md shows")
    return "postgres://{PGUSER}@{PGHOST}:{PGPORT}/{PGDATABASE}".format_map(os.environ)


def ask(sql: str) -> str:
    command = [
        "psql",
        "--no-psqlrc",
        "--quiet",
        "--tuples-only",
        "--no-align",
        "-c",
        sql,
    ]
    return subprocess.check_output(command, text=True).strip()


def number(sql: str) -> float:
    return float(ask(sql))


def cpu_seconds() -> float:
    """Of all of the server's processes, those that have ended too."""
    pid = ask("SELECT pg_read_file('postmaster.pid')").split()[0]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ticks = 0
    for process in [pid, *children]:
        try:
            fields = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()
        except (FileNotFoundError, ProcessLookupError):
            continue
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
