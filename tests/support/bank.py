"""A real HTTP bank with its own ledger. It does not de-duplicate: a call that arrives twice applies twice.

with Bank() as bank:
    stall = bank.stall("order-1/charge", applied=True)      # the next such call applies, and gets no reply
    ...                                                     # workers run with `bank.env()` and `CONFIG`
    stall.drop()                                            # or `release()`
    assert bank.count("order-1/charge") == 1

A call is named `<order>/<kind>`. Its tools are in `bank_tools`.
"""

import json
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

CONFIG = """
tools = ["tests.support.bank_tools"]

[[standing_approvals]]
name = "charges"
tool = "charge"

[[standing_approvals]]
name = "blind-charges"
tool = "blind_charge"
"""
MAX_WAITING_CONNECTIONS = 1024


@dataclass(slots=True)
class Entry:
    """One call that applied. The bank was busy with it from `began` to `ended`."""

    name: str
    account: str
    key: str
    token: int | None
    pid: int
    began: float = 0.0
    ended: float = 0.0


@dataclass
class Stall:
    applied: bool
    reached: bool = False
    dropped: bool = False
    over: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.over.set()

    def drop(self) -> None:
        """Hang up, and do nothing more."""
        self.dropped = True
        self.over.set()

    def goes_on(self) -> bool:
        self.reached = True
        self.over.wait()
        return not self.dropped


class Bank:
    """While `careful`, it honours idempotency keys and fencing tokens. A call takes `seconds`."""

    def __init__(self, seconds: float = 0.0) -> None:
        self.ledger: list[Entry] = []
        self.written: set[str] = set()  # the names in the ledger, but for reads
        self.careful = False
        self.turned_away: Counter[str] = Counter()
        self._seconds = seconds
        self._lock = threading.Lock()
        self._keys: set[str] = set()
        self._tokens: dict[str, int] = {}
        self._stalls: list[tuple[str, Stall]] = []
        self._server = _Server(("127.0.0.1", 0), _Teller)
        self._server.bank = self

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), name="bank", daemon=True).start()
        return self

    def __exit__(self, *failure: object) -> None:
        for _, stall in self._stalls:
            stall.drop()
        self._server.shutdown()
        self._server.server_close()

    def env(self, timeout: float = 60, pause: float = 0) -> dict[str, str]:
        """For a worker. Each tool gets this `timeout`, and waits for `pause` before it sends its call."""
        address = f"127.0.0.1:{self._server.server_port}"
        return {"BANK_ADDRESS": address, "BANK_TIMEOUT": str(timeout), "BANK_PAUSE": str(pause)}

    def stall(self, name: str, *, applied: bool = False) -> Stall:
        """Keep the next call of that name waiting, before it applies or after."""
        self._stalls.append((name, stall := Stall(applied)))
        return stall

    def entries(self, name: str) -> list[Entry]:
        return [entry for entry in self.ledger if entry.name == name]

    def count(self, name: str) -> int:
        return len(self.entries(name))

    def find(self, key: str) -> HTTPStatus:
        return HTTPStatus.OK if key in self._keys else HTTPStatus.NOT_FOUND

    def enter(self, entry: Entry) -> HTTPStatus | None:
        """None is no reply."""
        stall = next((each for name, each in self._stalls if name == entry.name and not each.reached), None)
        if stall and not stall.applied and not stall.goes_on():
            return None
        entry.began = time.monotonic()
        time.sleep(self._seconds)
        status = self._apply(entry)
        return None if stall and stall.applied and not stall.goes_on() else status

    def _apply(self, entry: Entry) -> HTTPStatus:
        with self._lock:
            entry.ended = time.monotonic()
            highest = self._tokens.get(entry.account, 0)
            if self.careful:
                entry.began = entry.ended  # it checks and applies in one step
                if entry.key in self._keys:
                    self.turned_away["known key"] += 1
                    return HTTPStatus.OK
                if entry.token is not None and entry.token < highest:
                    self.turned_away["stale token"] += 1
                    return HTTPStatus.CONFLICT
            self._tokens[entry.account] = max(highest, entry.token or 0)
            self._keys.add(entry.key)
            self.ledger.append(entry)
            if not entry.name.endswith("/look"):
                self.written.add(entry.name)
            return HTTPStatus.OK


class _Server(ThreadingHTTPServer):
    request_queue_size = MAX_WAITING_CONNECTIONS
    bank: Bank

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # its callers are killed all the time
            super().handle_error(request, client_address)


class _Teller(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self._answer(self.server.bank.find(self.path.removeprefix("/entries/")))

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"] or 0)
        if size and len(body := self.rfile.read(size)) == size:
            self._answer(self.server.bank.enter(Entry(**json.loads(body))))

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, status: HTTPStatus | None) -> None:
        if status:
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()
