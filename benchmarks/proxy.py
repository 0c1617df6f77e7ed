"""A loopback proxy in front of Postgres, which can delay, hold and cut its connections.

with Proxy(database_url) as proxy:
    ...                       # connect to proxy.url
    proxy.delay = 0.005       # seconds added to each round trip
    proxy.hold(replies_only=True); proxy.cut(); proxy.mend()    # the statement ran, and its reply was lost
    proxy.cut(refuse=True)    # an outage, until proxy.mend()

It runs on threads, so it serves the caller's own event loop too, and delays by less than a millisecond.
"""

import os
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self
from urllib.parse import parse_qsl, urlencode, urlsplit

READ_BYTES = 256 * 1024
MAX_QUEUED_READS = 1024
CONNECT_SECONDS = 10
_HELD_POLL_SECONDS = 0.01


class Proxy:
    def __init__(self, database_url: str) -> None:
        parts = urlsplit(database_url)
        query = dict(parse_qsl(parts.query))
        self._host = query.pop("host", "") or parts.hostname or "localhost"
        self._port = int(query.pop("port", "") or parts.port or 5432)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        user = "".join(parts.netloc.rpartition("@")[:2])
        self.url = parts._replace(netloc=f"{user}127.0.0.1:{self.port}", query=urlencode(query)).geturl()
        self.delay = 0.0
        self._held: set[str] = set()
        self._refusing = self._closed = False
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()

    def __enter__(self) -> Self:
        self._accepting = _spawn(self._accept)
        return self

    def __exit__(self, *failure: object) -> None:
        self._closed = True
        self.cut(refuse=True)
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port), CONNECT_SECONDS).close()  # wakes `accept`
        self._accepting.join()
        self._listener.close()

    def hold(self, replies_only: bool = False) -> None:
        """Keep connections open and pass nothing on, as a partition does."""
        self._held = {"replies"} if replies_only else {"requests", "replies"}

    def cut(self, refuse: bool = False) -> None:
        """End every connection, losing what is held or delayed. With `refuse`, end new ones too."""
        with self._lock:
            self._refusing = refuse
            for each in self._sockets:
                _end(each)
            self._sockets.clear()

    def mend(self) -> None:
        self._held, self._refusing = set(), False

    def _accept(self) -> None:
        while not self._closed:
            with suppress(ConnectionError):
                _spawn(self._serve, self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError), self._connect() as server:
            with self._lock:
                if self._refusing:
                    return
                self._sockets |= {client, server}
            replies = _spawn(self._carry, server, client, "replies")
            self._carry(client, server, "requests")
            replies.join()
            with self._lock:
                self._sockets -= {client, server}

    def _connect(self) -> socket.socket:
        if not self._host.startswith("/"):
            server = socket.create_connection((self._host, self._port), CONNECT_SECONDS)
            server.settimeout(None)
            return server
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(os.path.join(self._host, f".s.PGSQL.{self._port}"))
            return server.dup()

    def _carry(self, source: socket.socket, sink: socket.socket, direction: str) -> None:
        # Reading goes on while earlier bytes wait, so that the delay does not limit throughput.
        in_transit: queue.Queue[tuple[float, bytes]] = queue.Queue(MAX_QUEUED_READS)
        delivering = _spawn(self._deliver, in_transit, sink, direction)
        with suppress(OSError):
            if sink.family != socket.AF_UNIX:
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(READ_BYTES):
                in_transit.put((time.monotonic() + self.delay / 2, data))
        in_transit.put((0, b""))
        delivering.join()

    def _deliver(
        self, in_transit: queue.Queue[tuple[float, bytes]], sink: socket.socket, direction: str
    ) -> None:
        data = None
        while data != b"":
            due, data = in_transit.get()
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            while direction in self._held and sink in self._sockets:
                time.sleep(_HELD_POLL_SECONDS)
            with suppress(OSError):
                sink.sendall(data)
        _end(sink)


def _end(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _spawn(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="proxy", daemon=True)
    thread.start()
    return thread
