"""Programs that end with their `with` block, and waiting for things."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def running(
    command: Sequence[str | Path], stop: int = signal.SIGKILL, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    """In a session of its own, so that Ctrl-C ends programs in order, and only from here."""
    process = subprocess.Popen(command, text=True, start_new_session=True, **options)
    with process:
        try:
            yield process
        finally:
            process.send_signal(stop)
            process.wait()


def first_line(process: subprocess.Popen[str]) -> str:
    if not process.stdout or not (line := process.stdout.readline()):
        raise SystemExit(f"{process.args!s} did not start")
    return str(line)


def finishes(command: Sequence[str | Path], seconds: float) -> str | None:
    """Gives its output, or None if time ran out."""
    try:
        return subprocess.check_output(command, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return None


def until(done: Callable[[], bool], seconds: float, pause: float = 0.05) -> bool:
    """False if time ran out."""
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def cpu_seconds(pid: int | str) -> float:
    """With that of its children that have ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
