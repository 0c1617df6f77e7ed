"""The rivals' own environment, which is installed from `rivals.txt` into the user's cache."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

from benchmarks.jobs import NoFigure

PINS = Path(__file__).with_name("rivals.txt")
INSTALL_SECONDS = 600


def pinned(package: str) -> str:
    return dict(line.split("==") for line in PINS.read_text().splitlines() if "==" in line)[package]


def rivals_python(say: Callable[[str], None]) -> Path:
    digest = hashlib.sha256(PINS.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("interlock") / f"rivals-{digest}"
    python, done = folder / "bin/python", folder / "installed"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (done.exists() and python.exists()):
                say(f"Installing the rivals into {folder}. This happens once.")
                _install(folder, python)
                done.touch()
    except subprocess.CalledProcessError as error:
        raise NoFigure(f"not installed: {' '.join(error.stderr.split())[-200:]}") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoFigure(f"not installed: {error}") from None
    return python


def _install(folder: Path, python: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    commands: list[list[str | Path]]
    if uv := shutil.which("uv") or shutil.which("uv", path=f"{sys.prefix}-setup"):
        commands = [
            [uv, "venv", "--no-config", "--python", sys.executable, folder],
            [uv, "pip", "install", "--python", python, "-r", PINS],
        ]
    else:
        commands = [[sys.executable, "-m", "venv", folder], [python, "-m", "pip", "install", "-r", PINS]]
    variables = {"UV_SYSTEM_CERTS": "1", **os.environ}
    for command in commands:
        subprocess.run(
            command, env=variables, capture_output=True, text=True, check=True, timeout=INSTALL_SECONDS
        )
