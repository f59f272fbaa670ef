"""What PostgreSQL spends on Mannerly, and how long its two locks are held."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import process
from .postgres import ROLE, Postgres, Session

# The second keys of the advisory locks, 0 and -1, as pg_locks shows them.
WRITE_LOCK, POSITION_LOCK = 0, 2**32 - 1
SAMPLE_LOCKS = f"""
    PREPARE holders AS SELECT extract(epoch FROM now()),
        max(virtualtransaction) FILTER (WHERE objid = {WRITE_LOCK}),
        max(virtualtransaction) FILTER (WHERE objid = {POSITION_LOCK})
    FROM pg_locks WHERE locktype = 'advisory' AND granted;
    EXECUTE holders \\watch 0.001
"""
SAMPLING_NOTE = """
The locks are sampled each millisecond, so shorter holds count in full towards the time held, but
only in part towards the times taken."""


@dataclass
class LockUse:
    seconds: float = 0
    times: int = 0


@dataclass
class Spent:
    seconds: float = 0
    totals: dict[str, float] = field(default_factory=dict)
    write_lock: LockUse = field(default_factory=LockUse)
    position_lock: LockUse = field(default_factory=LockUse)


def statement_sum(admin: Session, column: str, like: str = "%") -> float:
    return admin.number(
        f"""SELECT sum({column}) FROM pg_stat_statements
        WHERE userid = '{ROLE}'::regrole AND query ILIKE '{like}'"""
    )


def totals(postgres: Postgres, admin: Session) -> dict[str, float]:
    return {
        "cpu": postgres.cpu_seconds(admin),
        "statements": statement_sum(admin, "calls"),
        "commits": statement_sum(admin, "calls", "commit%"),
        "locks": statement_sum(admin, "calls", "%pg_advisory_xact_lock%"),
        "wal": admin.number("SELECT pg_current_wal_lsn() - '0/0'"),
    }


def lock_use(holders: list[str], seconds: float) -> LockUse:
    """`holders` has a transaction, or nothing, for each sample."""
    held = [holder for holder in holders if holder]
    return LockUse(seconds * len(held) / max(1, len(holders)), len(set(held)))


@contextmanager
def measuring(postgres: Postgres) -> Iterator[Spent]:
    """What it gives is filled in when the block ends."""
    spent = Spent()
    with tempfile.TemporaryFile("w+") as output, postgres.session() as admin:
        psql = postgres.psql("postgres")
        with process.running(psql, stdin=subprocess.PIPE, stdout=output) as sampler:
            print(SAMPLE_LOCKS, file=sampler.stdin, flush=True)
            before, started = totals(postgres, admin), time.time()
            yield spent
            ended, after = time.time(), totals(postgres, admin)
        output.seek(0)
        rows = [line.strip().split("|") for line in output if line.count("|") == 2]
    samples = [row for row in rows if started <= float(row[0]) <= ended]
    spent.seconds = ended - started
    spent.totals = {name: after[name] - before[name] for name in after}
    spent.write_lock = lock_use([row[1] for row in samples], spent.seconds)
    spent.position_lock = lock_use([row[2] for row in samples], spent.seconds)
