"""The store on Postgres."""

from interlock_storage.postgres.store import PostgresStore, open_store

__all__ = ["PostgresStore", "open_store"]
