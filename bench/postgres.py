"""The PostgreSQL server that `pg_virtualenv` has started for this process."""

import os


def url() -> str:
    """The password stays in PGPASSWORD."""
    if "PGHOST" not in os.environ:
        raise SystemExit("run this under pg_virtualenv, as docs/nodes.md shows")
    return "postgres://{PGUSER}@{PGHOST}:{PGPORT}/{PGDATABASE}".format_map(os.environ)
