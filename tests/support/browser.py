"""The system's Chromium, driven by Playwright, and the console's source with its npm packages."""

import fcntl
import functools
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.support.daemon import PATIENCE, REPOSITORY
from tests.support.programs import need

SOURCE = REPOSITORY / "console"
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
]
_AUDIT = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """No asyncio loop can run in this thread meanwhile, so hold it for one module at most."""
    program = need("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # Chromium refuses to start its sandbox as root.
        yield playwright.chromium.launch(
            executable_path=program, args=_FLAGS, chromium_sandbox=os.geteuid() != 0
        )


@functools.cache
def packages() -> Path:
    """The console's `node_modules`, installed from its lock file if that has changed."""
    npm, lock, installed = (
        need("npm"),
        SOURCE / "package-lock.json",
        SOURCE / "node_modules" / ".package-lock.json",
    )
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # against the other pytest processes
        if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
            subprocess.run([npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=SOURCE, check=True)
    return installed.parent


def serious_findings(page: Page) -> list[str]:
    """What axe-core finds wrong with the page as it stands."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((packages() / "axe-core" / "axe.min.js").read_text())
    return page.evaluate(_AUDIT)
