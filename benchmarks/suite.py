"""Running groups of rows, and recording what they ran on."""

import os
import platform
import re
import shlex
import subprocess
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from time import monotonic

from benchmarks.bench import ENGINES, Bench
from benchmarks.graphs import Graph, generated_graphs, read_graphs
from benchmarks.groups import GROUPS
from benchmarks.jobs import NoFigure
from benchmarks.postgres import Postgres
from benchmarks.processes import REPOSITORY
from benchmarks.results import Figure, Row, Table
from benchmarks.rival_environment import pinned


@dataclass(frozen=True)
class Choices:
    groups: Sequence[str]
    only: Sequence[str] = ()
    engines: Sequence[str] = tuple(ENGINES)
    workloads: Path | None = None
    tiny: bool = False
    repeats: int | None = None

    @property
    def partial(self) -> bool:
        return bool(self.tiny or self.only or len(self.engines) < len(ENGINES))

    def graphs(self) -> Mapping[str, Graph]:
        graphs = read_graphs(self.workloads) if self.workloads else generated_graphs()
        return dict([next(iter(graphs.items()))]) if self.tiny else graphs

    def command(self, group: str) -> str:
        words = ["bin/bench", group, *(f"--only={row}" for row in self.only if row in GROUPS[group].rows)]
        words += [f"--engines={','.join(self.engines)}"] * (len(self.engines) < len(ENGINES))
        words += ["--workloads", "PATH"] * bool(self.workloads) + ["--tiny"] * self.tiny
        return shlex.join(words + [f"--repeats={self.repeats}"] * bool(self.repeats))


async def measure(
    postgres: Postgres, choices: Choices, graphs: Mapping[str, Graph], say: Callable[[str], None]
) -> AsyncIterator[tuple[str, Table]]:
    machine = f"{_machine()}, with {await postgres.describe()}"
    for name in choices.groups:
        rows: list[Row] = []
        began = monotonic()
        async with AsyncExitStack() as stack:
            bench = Bench(postgres, choices.engines, graphs, choices.tiny, choices.repeats, say, stack)
            for row in GROUPS[name].rows:
                if row in choices.only or not choices.only:
                    rows += await _rows(bench, name, row)
        if rows:
            today, seconds = date.today().isoformat(), round(monotonic() - began, 1)
            yield (
                name,
                Table(rows, choices.command(name), today, machine, _versions(), seconds, choices.partial),
            )


async def _rows(bench: Bench, group: str, name: str) -> list[Row]:
    began = monotonic()
    try:
        rows = await GROUPS[group].rows[name](bench)
    except NoFigure as error:
        rows = [Row(name, "", {ENGINES["interlock"]: Figure(problem=str(error))})]
    for row in rows:
        row.name = name
    bench.say(f"{group}: {name} took {monotonic() - began:.0f}s")
    return rows


def _machine() -> str:
    processor = platform.machine()
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {processor} under {platform.system()}"


def _versions() -> str:
    ours = version("interlock")
    with suppress(OSError, subprocess.CalledProcessError):
        describe = ["git", "describe", "--always", "--dirty"]
        found = subprocess.run(describe, cwd=REPOSITORY, capture_output=True, text=True, check=True)
        ours += f" ({found.stdout.strip()})"
    return (
        f"Python {platform.python_version()}, Interlock {ours}, LangGraph {pinned('langgraph')} "
        f"with checkpointer {pinned('langgraph-checkpoint-postgres')}, DBOS {pinned('dbos')}"
    )
