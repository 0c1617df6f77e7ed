"""DBOS, tuned, in each form that may be its fastest."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dbos import DBOS, SetWorkflowID

from benchmarks.engines import work
from benchmarks.jobs import Job

_TUNING = {"max_executor_threads": 4, "db_engine_kwargs": {"pool_pre_ping": False}}
_jobs: list[Job] = []  # so that a graph is code here too, and is not stored with each run

_step = DBOS.step()(work.perform)
_plain_step = DBOS.step()(work.instant)
_charge = DBOS.step()(work.charge)


@DBOS.workflow()
async def _concurrent(value: int) -> list[int]:
    return await work.walk(_jobs[-1], value, _step)


@DBOS.workflow()
def _sequential(value: int) -> list[int]:
    for node in range(len(_jobs[-1].nodes)):
        value = _plain_step(value, node)
    return [value]


@DBOS.workflow()
async def _pay(ledger: str) -> None:
    await _charge(ledger)


class Dbos:
    async def prepare(self, job: Job) -> dict[str, work.Runner]:
        _jobs[:] = [job]
        forms: dict[str, work.Runner] = {"async functions": _concurrent}
        if job.shape == "chain":
            forms["plain functions"] = lambda value: asyncio.to_thread(_sequential, value)
        return forms

    async def charge(self, ledger: str) -> str:
        """Called again after the kill, it waits for the workflow that the launch recovered."""
        if await DBOS.get_workflow_status_async(ledger) is None:
            with SetWorkflowID(ledger):
                await _pay(ledger)
        await (await DBOS.retrieve_workflow_async(ledger)).get_result()
        return "succeeded"


@asynccontextmanager
async def open_engine(url: str, tuned: bool = True) -> AsyncIterator[Dbos]:
    settings = {"name": "benchmark", "system_database_url": url, "enable_otlp": False, "log_level": "ERROR"}
    DBOS(config=settings | (_TUNING if tuned else {}))
    DBOS.launch()
    try:
        yield Dbos()
    finally:
        DBOS.destroy()
