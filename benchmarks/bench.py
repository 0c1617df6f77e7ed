"""What a group of rows measures with: the engines' processes, the sizes, and interleaved repeats."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.graphs import Graph
from benchmarks.jobs import Job, NoFigure
from benchmarks.postgres import Postgres
from benchmarks.processes import Engine, engine_process
from benchmarks.results import Figure, Row
from benchmarks.rival_environment import rivals_python

ENGINES = {"interlock": "Interlock", "langgraph": "LangGraph", "dbos": "DBOS", "limit": "The limit"}
RIVALS = ("langgraph", "dbos")

T = TypeVar("T")
Sampler = Callable[[], Awaitable[float]]
Reading = Callable[[Job, float], float]  # from a job and its seconds to a figure


def tasks_a_second(job: Job, seconds: float) -> float:
    return job.tasks / seconds


def microseconds_a_task(job: Job, seconds: float) -> float:
    return seconds / job.tasks * 1e6


def milliseconds(job: Job, seconds: float) -> float:
    return seconds * 1000


@dataclass
class Bench:
    postgres: Postgres
    engines: Sequence[str]
    graphs: Mapping[str, Graph]
    tiny: bool
    repeats: int | None
    say: Callable[[str], None]
    stack: AsyncExitStack  # ends with the group
    _shared: dict[str, Engine | NoFigure] = field(default_factory=dict)

    def size(self, full: T, tiny: T) -> T:
        return tiny if self.tiny else full

    @property
    def rivals(self) -> list[str]:
        return [name for name in RIVALS if name in self.engines]

    @asynccontextmanager
    async def process(self, name: str, url: str | None = None, **options: Any) -> AsyncIterator[Engine]:
        """A process of the caller's own; with no URL, on a database of its own."""
        python = await asyncio.to_thread(rivals_python, self.say) if name in RIVALS else Path(sys.executable)
        async with AsyncExitStack() as stack:
            url = url or await stack.enter_async_context(self.postgres.database())
            yield await stack.enter_async_context(engine_process(python, name, url, **options))

    async def engine(self, name: str) -> Engine:
        """The process that all rows of the group share."""
        if name not in self._shared:
            try:
                self._shared[name] = await self.stack.enter_async_context(self.process(name))
            except NoFigure as error:
                self._shared[name] = error
        if isinstance(found := self._shared[name], NoFigure):
            raise found
        return found

    async def interleave(self, samplers: Mapping[str, Sampler], repeats: int) -> dict[str, Figure]:
        """Take turns, starting each round one further on, so that a slow minute falls on all alike."""
        labels = list(samplers)
        figures = {label: Figure() for label in labels}
        for lap in range(self.repeats or self.size(repeats, 1)):
            first = lap % len(labels)
            for label in labels[first:] + labels[:first]:
                if not (figure := figures[label]).problem:
                    with figure.measuring():
                        figure.samples.append(await samplers[label]())
        return figures

    async def race(
        self,
        entries: Mapping[str, tuple[str | Engine, Job]],
        reading: Reading,
        repeats: int,
        warm_up: Job | None = None,
    ) -> dict[str, Figure]:
        """Time each job on its engine, in the form that was fastest while it warmed up."""
        forms: dict[str, str] = {}

        async def sample(label: str) -> float:
            engine, job = entries[label]
            process = await self.engine(engine) if isinstance(engine, str) else engine
            if label not in forms:
                forms[label] = await process.warm_up(warm_up or job)
            return reading(job, await process.time(job, forms[label]))

        figures = await self.interleave({label: partial(sample, label) for label in entries}, repeats)
        for label, form in forms.items():
            figures[label].note = form
        return figures


Measure = Callable[[Bench], Awaitable[list[Row]]]


@dataclass(frozen=True)
class Group:
    title: str
    rows: Mapping[str, Measure]
