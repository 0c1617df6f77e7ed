"""Brings the schema up to date from the numbered SQL files."""

from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

import asyncpg

from interlock_storage import rows
from interlock_storage.connections import Connection, Pool, Url

MIGRATION_TIMEOUT = 600.0

# Sent with a migration as one message, which is one transaction: so it passes through a pooler, and a
# process that loses the race waits for the lock, then fails on the name before it has changed anything.
_PREAMBLE = """
SET LOCAL statement_timeout = '{timeout:g}s';
SELECT pg_advisory_xact_lock(hashtext('interlock'), hashtext('migrations'));
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'interlock') THEN CREATE SCHEMA interlock; END IF;
END $$;
CREATE TABLE IF NOT EXISTS interlock.migrations (
    name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
INSERT INTO interlock.migrations (name) VALUES ('{name}');
"""


async def migrate(url: Url) -> list[str]:
    """Apply what is missing, and give the names of those that this call applied. Raises `SchemaTooNew`."""
    pool = Pool(url, 1, MIGRATION_TIMEOUT)
    try:
        files = _files()
        return [name for name in await missing(pool) if await pool.use(_apply, name, files[name])]
    finally:
        await pool.close()


async def status(url: Url) -> list[tuple[str, bool]]:
    """Each migration that this release has or the database records, and whether it is applied."""
    pool = Pool(url, 1)
    try:
        applied = await pool.use(_applied)
    finally:
        await pool.close()
    return [(name, name in applied) for name in sorted({*_files(), *applied})]


async def missing(pool: Pool) -> list[str]:
    """The names of the migrations still to apply, in one query. Raises `SchemaTooNew`."""
    applied = await pool.use(_applied)
    known = set(_files())
    if unknown := applied - known:
        raise rows.SchemaTooNew(
            f"the database has migration {max(unknown)}, which this release does not know; upgrade Interlock"
        )
    return sorted(known - applied)


async def _applied(connection: Connection) -> set[str]:
    try:
        return {name for (name,) in await connection.raw.fetch("SELECT name FROM interlock.migrations")}
    except asyncpg.UndefinedTableError:
        return set()


async def _apply(connection: Connection, name: str, file: Traversable) -> bool:
    script = _PREAMBLE.format(timeout=MIGRATION_TIMEOUT, name=name) + file.read_text(encoding="utf-8")
    try:
        await connection.raw.execute(script)
    except asyncpg.SyntaxOrAccessError as error:
        raise rows.StoreError(f"cannot apply migration {name}: {str(error).splitlines()[0]}") from None
    except asyncpg.UniqueViolationError as error:
        if error.as_dict().get("table_name") != "migrations":
            raise
        return False
    return True


def _files() -> dict[str, Traversable]:
    # An editable install holds only a copy of the folder, which goes stale.
    source = Path(__file__).parent.parent
    checkout = source.parent / "migrations"
    editable = source.name == "storage" and checkout.is_dir()
    folder = checkout if editable else resources.files("interlock_migrations")
    return {file.name.removesuffix(".sql"): file for file in folder.iterdir() if file.name.endswith(".sql")}
