"""One daemon for these tests, one browser for a module, and a check that no page logs an error."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest
from playwright.sync_api import Browser, Page

from tests.console.site import Site, button, open_site
from tests.support.browser import chromium
from tests.support.daemon import ADMIN_TOKEN, PATIENCE
from tests.support.postgres import Postgres


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def site(tmp_path_factory: pytest.TempPathFactory, shared_postgres: Postgres) -> Iterator[Site]:
    with open_site(tmp_path_factory.mktemp("shop"), shared_postgres.create_database()) as opened:
        yield opened


@pytest.fixture
def refusals() -> list[str]:
    """A test that provokes a failed request adds part of the line that Chromium logs for it."""
    return []


@pytest.fixture
def visit(browser: Browser, site: Site, refusals: list[str]) -> Iterator[Callable[..., Page]]:
    """Opens an address in a new browser profile, and signs in unless the token is None."""
    errors: list[str] = []

    def open_page(
        address: str = "", token: str | None = ADMIN_TOKEN, *, at: Site = site, **options: Any
    ) -> Page:
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "request", lambda sent: None if sent.url.startswith(at.daemon.url) else errors.append(sent.url)
        )
        page.goto(f"{at.daemon.url}/#/{address}")
        if token:
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            button(page, "Sign out").wait_for()
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert [error for error in errors if not any(part in error for part in refusals)] == []
