"""Group commit for new runs: those asked for while one call is in flight go together in the next."""

import asyncio
from collections import deque

import orjson

from interlock_storage import rows, rules
from interlock_storage.connections import Pool
from interlock_storage.postgres import wire
from interlock_storage.postgres.hints import Hints

MAX_RUNS_PER_CALL = 500
MAX_BYTES_PER_CALL = 16 * 2**20  # unless one run alone is larger

Asked = tuple[rows.NewRun, "asyncio.Future[rows.Created]"]


class Creation:
    def __init__(self, pool: Pool, hints: Hints) -> None:
        self._pool = pool
        self._hints = hints
        self._waiting: deque[Asked] = deque()  # one for each suspended caller
        self._writer: asyncio.Task[None] | None = None

    def create(self, run: rows.NewRun) -> "asyncio.Future[rows.Created]":
        rules.check_history(run)
        created: asyncio.Future[rows.Created] = asyncio.get_running_loop().create_future()
        self._waiting.append((run, created))
        if self._writer is None:
            self._writer = asyncio.create_task(self._keep_writing())
        return created

    async def close(self) -> None:
        """Once the pool is closed, this takes no time."""
        if self._writer:
            await self._writer

    async def _keep_writing(self) -> None:
        try:
            while group := self._gather():
                try:
                    await self._write(group)
                except Exception as error:
                    # Those behind would each wait out a time-out of their own.
                    _fail([*group, *self._waiting], error)
        finally:
            self._writer = None

    def _gather(self) -> list[Asked]:
        group: list[Asked] = []
        size = 0
        while self._waiting and len(group) < MAX_RUNS_PER_CALL and size < MAX_BYTES_PER_CALL:
            run, created = self._waiting.popleft()
            if not created.done():
                group.append((run, created))
                size += sum(len(c.body) for c in run.history.chunks) + sum(
                    map(len, run.history.blobs.values())
                )
        return group

    async def _write(self, group: list[Asked]) -> None:
        try:
            arguments = wire.new_runs([run for run, _ in group])
            reply = await self._pool.value("SELECT interlock.create_runs($1, $2)", *arguments)
        except rows.Refused as error:
            if len(group) == 1:
                _fail(group, error)
            else:
                await self._write(group[: len(group) // 2])
                await self._write(group[len(group) // 2 :])
            return
        results = sorted(orjson.loads(reply))
        for (run, created), (_, *result) in zip(group, results, strict=True):
            if result[0] is None:
                _fail([(run, created)], rules.backlog_full(run))
            elif not created.done():
                created.set_result(rows.Created(*result))
        if any(new and not owned for *_, new, owned in results):
            self._hints.send("work")
        self._hints.send("runs")


def _fail(group: list[Asked], error: Exception) -> None:
    for _, created in group:
        if not created.done():
            created.set_exception(error)
