"""The `interlock` command, as a user runs it.

interlock("runs", "list", "--json").json         in this process, from a test that is not async
with launched("run", "plan.yaml") as command:    a real process, killed on the way out
    command.until_it_says("Running")
    command.finish().status
"""

import io
import json
import logging
import os
import pty
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from interlock.cli.entry import invoke
from interlock_storage.embedded.watcher import wait_until
from tests.support.daemon import PATIENCE, REPOSITORY

INTERLOCK = [sys.executable, "-m", "interlock"]


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        """Fails unless standard output is exactly one document."""
        return json.loads(self.out)


def interlock(*arguments: object, stdin: bytes = b"", expect: int | None = 0) -> Result:
    """Fails unless it exits with `expect`, if that is not None."""
    out, err = io.StringIO(), io.StringIO()
    with _logging_restored():
        status = invoke([*map(str, arguments)], io.TextIOWrapper(io.BytesIO(stdin)), out, err)
    assert expect in (None, status), f"status {status}:\n{out.getvalue()}\n{err.getvalue()}"
    return Result(status, out.getvalue(), err.getvalue())


class Launched:
    """At a terminal, `err` holds what the terminal was sent."""

    def __init__(self, process: subprocess.Popen[bytes], out: IO[bytes], err: IO[bytes]) -> None:
        self.process = process
        self.keyboard = -1
        self.screen: threading.Thread | None = None
        self._out, self._err = out, err

    @property
    def out(self) -> str:
        return Path(self._out.name).read_text(errors="replace")

    @property
    def err(self) -> str:
        return Path(self._err.name).read_text(errors="replace")

    def until(self, condition: Callable[[], Any]) -> None:
        wait_until(lambda: self.process.poll() is not None or condition(), PATIENCE)
        assert condition(), f"status {self.process.poll()}:\n{self.out}\n{self.err}"

    def until_it_says(self, text: str, times: int = 1) -> None:
        self.until(lambda: self.err.count(text) >= times)

    def type(self, text: str) -> None:
        os.write(self.keyboard, text.encode())

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def finish(self, expect: int | None = 0) -> Result:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE)
        status = self.process.returncode
        assert status is not None and expect in (None, status), f"status {status}:\n{self.out}\n{self.err}"
        if self.screen:
            self.screen.join(PATIENCE)
        return Result(status, self.out, self.err)


@contextmanager
def launched(
    *arguments: object, env: Mapping[str, str] | None = None, terminal: bool = False
) -> Iterator[Launched]:
    """With `terminal`, its standard input and error are a pseudo-terminal."""
    with ExitStack() as stack:
        out, err = (stack.enter_context(tempfile.NamedTemporaryFile(buffering=0)) for _ in range(2))
        ours, theirs = pty.openpty() if terminal else (None, None)
        process = subprocess.Popen(
            [*INTERLOCK, *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(REPOSITORY), "TERM": "xterm", **(env or {})},
            stdin=theirs or subprocess.DEVNULL,
            stdout=out,
            stderr=theirs or err,
            start_new_session=True,
        )
        command = Launched(process, out, err)
        if ours and theirs:
            os.close(theirs)
            stack.callback(os.close, ours)
            command.keyboard = ours
            command.screen = threading.Thread(target=_copy, args=(ours, err), daemon=True)
            command.screen.start()
            stack.callback(command.screen.join, PATIENCE)
        try:
            yield command
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _copy(terminal: int, to: IO[bytes]) -> None:
    with suppress(OSError):  # the other end has closed
        while piece := os.read(terminal, 65536):
            to.write(piece)


@contextmanager
def _logging_restored() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in (None, "interlock", "interlock.runs")]
    before = [(logger.level, logger.disabled, [*logger.handlers]) for logger in loggers]
    try:
        yield
    finally:
        for logger, (level, disabled, handlers) in zip(loggers, before, strict=True):
            logger.setLevel(level)
            logger.disabled, logger.handlers = disabled, handlers
