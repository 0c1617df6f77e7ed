"""SIGINT and SIGTERM as a request to stop gently, for a command that has calls to finish."""

import asyncio
import contextlib
import signal
from collections.abc import Iterator

import click

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def stop_requests() -> Iterator[asyncio.Event]:
    """The first signal sets the event. A second cancels the block, which ends as `click.Abort`."""
    loop, task, stop = asyncio.get_running_loop(), asyncio.current_task(), asyncio.Event()
    assert task is not None

    def heard() -> None:
        if stop.is_set():
            task.cancel()
        stop.set()

    for number in _SIGNALS:
        loop.add_signal_handler(number, heard)
    try:
        yield stop
    except asyncio.CancelledError:
        if not stop.is_set():
            raise
        raise click.Abort from None
    finally:
        for number in _SIGNALS:
            loop.remove_signal_handler(number)
