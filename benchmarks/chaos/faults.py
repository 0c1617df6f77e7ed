"""The faults. Each gives whether it struck, and leaves what it broke on its way to recovery."""

import asyncio
import inspect
import random
import signal
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.crew import Member
from benchmarks.postgres import connected

LEASE, TIMEOUT, GRACE = 1.5, 2.0, 4.0
STRIKE_WITHIN = 5.0
LOOK_EVERY = 0.01


@dataclass
class Scene:
    cluster: Cluster
    crew: Sequence[Member]
    victim: Member
    chance: random.Random


async def kill_worker(scene: Scene) -> bool:
    scene.victim.kill()
    return True


async def freeze_worker(scene: Scene) -> bool:
    """Past its lease, and within the grace that any call of its has."""
    return _freeze(scene, LEASE * scene.chance.uniform(1.5, 2))


async def freeze_worker_past_grace(scene: Scene) -> bool:
    return _freeze(scene, TIMEOUT + GRACE + scene.chance.uniform(0.5, 2))


async def partition_worker(scene: Scene) -> bool:
    """Its database falls silent for longer than its lease, and the bank does not."""
    proxies, seconds = scene.victim.proxies, LEASE * scene.chance.uniform(1.5, 2)
    lose_what_was_sent = scene.chance.random() < 0.5
    for proxy in proxies:
        proxy.hold()
    await asyncio.sleep(seconds)
    for proxy in proxies:
        if lose_what_was_sent:
            proxy.cut()
        proxy.mend()
    return True


async def cut_in_mid_commit(scene: Scene) -> bool:
    """A lock catches a batch inside Postgres. It then commits with no one left to hear of it."""
    proxies = [proxy for member in scene.crew for proxy in member.proxies]
    waiting = (
        "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'interlock.fences'::regclass AND NOT granted)"
    )
    async with connected(scene.cluster.primary.url()) as connection, connection.transaction():
        await connection.execute("LOCK TABLE interlock.fences IN EXCLUSIVE MODE")
        caught = await comes_true(lambda: connection.fetchval(waiting), STRIKE_WITHIN)
        for proxy in proxies:
            proxy.cut()
        await asyncio.sleep(scene.chance.choice([0, 0.2]))  # long enough for its repeat to race it
    return caught


async def crash_postgres(scene: Scene) -> bool:
    await asyncio.to_thread(scene.cluster.crash)
    await asyncio.sleep(scene.chance.choice([0, 0, LEASE]))
    await asyncio.to_thread(scene.cluster.primary.start)
    return True


async def promote_standby(scene: Scene) -> bool:
    await asyncio.to_thread(scene.cluster.fail_over)
    return True


async def fill_disk(scene: Scene) -> bool:
    cluster = scene.cluster
    before = cluster.refusals()
    with cluster.full_disk():
        refused = await comes_true(lambda: cluster.refusals() > before, STRIKE_WITHIN)
        await asyncio.sleep(scene.chance.uniform(0.2, 1))
    await asyncio.to_thread(cluster.primary.start)
    return refused


Fault = Callable[[Scene], Awaitable[bool]]
# Dealt like cards, so that even a short run meets each kind. The first seven are all different.
DECK: Sequence[Fault] = (
    *(kill_worker, freeze_worker, cut_in_mid_commit, crash_postgres),
    *(promote_standby, fill_disk, partition_worker),
    *(kill_worker, kill_worker, freeze_worker, cut_in_mid_commit, cut_in_mid_commit),
)
CAREFUL_DECK: Sequence[Fault] = (freeze_worker_past_grace, kill_worker, cut_in_mid_commit)


async def comes_true(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if await value if inspect.isawaitable(value := condition()) else value:
            return True
        await asyncio.sleep(LOOK_EVERY)
    return False


def _freeze(scene: Scene, seconds: float) -> bool:
    victim, daemon = scene.victim, scene.victim.daemon

    def thaw() -> None:
        daemon.signal(signal.SIGCONT)
        victim.frozen = False

    victim.frozen = True
    daemon.signal(signal.SIGSTOP)
    asyncio.get_running_loop().call_later(seconds, thaw)
    return True
