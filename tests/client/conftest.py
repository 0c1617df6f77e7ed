from tests.support.counter import daemon, daemon_database

__all__ = ["daemon", "daemon_database"]
