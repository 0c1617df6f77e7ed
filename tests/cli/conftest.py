"""A project folder with tools, which is the working folder of the test."""

import json
import shutil
from pathlib import Path

import pytest

CONFIG = """
tools = ["tools.py"]

[worker]
lease = "2s"
grace = "0s"
poll = "50ms"

[[standing_approvals]]
name = "small"
tool = "refund"
when = "args.cents <= 100"
"""


class Shop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def plan(self, name: str = "job", /, top: dict | None = None, **nodes: dict) -> str:
        (self.folder / f"{name}.json").write_text(json.dumps({"plan": name, "nodes": nodes, **(top or {})}))
        return f"{name}.json"

    @property
    def ledger(self) -> list[str]:
        file = self.folder / "ledger"
        return file.read_text().splitlines() if file.exists() else []

    def touch(self, name: str) -> None:
        (self.folder / name).touch()


@pytest.fixture
def offline_shop(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Shop:
    """Its database is a socket that does not exist."""
    shutil.copy(Path(__file__).with_name("shop_tools.py"), tmp_path / "tools.py")
    (tmp_path / "interlock.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", f"postgresql://interlock@/none?host={tmp_path}")
    return Shop(tmp_path)


@pytest.fixture
def shop(offline_shop: Shop, database_url: str, monkeypatch: pytest.MonkeyPatch) -> Shop:
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", database_url)
    return offline_shop
