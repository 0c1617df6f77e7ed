"""An engine's process. It answers each JSON line on its input with one on its output."""

import asyncio
import importlib
import json
import os
import statistics
import sys
import traceback
from time import monotonic
from typing import Any

import uvloop

from benchmarks.engines import work
from benchmarks.jobs import STRIDE, Job, NoFigure, check


async def timed(engine: Any, job: Job, form: str | None = None) -> dict[str, float]:
    """Seconds in that form of the engine's, or in each."""
    forms = await engine.prepare(job)
    return {name: await _seconds(job, run) for name, run in forms.items() if form in (name, None)}


async def _seconds(job: Job, run: work.Runner) -> float:
    """For all the runs together, or for the median one where they take turns."""
    inputs = [number * STRIDE for number in range(job.runs)]
    work.calls.clear()
    outputs, times = [], []
    for group in [inputs] if job.together else [[value] for value in inputs]:
        began = monotonic()
        outputs += await asyncio.gather(*map(run, group)) if len(group) > 1 else [await run(group[0])]
        times.append(monotonic() - began)
    check(job, work.calls, outputs)
    return statistics.median(times)


async def answer(engine: Any, action: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if "job" in arguments:
        arguments["job"] = Job.read(arguments["job"])
    try:
        doing = timed(engine, **arguments) if action == "time" else getattr(engine, action)(**arguments)
        return {"value": await doing}
    except NoFigure as error:
        return {"problem": str(error)}
    except Exception as error:
        traceback.print_exc()
        return {"problem": f"raised {type(error).__name__}: {error}"}


async def serve(name: str) -> None:
    with os.fdopen(os.dup(1), "w", buffering=1) as replies:
        os.dup2(2, 1)  # whatever an engine prints must not pass for a reply
        module = importlib.import_module(f"benchmarks.engines.{name}")
        async with module.open_engine(**json.loads(sys.stdin.readline())) as engine:
            print(json.dumps({"value": "ready"}), file=replies)
            while line := await asyncio.to_thread(sys.stdin.readline):
                print(json.dumps(await answer(engine, *json.loads(line))), file=replies)


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1]))
