"""One HTTP connection, with the limits that uvicorn's parser lacks. They apply before any token is seen."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from interlock.api.problems import problem

MAX_HEAD_BYTES = 64 * 1024
HEAD_WITHIN = 30.0


class Connection(HttpToolsProtocol):
    _pending = 0  # bytes since the parser last finished something
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(HEAD_WITHIN, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._pending += len(data)
        super().data_received(data)
        if self._pending > MAX_HEAD_BYTES:
            self._refuse(431, f"The URL and headers are larger than {MAX_HEAD_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._timer = self._timer or self.loop.call_later(HEAD_WITHIN, self.transport.close)

    def on_headers_complete(self) -> None:
        self._pending = 0
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "This is not a valid HTTP/1.1 request. Use http://, and percent-encode the URL.")

    def _refuse(self, status: int, detail: str) -> None:
        if not self.transport.is_closing():
            reply = problem(status, detail, {"Connection": "close"})
            headers = b"".join(b"%b: %b\r\n" % header for header in reply.raw_headers)
            self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + reply.body)
            self.transport.close()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
