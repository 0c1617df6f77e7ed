"""Two tools that only take time, so that the dashboard has something to show. Put yours in their place."""

import asyncio
import random

from interlock import Transient, tool


@tool(effect="read_only")
async def measure(shelf: str) -> int:
    """Count a shelf's stock, failing now and then."""
    await asyncio.sleep(random.uniform(0.05, 0.3))
    if random.random() < 0.05:
        raise Transient("the scanner is busy")
    return random.randrange(100)


@tool(effect="idempotent", resources=["shelf/{shelf}"])
async def record(shelf: str, count: int) -> int:
    """Pretend to store a shelf's count, one run at a time."""
    await asyncio.sleep(0.2)
    return count
