"""Interlock, its rivals and the limit, on the same work."""

from benchmarks.bench import ENGINES, Bench, Group, Reading, milliseconds, tasks_a_second
from benchmarks.graphs import scaled
from benchmarks.jobs import Job, chain, fan
from benchmarks.results import Figure, Row
from benchmarks.targets import OURS, faster_than_rival, sooner_than_rival

NEAR_CRITICAL_PATH = 1.05


async def wide_fan(bench: Bench) -> list[Row]:
    job = fan(bench.size(1000, 10))
    figures = await _race(bench, job, tasks_a_second, 5)
    return [faster_than_rival(Row(f"A fan of {job.tasks:,} reads", "tasks/s", figures), 10)]


async def many_runs(bench: Bench) -> list[Row]:
    job = chain(10, runs=bench.size(300, 3))
    figures = await _race(bench, job, tasks_a_second, 3)
    return [faster_than_rival(Row(f"{job.runs} concurrent runs of 10 reads", "tasks/s", figures), 10)]


async def chain_of_reads(bench: Bench) -> list[Row]:
    job = chain(bench.size(300, 10))
    figures = await _race(bench, job, tasks_a_second, 7)
    title = f"A chain of {job.tasks} reads; DBOS alone commits each before the next"
    return [faster_than_rival(Row(title, "tasks/s", figures), 10)]


async def chain_of_writes(bench: Bench) -> list[Row]:
    job = write_chain(bench)
    figures = await _race(bench, job, tasks_a_second, 7)
    return [faster_than_rival(Row(f"A chain of {job.tasks} writes", "tasks/s", figures), 2)]


async def one_node(bench: Bench) -> list[Row]:
    figures = await _race(bench, chain(1, runs=bench.size(100, 3), together=False), milliseconds, 5)
    return [sooner_than_rival(Row("A one-node run, from start to result", "ms", figures), 0.5)]


async def whole_graphs(bench: Bench) -> list[Row]:
    seconds, rows = bench.size(3.0, 0.05), []
    for name, graph in bench.graphs.items():
        job = Job("graph", scaled(graph, seconds))
        figures = await _race(bench, job, lambda _, took: took / seconds, 1, warm_up=fan(10))
        title = f"{name}: {job.tasks:,} nodes, with a critical path of {seconds:g} s"
        row = sooner_than_rival(Row(title, "critical paths", figures), 1)
        row.target += f", and within {NEAR_CRITICAL_PATH} critical paths"
        if (figures.get(OURS, Figure()).value or 0) > NEAR_CRITICAL_PATH:
            row.holds = False
        rows.append(row)
    return rows


def write_chain(bench: Bench) -> Job:
    return chain(bench.size(200, 10), writes=True)


async def _race(
    bench: Bench, job: Job, reading: Reading, repeats: int, warm_up: Job | None = None
) -> dict[str, Figure]:
    return await bench.race({ENGINES[name]: (name, job) for name in bench.engines}, reading, repeats, warm_up)


GROUP = Group(
    "Against LangGraph and DBOS",
    {
        "fan": wide_fan,
        "runs": many_runs,
        "chain": chain_of_reads,
        "writes": chain_of_writes,
        "latency": one_node,
        "graphs": whole_graphs,
    },
)
