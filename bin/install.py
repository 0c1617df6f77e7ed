"""Installs what uv.lock names into an environment, on the standard library alone. Run by environment.sh."""

import fcntl
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_UV = (0, 8)


def install(venv: Path, profile: str, stamp: str) -> None:
    private = venv.with_name(f"{venv.name}-setup")
    private.mkdir(parents=True, exist_ok=True)
    with (private / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = venv / f"{profile}.stamp"
        if done.exists() and done.read_text() == stamp and (venv / "bin/python").exists():
            return  # another command did it meanwhile
        if not done.exists():
            print(f"Setting up {venv}. This happens once.", flush=True)
        sync(find_uv() or install_uv(private), venv, profile)
        done.write_text(stamp)


def sync(uv: str, venv: Path, profile: str) -> None:
    # Naming its own Python keeps uv from making the environment afresh; --inexact keeps what users added.
    python = venv / "bin/python" if (venv / "bin/python").exists() else sys.executable
    command = [uv, "sync", "--quiet", "--frozen", "--inexact", "--all-extras", "--python", python]
    if profile == "run":
        command.append("--no-default-groups")
    if not os.access(os.path.expanduser("~"), os.W_OK) and "UV_CACHE_DIR" not in os.environ:
        command.append("--no-cache")
    variables = os.environ | {"UV_PROJECT_ENVIRONMENT": str(venv), "UV_PYTHON_DOWNLOADS": "never"}
    # The system's certificates, as for other tools: a company's proxy is known only there.
    variables.setdefault("UV_SYSTEM_CERTS", "1")
    subprocess.run(command, cwd=ROOT, env=variables, check=True)


def find_uv() -> str | None:
    if uv := shutil.which("uv"):
        version = re.search(
            r"(\d+)\.(\d+)", subprocess.run([uv, "-V"], capture_output=True, text=True).stdout
        )
        if version and (int(version[1]), int(version[2])) >= OLDEST_UV:
            return os.path.abspath(uv)
    return None


def install_uv(private: Path) -> str:
    uv = private / "uv"
    if not uv.exists():
        with tempfile.TemporaryDirectory(dir=private) as scratch:
            wanted = "uv>={}.{}".format(*OLDEST_UV)
            options = ["--quiet", "--no-cache-dir", "--only-binary=:all:", "--target", scratch]
            variables = os.environ | {
                "PIP_ROOT_USER_ACTION": "ignore",
                "PIP_DISABLE_PIP_VERSION_CHECK": "1",
                "PIP_REQUIRE_VIRTUALENV": "0",
                "PIP_USER": "0",
            }
            pip = [python_with_pip(Path(scratch)), "-m", "pip"]
            subprocess.run([*pip, "install", *options, wanted], cwd=scratch, env=variables, check=True)
            Path(scratch, "bin/uv").rename(uv)
    return str(uv)


def python_with_pip(scratch: Path) -> str:
    if importlib.util.find_spec("pip"):
        return sys.executable
    if subprocess.run([sys.executable, "-m", "venv", scratch / "pip"], capture_output=True).returncode != 0:
        raise OSError("this Python has neither pip nor venv; install uv, or on Debian python3-venv")
    return str(scratch / "pip/bin/python")


if __name__ == "__main__":
    try:
        install(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
    except subprocess.CalledProcessError:
        print(f"Could not set up {sys.argv[1]}, for the reason above. Run the command again to go on.")
        sys.exit(2)
    except OSError as error:
        print(f"Could not set up {sys.argv[1]}: {error}.")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
