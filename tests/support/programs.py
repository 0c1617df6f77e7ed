"""Finds the outside programs that slow tests run against."""

import os
import shutil
import sys
from pathlib import Path

import pytest

# Where .ci/programs installs them, each in a folder with its own `bin`.
INSTALLED = Path(os.environ.get("INTERLOCK_TEST_PROGRAMS", "/var/cache/interlock-programs"))


def need(program: str) -> Path:
    """Its path. Without it the test is skipped, except in CI, where it fails."""
    folders = [*os.get_exec_path(), "/usr/sbin", *map(str, sorted(INSTALLED.glob("*/bin")))]
    folders.append(f"{sys.prefix}-setup")  # where bin/ keeps uv, on a machine that had none
    if found := shutil.which(program, path=os.pathsep.join(folders)):
        return Path(found)
    reason = f"{program} is not installed; .ci/programs installs it"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
