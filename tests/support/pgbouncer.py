"""A real PgBouncer in transaction mode, in front of a test's Postgres."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from interlock_storage.embedded.watcher import wait_until
from tests.support.postgres import Postgres, free_port, open_folder
from tests.support.programs import need


@contextmanager
def pgbouncer(server: Postgres, url: str) -> Iterator[str]:
    """The URL that reaches the same database through it. It hands out its two connections in turn."""
    program, port = need("pgbouncer"), free_port()
    with open_folder() as folder:
        config = folder / "pgbouncer.ini"
        config.write_text(
            f"[databases]\n* = host={server.host} port={server.port} user=interlock\n"
            f"[pgbouncer]\nlisten_addr = {server.host}\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        config.chmod(0o644)
        process = subprocess.Popen([program, "-q", *(["-u", "nobody"] if os.geteuid() == 0 else []), config])
        try:
            assert wait_until(lambda: _listens(server.host, port), 60)
            yield url.replace(f":{server.port}/", f":{port}/")
        finally:
            process.kill()
            process.wait()


def _listens(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
