"""The programs that benchmarks run."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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
    python, installed = environment / "bin" / "python", environment / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", package], check=True)
        installed.touch()
    return python


def python_program(name: str) -> Path:
    return python_with(name).with_name(name)
