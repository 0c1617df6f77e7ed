"""The public workloads, which are read in place from beside the repository."""

from pathlib import Path

import pytest

WORKLOADS = Path(__file__).resolve().parents[3] / "shared" / "workloads"


def workloads(*parts: str) -> Path:
    """The path of `parts` among the workloads. Skips the test, or the module, where it is absent."""
    path = WORKLOADS.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"the public workloads are not at {path}", allow_module_level=True)
    return path
