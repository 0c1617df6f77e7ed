"""What happens to the cost of a task under contention, and with ten times as much of each thing."""

from collections.abc import Callable
from functools import partial

from benchmarks.bench import ENGINES, Bench, Group, microseconds_a_task, tasks_a_second
from benchmarks.groups.rivals import write_chain
from benchmarks.jobs import HOLD, Call, Job, Node, chain, check, fan
from benchmarks.results import Figure, Row
from benchmarks.targets import OURS, faster_than_rival, grows_at_most, stays_under


async def locked_writes(bench: Bench) -> list[Row]:
    runs = bench.size(300, 4)
    entries = {ENGINES[name]: (name, write_chain(bench)) for name in bench.rivals}
    cases = {"one resource": (1, 1), f"{runs} resources": (runs, 4)}
    for case, (resources, _) in cases.items():
        entries[case] = ("interlock", chain(3, runs=runs, writes=True, resources=resources))
    figures = await bench.race(entries, tasks_a_second, 3)
    rivals = {label: figure for label, figure in figures.items() if label not in cases}
    title = "{} runs of 3 writes to {}, against the rivals' chain of writes"
    return [
        faster_than_rival(Row(title.format(runs, case), "tasks/s", {OURS: figures[case], **rivals}), least)
        for case, (_, least) in cases.items()
    ]


async def tenfold(
    title: str, job_of: Callable[[int], Job], size: int, most: float, repeats: int, bench: Bench
) -> list[Row]:
    size = bench.size(size, 3)
    entries = {f"{count:,}": ("interlock", job_of(count)) for count in (size, size * 10)}
    figures = await bench.race(entries, microseconds_a_task, repeats)
    return [grows_at_most(Row(title, "µs a task", figures), most)]


async def checking(bench: Bench) -> list[Row]:
    async def sample(job: Job) -> float:
        return microseconds_a_task(job, await (await bench.engine("interlock")).ask("check", job=job))

    size = bench.size(10_000, 10)
    samplers = {f"{count:,}": partial(sample, chain(count)) for count in (size, size * 10)}
    figures = await bench.interleave(samplers, 1)
    return [grows_at_most(Row("Nodes in a plan that is checked", "µs a node", figures), 1.5)]


async def in_flight(bench: Bench) -> list[Row]:
    job = fan(10, HOLD, runs=bench.size(1000, 3))
    async with bench.process("interlock", worker={"concurrency": job.tasks}) as worker:
        idle = await worker.ask("memory")
        runs = await worker.ask("start", job=job)
        await worker.ask("held", count=job.tasks)
        await worker.ask("release")
        outputs = await worker.ask("finish", job=job, runs=runs)
        peak = await worker.ask("memory", peak=True)
        check(job, [Call(*call) for call in await worker.ask("calls")], outputs)
    title = f"One worker's memory with {job.tasks:,} tasks in flight"
    return [stays_under(Row(title, "MB", {"idle": Figure([idle]), "peak": Figure([peak])}), 300)]


def _runs(count: int) -> Job:
    return chain(10, runs=count)


def _waiters(count: int) -> Job:
    return chain(1, runs=count, writes=True, resources=1)


def _map(count: int) -> Job:
    return Job("map", [Node()] * count)


GROUP = Group(
    "At scale",
    {
        "locks": locked_writes,
        "wider": partial(tenfold, "Nodes in a fan", fan, 1000, 1.3, 3),
        "longer": partial(tenfold, "Nodes in a chain", chain, 300, 1.3, 3),
        "more-runs": partial(tenfold, "Concurrent runs of 10 reads", _runs, 300, 1.3, 3),
        "waiters": partial(tenfold, "Runs that wait for one lock", _waiters, 200, 1.3, 3),
        "map": partial(tenfold, "Items in a map", _map, 10_000, 1.5, 1),
        "check": checking,
        "in-flight": in_flight,
    },
)
