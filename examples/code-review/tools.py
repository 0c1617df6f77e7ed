"""Makes a repository whose last commit has a bug, and tries a fix on a clone."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from interlock import tool

HOME = Path(os.environ.get("INTERLOCK_HOME") or platformdirs.user_data_path("interlock")).expanduser()
BARE = {"PATH": os.environ["PATH"]}  # no keys, and none of your git settings
MAX_LOG = 2000  # characters
TESTS = """\
import unittest
from mean import mean

class Mean(unittest.TestCase):
    def test_fraction(self):
        self.assertEqual(mean([1, 2]), 1.5)

    def test_empty(self):
        self.assertEqual(mean([]), 0)
"""
COMMITS = {
    "Add mean": "def mean(values):\n    return sum(values) / len(values) if values else 0\n",
    "Simplify mean": "def mean(values):\n    return sum(values) // len(values)\n",
}


@dataclass
class Trial:
    passed: bool
    log: str
    patch: str


@tool(effect="idempotent", resources=["code-review-sample"])
def make_sample() -> str:
    folder = HOME / "code-review-sample"
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    (folder / "test_mean.py").write_text(TESTS)
    for message, source in COMMITS.items():
        (folder / "mean.py").write_text(source)
        git(folder, "add", ".")
        git(folder, "-c", "user.name=sample", "-c", "user.email=", "commit", "--allow-empty", "-m", message)
    return str(folder)


@tool(effect="read_only", timeout="3m")
def try_fix(repository: str, path: str, content: str) -> Trial:
    """Replace one file of the last commit in a clone, and run the tests there."""
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        git(clone, "clone", "--", repository, ".")
        changed = git(clone, "diff", "--name-only", "--diff-filter=d", "HEAD~1", "HEAD").splitlines()
        if path not in changed or (clone / path).is_symlink() or Path(path).name.startswith("test"):
            return Trial(False, "Fix a file that the commit changed, and not a test.", "")
        (clone / path).write_text(content, encoding="utf-8")
        patch, command = git(clone, "diff"), [sys.executable, "-m", "unittest"]
        done = subprocess.run(command, cwd=clone, env=BARE, capture_output=True, text=True, timeout=120)
        return Trial(done.returncode == 0 and "Ran 0 tests" not in done.stderr, done.stderr[-MAX_LOG:], patch)


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=BARE, capture_output=True, text=True, check=True
    ).stdout
