"""Waiting on a condition, in place of a sleep."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any

POLL_SECONDS = 0.02


async def until(condition: Callable[[], Any], timeout: float = 60) -> Any:
    """Give the first truthy value of `condition`, which may be plain or async."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"{condition} still gave {value!r} after {timeout}s")
        await asyncio.sleep(POLL_SECONDS)
