"""What every test gets: a clean environment, a fresh database on request, and the option `--all`."""

import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from interlock_storage.embedded.places import SYSTEM_FOLDER
from tests.support.postgres import Postgres, open_folder, own_postgres


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--all", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def _homes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Hide the developer's own settings and data, from fixtures of every scope."""
    with pytest.MonkeyPatch.context() as patch, open_folder() as homes:
        for name in list(os.environ):
            if name.startswith(("INTERLOCK_", "OTEL_", "PG")) and not name.startswith("INTERLOCK_TEST_"):
                patch.delenv(name)
        patch.setenv("INTERLOCK_HOME", str(homes / "session"))
        patch.setenv("XDG_DATA_HOME", str(homes / "data"))
        yield homes
    # As root, a home under `tmp_path` has its data elsewhere, which pytest would never remove.
    for link in tmp_path_factory.getbasetemp().rglob("postgres"):
        if link.is_symlink() and link.readlink().parent == SYSTEM_FOLDER:
            shutil.rmtree(link.readlink(), ignore_errors=True)


@pytest.fixture(autouse=True)
def interlock_home(_homes: Path) -> Iterator[Path]:
    """This test's INTERLOCK_HOME, which does not exist yet."""
    home = _homes / uuid.uuid4().hex[:12]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INTERLOCK_HOME", str(home))
        yield home
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture(scope="session")
def shared_postgres() -> Iterator[Postgres]:
    """One for each pytest process. A test that stops or reconfigures a server takes `own_postgres`."""
    with own_postgres(full_page_writes="off") as server:
        yield server


@pytest.fixture
def database_url(shared_postgres: Postgres) -> Iterator[str]:
    url = shared_postgres.create_database()
    yield url
    shared_postgres.execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")
