"""An engine's process, as the suite sees it."""

import asyncio
import json
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from benchmarks.jobs import Job, NoFigure

REPOSITORY = Path(__file__).resolve().parent.parent
ANSWER_SECONDS = 180.0
LEAVE_SECONDS = 5.0
WARM_UPS, WARM_UP_RUNS, WARM_UP_NODES = 2, 20, 150
MAX_REPLY_BYTES = 256 * 1024 * 1024
_FOREIGN = ("INTERLOCK_", "OTEL_", "DBOS_", "LANGCHAIN_", "LANGSMITH_", "LANGGRAPH_")
_QUIET = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "DO_NOT_TRACK": "1"}


class Engine:
    def __init__(self, process: asyncio.subprocess.Process, url: str, log: IO[bytes]) -> None:
        self.url = url
        self._process = process
        self._log = log

    async def time(self, job: Job, form: str | None = None) -> float:
        """Seconds that it took, once its calls and results have passed their check."""
        return float(min((await self.ask("time", job=job, form=form)).values()))

    async def warm_up(self, job: Job) -> str:
        """Try each way in which the engine can write a small copy of the job, and name the fastest."""
        small = replace(job, runs=min(job.runs, WARM_UP_RUNS))
        if job.shape in ("fan", "chain", "map"):
            small = replace(small, nodes=job.nodes[:WARM_UP_NODES])
        trials = [await self.ask("time", job=small) for _ in range(WARM_UPS)]
        return str(min(trials[0], key=lambda form: min(trial[form] for trial in trials)))

    async def ask(self, action: str, **arguments: Any) -> Any:
        return await self.exchange([action, arguments])

    async def exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        line = b""
        if self._process.returncode is None:
            self._process.stdin.write(json.dumps(message, default=vars).encode() + b"\n")
            try:
                line = await asyncio.wait_for(self._process.stdout.readline(), ANSWER_SECONDS)
            except TimeoutError:
                await self.kill()
                raise NoFigure(f"gave no answer in {ANSWER_SECONDS:.0f}s") from None
        if not line:
            status = await self._process.wait()
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise NoFigure(f"its process ended with status {status}: {last}")
        reply = json.loads(line)
        if "problem" in reply:
            raise NoFigure(reply["problem"])
        return reply["value"]

    async def kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()


@asynccontextmanager
async def engine_process(python: Path, name: str, url: str, **options: Any) -> AsyncIterator[Engine]:
    variables = {key: value for key, value in os.environ.items() if not key.startswith(_FOREIGN)}
    # An empty folder, so that no engine finds a configuration file.
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "a+b") as log:
        process = await asyncio.create_subprocess_exec(
            *(python, "-P", "-m", "benchmarks.engines", name),
            cwd=folder,
            env=variables | _QUIET | {"PYTHONPATH": str(REPOSITORY)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            limit=MAX_REPLY_BYTES,
        )
        engine = Engine(process, url, log)
        try:
            await engine.exchange({"url": url, **options})
            yield engine
            assert process.stdin
            process.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), LEAVE_SECONDS)
        finally:
            await engine.kill()
