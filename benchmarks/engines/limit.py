"""The limit: a bare loop with group commit and no features, which waits for the disk where Interlock must."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
import orjson

from benchmarks.engines import work
from benchmarks.jobs import Job

_TABLE = "CREATE TABLE IF NOT EXISTS journal (run bigint, batch bigint, body bytea, PRIMARY KEY (run, batch))"
_APPEND = "INSERT INTO journal SELECT run, $1, body FROM unnest($2::bigint[], $3::bytea[]) AS t(run, body)"


class Limit:
    def __init__(self) -> None:
        self._runs = itertools.count()
        self._pending: dict[int, list[object]] = {}
        self._wanted = asyncio.Event()
        self._committed = asyncio.Event()

    async def prepare(self, job: Job) -> dict[str, work.Runner]:
        async def run(value: int) -> list[int]:
            number = next(self._runs)

            async def call(value: int, node: int, seconds: float) -> int:
                if job.writes:
                    await self._record(number, "intent", node, value).wait()
                output = await work.perform(value, node, seconds)
                self._record(number, "done", node, output)
                return output

            await self._record(number, "started", value).wait()
            outputs = await work.walk(job, value, call)
            await self._record(number, "ended", outputs).wait()
            return outputs

        return {"": run}

    async def write(self, connection: "asyncpg.Connection[asyncpg.Record]") -> None:
        for batch in itertools.count():
            await self._wanted.wait()
            self._wanted.clear()
            pending, committed = self._pending, self._committed
            self._pending, self._committed = {}, asyncio.Event()
            await connection.execute(_APPEND, batch, list(pending), list(map(orjson.dumps, pending.values())))
            committed.set()

    def _record(self, run: int, *event: object) -> asyncio.Event:
        self._pending.setdefault(run, []).append(event)
        self._wanted.set()
        return self._committed


@asynccontextmanager
async def open_engine(url: str) -> AsyncIterator[Limit]:
    connection, limit = await asyncpg.connect(url), Limit()
    await connection.execute(_TABLE)
    async with asyncio.TaskGroup() as tasks:
        writing = tasks.create_task(limit.write(connection))
        yield limit
        writing.cancel()
    await connection.close()
