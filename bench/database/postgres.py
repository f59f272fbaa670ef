"""A PostgreSQL server of our own, with its default settings.

Mannerly has a role of its own, so that what the benchmark asks is not counted as its work.
"""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import nginx, tools

from . import process

ROLE = "mannerly"
PASSWORD = secrets.token_hex()
END_OF_ANSWER = "--end--"


def program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    folders = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(folders, key=lambda path: float(path.parts[-3]), default=None)
    return (
        str(newest.with_name(name)) if newest else tools.installed(name, "postgresql")
    )


@dataclass
class Session:
    """One lasting psql, since starting one for each question would cost too much CPU."""

    psql: subprocess.Popen[str]

    def ask(self, sql: str) -> list[str]:
        assert self.psql.stdout
        print(f"{sql};\n\\echo {END_OF_ANSWER}", file=self.psql.stdin, flush=True)
        rows: list[str] = []
        for line in self.psql.stdout:
            if line.strip() == END_OF_ANSWER:
                return rows
            rows.append(line.strip())
        raise SystemExit(f"PostgreSQL refused: {sql}")

    def number(self, sql: str) -> float:
        [row] = self.ask(sql)
        return float(row or 0)


@dataclass
class Postgres:
    folder: Path
    port: int
    pid: int

    def url(self, database: str, port: int | None = None) -> str:
        address = f"127.0.0.1:{port or self.port}"
        return f"postgres://{ROLE}:{PASSWORD}@{address}/{database}?sslmode=disable"

    def psql(self, database: str) -> list[str]:
        address = [f"--host={self.folder}", f"--port={self.port}"]
        plain = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"]
        strict = "--set=ON_ERROR_STOP=1"
        return [program("psql"), *address, *plain, strict, database, "postgres"]

    @contextmanager
    def session(self, database: str = "postgres") -> Iterator[Session]:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with process.running(self.psql(database), **pipes) as psql:
            yield Session(psql)

    def create(self, database: str, template: str = "template1") -> None:
        """Replaces any of that name."""
        with self.session() as admin:
            admin.ask("SET client_min_messages = warning")
            admin.ask(f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")
            admin.ask(f"CREATE DATABASE {database} OWNER {ROLE} TEMPLATE {template}")

    def cpu_seconds(self, admin: Session) -> float:
        """Of all the server's processes, but for the benchmark's open sessions."""
        sql = """SELECT pid FROM pg_stat_activity
            WHERE usename = 'postgres' AND backend_type = 'client backend'"""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()
        counted = {str(self.pid), *children.split()} - set(admin.ask(sql))
        return sum(map(process.cpu_seconds, counted))


def unprivileged(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    nobody = pwd.getpwnam("nobody")
    shutil.chown(folder, nobody.pw_uid, nobody.pw_gid)
    ids = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return {"cwd": folder, **ids}


@contextmanager
def running(folder: Path) -> Iterator[Postgres]:
    folder.mkdir(mode=0o700)
    user, [port] = unprivileged(folder), nginx.free_ports(1)
    initdb = [program("initdb"), "--username=postgres", "--encoding=UTF8", "--no-sync"]
    initdb += ["--locale=C", "--auth-local=trust", "--auth-host=scram-sha-256", "data"]
    subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **user)
    command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
    command += ["-k", str(folder), "--shared_preload_libraries=pg_stat_statements"]
    ready = [program("pg_isready"), "--quiet", f"--host={folder}", f"--port={port}"]
    with (
        (folder / "log").open("w") as log,
        process.running(command, signal.SIGQUIT, stderr=log, **user) as server,
    ):
        if not process.until(lambda: subprocess.call(ready) == 0, 60):
            raise SystemExit(f"PostgreSQL did not start:\n{Path(log.name).read_text()}")
        postgres = Postgres(folder, port, server.pid)
        with postgres.session() as admin:
            admin.ask(f"CREATE ROLE {ROLE} LOGIN PASSWORD '{PASSWORD}'")
            admin.ask("CREATE EXTENSION pg_stat_statements")
        yield postgres
