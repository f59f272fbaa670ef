"""The programs that benchmarks run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def installed(name: str, package: str) -> str:
    """Finds a program, also among the servers that an ordinary user's PATH leaves out."""
    program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        raise SystemExit(f"{name} is missing; on Debian, install {package}")
    return program


def release_binary() -> Path:
    """Builds Mannerly."""
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    metadata = subprocess.check_output(
        ["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=ROOT
    )
    return Path(json.loads(metadata)["target_directory"], "release", "mannerly")


def python_with(package: str) -> Path:
    """Installs a package from PyPI in an environment of its own, once."""
    environment = ROOT / "target" / "bench" / package
    python, marker = environment / "bin" / "python", environment / "installed"
    if not marker.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", package], check=True)
        marker.touch()
    return python


def python_program(name: str) -> Path:
    return python_with(name).with_name(name)
