"""A daemon with a few tools and a plan for each, shared by the tests of the API and of the client."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from tests.support.daemon import Daemon, serving
from tests.support.postgres import Postgres

CONFIG = """
tools = ["tests.support.counter_tools"]

[worker]
grace = "0s"

[[standing_approvals]]
name = "parcels"
tool = "ship"
"""
_IT = "${{ input.it }}"
NODES = {
    "echo": {"tool": "echo", "args": {"value": _IT}},
    "refuse": {"tool": "refuse", "args": {"value": _IT}},
    "refund": {"tool": "refund", "args": {"order": _IT}},
    "ship": {"tool": "ship", "args": {"parcel": _IT}},
    "linger": {"tool": "linger", "args": {"until": _IT}},
    "listen": {"wait": {"signal": "go"}},
}


def plan(name: str) -> dict[str, Any]:
    return {"plan": name, "nodes": {"step": NODES[name]}, "output": "${{ nodes.step }}"}


def unique() -> str:
    return uuid.uuid4().hex


def start(daemon: Daemon, name: str, it: Any = None, *, wait: float = 60) -> dict[str, Any]:
    """A run of that plan, once it is at rest."""
    assert daemon.request("POST", "/v1/plans", plan(name)).status == 200
    started = daemon.request("POST", "/v1/runs", {"plan": name, "input": {"it": it}})
    assert started.status == 200, started.body
    return daemon.request("GET", f"/v1/runs/{started.json['id']}?wait={wait}").json


def token_for(daemon: Daemon, *roles: str) -> str:
    return daemon.request("POST", "/v1/tokens", {"name": unique(), "roles": roles}).json["token"]


def ledger(daemon: Daemon) -> list[str]:
    file = daemon.log_file.parent / "ledger"
    return file.read_text().splitlines() if file.exists() else []


@contextmanager
def counter(folder: Path, database_url: str, more_config: str = "", **options: Any) -> Iterator[Daemon]:
    with serving(folder, database_url, config=CONFIG + more_config, **options) as daemon:
        yield daemon


@pytest.fixture(scope="session")
def daemon_database(shared_postgres: Postgres) -> str:
    return shared_postgres.create_database()


@pytest.fixture(scope="session")
def daemon(tmp_path_factory: pytest.TempPathFactory, daemon_database: str) -> Iterator[Daemon]:
    with counter(tmp_path_factory.mktemp("daemon"), daemon_database, name="front/desk 1") as running:
        yield running
