"""Who runs the server: the user, or `nobody` in place of root, which Postgres refuses."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Any

from interlock_storage.embedded.errors import CannotStart

_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH")


def is_root() -> bool:
    return os.geteuid() == 0


def server_ids() -> tuple[int, int]:
    if not is_root():
        return os.geteuid(), os.getegid()
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise CannotStart(
            'Postgres refuses to run as root, and there is no user "nobody" to run it. '
            "Run as another user, or set INTERLOCK_DATABASE_URL."
        ) from None
    return nobody.pw_uid, nobody.pw_gid


def as_server() -> dict[str, Any]:
    """Options of `subprocess.Popen` for the server's programs, which see no PG* variable and no secret."""
    variables = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    options: dict[str, Any] = {"cwd": "/", "env": variables | {"LC_ALL": "C"}}
    if is_root():
        user, group = server_ids()
        options |= {"user": user, "group": group, "extra_groups": []}
    return options


def server_can_reach(path: Path) -> bool:
    if not is_root():
        return True
    # Asking as that user covers access lists as well as modes.
    try:
        return subprocess.run(["/bin/sh", "-c", 'test -x "$0"', path], **as_server()).returncode == 0
    except OSError as error:
        raise CannotStart(
            f'Postgres refuses to run as root, and root cannot become "nobody" here: {error.strerror}. '
            "Run as another user, or set INTERLOCK_DATABASE_URL."
        ) from error


def make_private(folder: Path) -> None:
    """Make a folder that only the server's user can enter. Refuse one that somebody else put there."""
    user, group = server_ids()
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.is_symlink() or folder.stat().st_uid not in (user, os.geteuid()):
        raise CannotStart(f"{folder} belongs to another user. Remove it, or set another INTERLOCK_HOME.")
    folder.chmod(0o700)
    if is_root():
        os.chown(folder, user, group)
