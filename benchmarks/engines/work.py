"""What every engine's tasks do, with a record of the calls that is kept apart from the engine."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from time import monotonic

from benchmarks.jobs import HOLD, Call, Job

Runner = Callable[[int], Awaitable[Sequence[int]]]  # from a run's input to the outputs of its leaves

calls: list[Call] = []
held: list[int] = []
released = asyncio.Event()


def instant(value: int, node: int) -> int:
    now = monotonic()
    calls.append(Call(value, node, now, now))
    return value + 1


async def perform(value: int, node: int, seconds: float = 0.0) -> int:
    started = monotonic()
    if seconds == HOLD:
        held.append(value)
        await released.wait()
    elif seconds:
        await asyncio.sleep(seconds)
    calls.append(Call(value, node, started, monotonic()))
    return value + 1


async def charge(ledger: str) -> None:
    """The bank takes the money, and its first reply never comes."""
    first = not os.path.exists(ledger)
    with open(ledger, "a") as file:
        file.write("charged\n")
    if first:
        await asyncio.Event().wait()


async def walk(job: Job, value: int, call: Callable[[int, int, float], Awaitable[int]]) -> list[int]:
    """For an engine whose workflows are code: call each node as soon as its parents have ended."""
    if job.shape == "chain":
        for place, node in enumerate(job.nodes):
            value = await call(value, place, node.seconds)
        return [value]
    if job.shape == "fan":
        return await asyncio.gather(*(call(value, at, node.seconds) for at, node in enumerate(job.nodes)))

    async def visit(place: int) -> int:
        inputs = [await tasks[parent] for parent in job.nodes[place].after]
        return await call(inputs[0] if inputs else value, place, job.nodes[place].seconds)

    tasks = [asyncio.create_task(visit(place)) for place in range(len(job.nodes))]
    outputs = await asyncio.gather(*tasks)
    return [outputs[leaf] for leaf in job.leaves]
