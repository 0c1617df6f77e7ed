"""One step of load: runs start on a timetable, whatever has become of the earlier ones."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic, process_time
from typing import Any, NamedTuple

from interlock import Client, Forbidden, InterlockError, InvalidInput, Overloaded, Unreachable

MAX_OPEN_RUNS = 5000  # each holds a connection
PROGRESS_SECONDS = 1.0
_ERRORS = {Overloaded: "refused as overloaded", Unreachable: "unanswered"}


@dataclass(frozen=True)
class Traffic:
    plan: str
    inputs: Sequence[Any]  # used in turn
    queue: str
    seconds: float
    timeout: float
    most_open: int = MAX_OPEN_RUNS


class Rested(NamedTuple):
    """A run that ended, waits or is blocked."""

    due: float  # seconds into the step
    latency: float  # from when it was due, so that a stall counts against every run that it delays
    turns: int
    usd: float


@dataclass
class Step:
    rate: float
    seconds: float
    lateness: list[float] = field(default_factory=list)  # of each send: the tester's own delay
    rested: list[Rested] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    first_error: str | None = None
    cpu: float = 0.0  # the tester's share of one core
    cut_short: bool = False  # by too many open runs


async def offer(client: Client, traffic: Traffic, rate: float, progress: Callable[[Step], None]) -> Step:
    """Raises the daemon's error if it refuses the plan, an input or the token."""
    step, began, cpu = Step(rate, traffic.seconds), monotonic(), process_time()

    async def visit(due: float, input: Any) -> None:
        try:
            async with asyncio.timeout(traffic.timeout):
                run = await (await client.start(traffic.plan, input, queue=traffic.queue)).wait()
        except (InvalidInput, Forbidden):
            raise
        except TimeoutError:
            step.outcomes["timed out"] += 1
        except InterlockError as error:
            step.outcomes[_ERRORS.get(type(error), "error")] += 1
            step.first_error = step.first_error or str(error)
        else:
            step.rested.append(Rested(due, monotonic() - began - due, run.usage.turns, run.usage.usd))
            step.outcomes[str(run.state)] += 1

    async def report() -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            progress(step)

    reporting = asyncio.create_task(report())
    try:
        async with asyncio.TaskGroup() as visits:
            for count, input in enumerate(itertools.cycle(traffic.inputs)):
                if (due := count / rate) >= traffic.seconds:
                    break
                await asyncio.sleep(0)  # even when behind, or nothing would be sent
                while (early := began + due - monotonic()) > 0:
                    await asyncio.sleep(early)
                if count - step.outcomes.total() >= traffic.most_open:
                    step.cut_short = True
                    break
                step.lateness.append(-early)
                visits.create_task(visit(due, input))
            step.cpu = (process_time() - cpu) / max(monotonic() - began, traffic.seconds)
    except ExceptionGroup as refusals:
        raise refusals.exceptions[0] from None
    finally:
        reporting.cancel()
    return step
