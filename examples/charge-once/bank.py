"""A tiny bank. It charges for every request that it gets, even one that repeats a reference."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Bank(ThreadingHTTPServer):
    """It never answers the first request, which it books only if `books_first`."""

    def __init__(self, books_first: bool) -> None:
        super().__init__(("127.0.0.1", 0), Teller)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.books_first = books_first
        self.ledger: list[dict[str, str | int]] = []
        self.mid_charge = threading.Event()


class Teller(BaseHTTPRequestHandler):
    server: Bank

    def do_POST(self) -> None:
        bank, first = self.server, not self.server.mid_charge.is_set()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        entry = {"id": len(bank.ledger) + 1, **request}
        if bank.books_first or not first:
            bank.ledger.append(entry)
        if first:
            bank.mid_charge.set()
            self.rfile.read(1)  # until the caller has gone
        else:
            self.answer(entry)

    def do_GET(self) -> None:
        self.answer(self.server.ledger)

    def answer(self, value: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_: object) -> None:
        pass
