"""What the graph buys: the same work on Interlock as a loop, in waves, and on the ready set."""

import asyncio

from benchmarks.bench import Bench, Group
from benchmarks.graphs import Graph, as_loop, critical_path, in_waves, scaled
from benchmarks.jobs import Job, fan
from benchmarks.results import Figure, Row, number, ratio

MAX_LOOPS_AT_ONCE = 6


async def schedules(bench: Bench) -> list[Row]:
    seconds, rows = bench.size(1.5, 0.05), []
    room = asyncio.Semaphore(MAX_LOOPS_AT_ONCE)
    loops = await asyncio.gather(*(_loop(bench, graph, room) for graph in bench.graphs.values()))
    for (name, graph), loop in zip(bench.graphs.items(), loops, strict=True):
        ready = scaled(graph, seconds)
        graphs = {"Waves": in_waves(ready), "Ready set": ready}
        entries = {label: ("interlock", Job("graph", nodes)) for label, nodes in graphs.items()}
        figures = {"Loop": loop} | await bench.race(entries, lambda _, took: took / seconds, 1, fan(10))
        row = Row(f"{name}: {len(graph):,} nodes", "critical paths", figures)
        gains = [ratio(figures[label], figures["Ready set"]) or 0 for label in ("Loop", "Waves")]
        if all(gains):
            row.comparison = f"{number(gains[0])} and {number(gains[1])} times the ready set"
        rows.append(row)
    return rows


async def _loop(bench: Bench, graph: Graph, room: asyncio.Semaphore) -> Figure:
    """A loop would take minutes, so its sleeps are shorter. It mostly sleeps, so loops run side by side."""
    seconds = bench.size(20.0, 0.2)
    critical = seconds * critical_path(graph) / critical_path(as_loop(graph))
    figure = Figure()
    with figure.measuring():
        async with room, bench.process("interlock") as worker:
            await worker.warm_up(fan(10))
            figure.samples.append(await worker.time(Job("chain", scaled(as_loop(graph), seconds))) / critical)
    return figure


GROUP = Group("A loop, waves and the ready set", {"schedules": schedules})
