"""A daemon that runs the shop in `shop/`, and the people who open its console."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page

from tests.support.daemon import Daemon, serving

SHOP = Path(__file__).parent / "shop"


class Site:
    def __init__(self, daemon: Daemon, folder: Path, database_url: str) -> None:
        self.daemon, self.folder, self.database_url = daemon, folder, database_url

    def get(self, route: str) -> Any:
        return self._ask("GET", route, None)

    def post(self, route: str, body: Any = None) -> Any:
        return self._ask("POST", route, body)

    def token(self, *roles: str) -> str:
        return self.post("/tokens", {"name": f"{roles[-1]}-{unique()}", "roles": roles})["token"]

    def start(self, plan: str, **input: Any) -> str:
        """The id of a new run, once it has ended, waits or is blocked."""
        run = self.post("/runs", {"plan": plan, "input": input})["id"]
        self.get(f"/runs/{run}?wait=80")
        return run

    def approval(self, run: str, *, other_than: str = "") -> str:
        def ids() -> list[str]:
            return [a["id"] for a in self.get(f"/approvals?run={run}")["items"] if a["id"] != other_than]

        self.daemon.until(ids)
        return ids()[0]

    def writes(self, order: str) -> list[tuple[str, Any]]:
        """What the shop's own ledger says was done to an order."""
        ledger = self.folder / "ledger"
        entries = map(json.loads, ledger.read_text().splitlines() if ledger.exists() else [])
        return [(what, detail) for what, of, detail in entries if of == order]

    def _ask(self, method: str, route: str, body: Any) -> Any:
        reply = self.daemon.request(method, f"/v1{route}", body)
        assert reply.status < 300, reply.body
        return reply.json


@contextmanager
def open_site(folder: Path, database_url: str, **options: Any) -> Iterator[Site]:
    with serving(folder, database_url, config=SHOP / "interlock.toml", name="worker-0", **options) as daemon:
        site = Site(daemon, folder, database_url)
        for plan in sorted(SHOP.glob("*.yaml")):
            site.post(f"/plans?file={plan.name}", plan.read_bytes())
        yield site


def unique() -> str:
    return uuid.uuid4().hex[:8]


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def link(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("link", name=name, exact=True)


def order(within: Page | Locator, verb: str, **fields: str) -> None:
    """Press a button, fill in the dialog that it opens, and confirm."""
    button(within, verb).click()
    dialog = within.get_by_role("dialog")
    for name, text in fields.items():
        dialog.locator(f"[name={name}]").fill(text)
    button(dialog, verb).click()


def state(page: Page) -> Locator:
    return page.locator(".heading .badge")


def box(page: Page, name: str) -> Locator:
    return page.locator(f'.box[title="{name}"]')


def details(page: Page) -> Locator:
    return page.get_by_role("region", name="Details")
