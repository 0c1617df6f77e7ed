"""What a task costs Postgres, and from that an estimate of where one database ends."""

from dataclasses import replace

from benchmarks.bench import ENGINES, Bench, Group
from benchmarks.jobs import Job, chain
from benchmarks.postgres import connected
from benchmarks.results import Figure, Row

CORES, WAL_BYTES_A_SECOND = 8, 100e6  # of the server that the estimate is for
_UNITS = {"Stored": "bytes a task", "WAL": "bytes a task", "Postgres CPU": "µs a task"}
_WAL = "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8"
_STORED = """
SELECT sum(pg_total_relation_size(oid))::float8 FROM pg_class
WHERE relkind = 'r' AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')"""


async def reads(bench: Bench) -> list[Row]:
    return await _rows(bench, "reads", chain(10, runs=bench.size(200, 5)))


async def writes(bench: Bench) -> list[Row]:
    return await _rows(bench, "writes", chain(10, runs=bench.size(200, 5), writes=True))


async def _rows(bench: Bench, kind: str, job: Job) -> list[Row]:
    rows = {
        cost: Row(
            f"{cost}, in concurrent runs of 10 {kind}", unit, {ENGINES[e]: Figure() for e in bench.engines}
        )
        for cost, unit in _UNITS.items()
    }
    for name in bench.engines:
        stored, wal, cpu = (row.figures[ENGINES[name]] for row in rows.values())
        locked = replace(job, resources=job.runs) if job.writes and name == "interlock" else job
        with stored.measuring():
            await _measure(bench, name, locked, stored, wal, cpu)
        if stored.problem:
            wal.problem = cpu.problem = stored.problem
    estimates = {
        label: _estimate(figure, rows["Postgres CPU"].figures[label])
        for label, figure in rows["WAL"].figures.items()
    }
    title = f"An estimate: {kind} that fill {CORES} cores, or {WAL_BYTES_A_SECOND / 1e6:.0f} MB/s of WAL"
    return [*rows.values(), Row(title, "tasks/s", estimates)]


async def _measure(bench: Bench, name: str, job: Job, stored: Figure, wal: Figure, cpu: Figure) -> None:
    # A process to itself, since an idle engine's polling would count against the others.
    async with bench.process(name) as engine, connected(engine.url) as connection:
        form = await engine.warm_up(job)
        before = [await connection.fetchval(query) for query in (_STORED, _WAL)]
        with cpu.measuring():
            began = bench.postgres.cpu_seconds()
        tasks, seconds = 0, 0.0
        while seconds < bench.size(1.5, 1e-9):  # CPU time is counted in hundredths of a second
            seconds += await engine.time(job, form)
            tasks += job.tasks
        with cpu.measuring():
            cpu.samples.append((bench.postgres.cpu_seconds() - began) / tasks * 1e6)
        for figure, query, earlier in zip((stored, wal), (_STORED, _WAL), before, strict=True):
            figure.samples.append((await connection.fetchval(query) - earlier) / tasks)


def _estimate(wal: Figure, cpu: Figure) -> Figure:
    if not (wal.value and cpu.value):
        return Figure(problem=wal.problem or cpu.problem)
    return Figure([min(CORES * 1e6 / cpu.value, WAL_BYTES_A_SECOND / wal.value)])


GROUP = Group("What a task costs Postgres", {"read-costs": reads, "write-costs": writes})
