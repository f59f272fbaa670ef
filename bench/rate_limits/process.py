"""Runs a crawler for a bounded time."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

# Programs start one at a time, so that their loading does not disturb each other.
STARTING = threading.Lock()


def run(
    command: list[str], output: Path, seconds: float, loading: float = 0.0
) -> int | None:
    """Runs in the folder of `output`. Gives the exit status, or None if time ran out."""
    folder = output.parent
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with (
        output.open("w") as stdout,
        (folder / "stderr.log").open("a") as stderr,
        STARTING,
    ):
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=stdout, stderr=stderr
        )
        time.sleep(loading)
    try:
        return process.wait(seconds - loading)
    except subprocess.TimeoutExpired:
        # Interrupted, Mannerly still says how far it came.
        process.send_signal(signal.SIGINT)
    try:
        process.wait(3)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    return None
