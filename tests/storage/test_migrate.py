"""Migrations apply once, whoever starts first."""

import asyncio

import pytest

from interlock_storage import migrate as migrations
from interlock_storage import rows
from interlock_storage.migrate import migrate, status
from interlock_storage.postgres import open_store
from tests.support.stores import connected


async def test_processes_that_start_together_apply_each_migration_once(database_url):
    before = await status(database_url)
    assert before and not any(applied for _, applied in before)
    applied = await asyncio.gather(*(migrate(database_url) for _ in range(4)))
    assert sorted(name for names in applied for name in names) == [name for name, _ in before]
    assert await status(database_url) == [(name, True) for name, _ in before]
    assert await migrate(database_url) == []


async def test_a_store_that_may_not_migrate_says_what_to_run(database_url):
    with pytest.raises(rows.StoreError, match="interlock db migrate"):
        async with open_store(database_url, migrate=False):
            pass


async def test_a_schema_from_a_later_release_is_refused(database_url):
    async with open_store(database_url), connected(database_url) as connection:
        await connection.execute("INSERT INTO interlock.migrations VALUES ('9999_later')")
    with pytest.raises(rows.SchemaTooNew, match="9999_later"):
        async with open_store(database_url):
            pass
    assert (await status(database_url))[-1] == ("9999_later", True)


async def test_a_migration_that_fails_leaves_nothing_behind(database_url, tmp_path, monkeypatch):
    broken = tmp_path / "0001_broken.sql"
    broken.write_text("CREATE TABLE interlock.half (a int); SELECT nonsense;")
    monkeypatch.setattr(migrations, "_files", lambda: {"0001_broken": broken})
    with pytest.raises(rows.StoreError, match=r"0001_broken.*nonsense"):
        await migrate(database_url)
    async with connected(database_url) as connection:
        assert await connection.fetchval("SELECT to_regnamespace('interlock')") is None
