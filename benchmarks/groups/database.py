"""Starting and claiming runs in a database that is full, or whose vacuum is held back."""

import asyncio
from collections.abc import Mapping
from functools import partial

from benchmarks.bench import Bench, Group, microseconds_a_task, milliseconds
from benchmarks.jobs import NoFigure, chain
from benchmarks.postgres import Connection, connected
from benchmarks.processes import Engine
from benchmarks.results import Figure, Row
from benchmarks.targets import grows_at_most, stays_under

FEW_AT_ONCE = {"max_runs": 20}  # so that a backlog takes many claims
LOOK_SECONDS = 0.005
_COPY_ID = "$1::text || lpad(n::text, 7, '0')"
_RENAMED_HISTORY = f"convert_to(replace(convert_from(body, 'UTF8'), $1, {_COPY_ID}), 'UTF8')"
_BLOCKED_CLAIMS = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ 'interlock\\.claim'"""


async def full(bench: Bench) -> list[Row]:
    finished, parked = bench.size((1_000_000, 100_000), (200, 20))
    start = chain(1, runs=bench.size(100, 3), together=False)
    async with bench.postgres.database() as url:
        last_parked = await _seed(bench, url, finished, parked)
        async with (
            bench.process("interlock", worker=FEW_AT_ONCE) as on_empty,
            bench.process("interlock", url, worker=FEW_AT_ONCE) as on_full,
        ):
            workers = {"empty": on_empty, "full": on_full}
            starts = await bench.race({label: (w, start) for label, w in workers.items()}, milliseconds, 5)
            claims = await _claims(bench, workers)
            memory = await bench.interleave({k: partial(w.ask, "memory") for k, w in workers.items()}, 1)
            if (state := await on_full.ask("wake", run=last_parked)) != "succeeded":
                raise NoFigure(f"failed its check: a seeded run is {state} after its signal")
    among = f"among {finished:,} finished and {parked:,} parked runs"
    return [
        grows_at_most(Row(f"A one-node run, from start to result, {among}", "ms", starts), 1.3),
        grows_at_most(Row(f"Claiming and running queued runs {among}", "µs a run", claims), 1.3),
        grows_at_most(Row(f"A worker's memory {among}", "MB", memory), 1.05),
    ]


async def vacuum_held_back(bench: Bench) -> list[Row]:
    load = chain(1, runs=bench.size(10_000, 30))
    async with (
        bench.process("interlock", worker=FEW_AT_ONCE) as on_fresh,
        bench.process("interlock", worker=FEW_AT_ONCE) as on_held,
        connected(on_held.url) as report,
        connected(on_held.url) as watcher,
    ):
        await report.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        await on_held.ask("backlog", job=load)
        claims = await _claims(bench, {"fresh": on_fresh, "held back": on_held})
        blocked = await _blocked_claims(bench, on_held, watcher)
    title = f"Claiming and running queued runs after {load.runs:,} under one long transaction"
    return [
        grows_at_most(Row(title, "µs a run", claims), 1.3),
        stays_under(Row("Claims seen waiting for a lock while those are pruned", "claims", blocked), 1),
    ]


async def _claims(bench: Bench, workers: Mapping[str, Engine]) -> dict[str, Figure]:
    job = chain(1, runs=bench.size(500, 30))

    async def sample(worker: Engine) -> float:
        return microseconds_a_task(job, await worker.ask("backlog", job=job))

    for worker in workers.values():
        await worker.warm_up(job)
    return await bench.interleave({label: partial(sample, worker) for label, worker in workers.items()}, 5)


async def _blocked_claims(bench: Bench, worker: Engine, watcher: Connection) -> dict[str, Figure]:
    job = chain(1, runs=bench.size(2000, 30))
    working = asyncio.create_task(worker.ask("backlog", job=job, pruning=True))
    blocked = looks = 0
    while not working.done():
        blocked += await watcher.fetchval(_BLOCKED_CLAIMS)
        looks += 1
        await asyncio.wait([working], timeout=LOOK_SECONDS)
    working.result()
    return {f"in {looks:,} looks": Figure([blocked])}


async def _seed(bench: Bench, url: str, finished: int, parked: int) -> str:
    """Copy one real run of each kind, and give the id of a parked copy."""
    async with bench.process("interlock", url) as worker:
        (done,) = await worker.ask("start", job=chain(1))
        await worker.ask("finish", job=chain(1), runs=[done])
        waiting = await worker.ask("park")
    async with connected(url) as connection:
        await _copy(connection, "runs", "id", done, finished)
        await _copy(connection, "runs", "id", waiting, parked)
        await _copy(connection, "chunks", "run", done, finished, body="''::bytea")
        await _copy(connection, "chunks", "run", waiting, parked, body=_RENAMED_HISTORY)
        await connection.execute("VACUUM ANALYZE")
    return f"{waiting}{parked:07}"


async def _copy(connection: Connection, table: str, key: str, run: str, copies: int, **changed: str) -> None:
    listed = await connection.fetch(
        "SELECT column_name FROM information_schema.columns "
        "WHERE table_schema = 'interlock' AND table_name = $1 AND is_identity = 'NO'",
        table,
    )
    columns = [column["column_name"] for column in listed]
    changed[key] = _COPY_ID
    changed |= {time: f"{time} - ($2 - n) / 1000.0" for time in ("created_at", "ended_at")}
    await connection.execute(
        f"WITH one AS MATERIALIZED (SELECT * FROM interlock.{table} WHERE {key} = $1) "
        f"INSERT INTO interlock.{table} ({', '.join(columns)}) "
        f"SELECT {', '.join(changed.get(column, column) for column in columns)} "
        "FROM generate_series(1, $2::int) n, one",
        run,
        copies,
    )


GROUP = Group("A full database", {"million": full, "vacuum": vacuum_held_back})
