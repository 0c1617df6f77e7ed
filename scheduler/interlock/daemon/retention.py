"""Deleting old finished runs, in steps small enough that nothing else waits."""

import asyncio

from interlock.daemon.means import Means
from interlock.daemon.patience import persist

STEP = 200  # runs
EVERY = 60.0
BETWEEN_STEPS = 0.05
_FOR_EVER = 1000 * 365 * 86400.0


async def prune(means: Means) -> None:
    """Idle resource rows, old keys and long-dead workers go even where runs are kept for ever."""
    settings = means.config.retention
    keep = _FOR_EVER if settings.runs is None else settings.runs
    pause = max(min(EVERY, keep), means.config.worker.poll)
    while True:
        await asyncio.sleep(pause)
        while await persist(lambda: means.store.prune(keep, settings.keys, STEP), means.metrics) == STEP:
            await asyncio.sleep(BETWEEN_STEPS)
