"""LangGraph on its Postgres checkpointer, in each form that journals every step and may be its fastest."""

import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypedDict

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph

from benchmarks.engines import work
from benchmarks.jobs import Job

_step = task(work.perform)


class Progress(TypedDict):
    value: int
    node: int


class Payment(TypedDict):
    ledger: str


class LangGraph:
    def __init__(self, saver: AsyncPostgresSaver) -> None:
        self._saver = saver

    async def prepare(self, job: Job) -> dict[str, work.Runner]:
        # The functional API starts a step before its parent is committed, even with "sync".
        forms = {} if job.writes else {"functional API": self._functional(job)}
        if job.shape == "chain":
            forms["looping StateGraph"] = self._looping(job, "sync" if job.writes else "async")
        return forms

    async def charge(self, ledger: str) -> str:
        """With default settings; called again after the kill, it goes on with the same thread."""

        async def pay(state: Payment) -> None:
            await work.charge(state["ledger"])

        graph = StateGraph(Payment).add_node(pay).add_edge(START, "pay").compile(checkpointer=self._saver)
        thread = {"configurable": {"thread_id": ledger}}
        begun = (await graph.aget_state(thread)).next
        await graph.ainvoke(None if begun else {"ledger": ledger}, thread)
        return "succeeded"

    def _functional(self, job: Job) -> work.Runner:
        async def workflow(value: int) -> list[int]:
            return await work.walk(job, value, _step)

        # "exit" would be quicker, but saves nothing until the run ends.
        graph = entrypoint(checkpointer=self._saver)(workflow)
        return lambda value: graph.ainvoke(value, _new_thread(job), durability="async")

    def _looping(self, job: Job, durability: str) -> work.Runner:
        async def step(state: Progress) -> Progress:
            return {"value": await work.perform(state["value"], state["node"]), "node": state["node"] + 1}

        async def onward(state: Progress) -> Any:
            return "step" if state["node"] < len(job.nodes) else END

        loop = StateGraph(Progress).add_node(step).add_edge(START, "step")
        graph = loop.add_conditional_edges("step", onward).compile(checkpointer=self._saver)

        async def run(value: int) -> list[int]:
            ended = await graph.ainvoke({"value": value, "node": 0}, _new_thread(job), durability=durability)
            return [ended["value"]]

        return run


def _new_thread(job: Job) -> dict[str, Any]:
    return {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": len(job.nodes) + 10}


@asynccontextmanager
async def open_engine(url: str, tuned: bool = True) -> AsyncIterator[LangGraph]:
    """Its tuning is all in the form of the workflow."""
    async with AsyncPostgresSaver.from_conn_string(url) as saver:
        await saver.setup()
        yield LangGraph(saver)
