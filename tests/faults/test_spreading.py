"""Which of two real workers gets new runs."""

from collections import Counter

import pytest

from tests.support.branch import in_a_row
from tests.support.waiting import until

pytestmark = pytest.mark.slow


async def start_long_runs(branch, door, orders):
    """All through one worker's API. Gives how many each worker took."""
    client, stalls = branch.client(door), [branch.bank.stall(f"{order}/look") for order in orders]
    plan = await client.submit(in_a_row("look"))
    runs = [await client.start(plan, {"order": order, "account": order}) for order in orders]
    await until(lambda: all(stall.reached for stall in stalls))
    return Counter([(await run.get()).worker for run in runs])


async def test_an_idle_worker_gets_new_runs_before_a_busy_one(branch):
    busy = branch.worker("busy")
    await start_long_runs(branch, busy, [f"old-{n}" for n in range(40)])
    branch.worker("idle")
    await branch.renews_for(busy, "busy", 2)  # so that each has heard of the other
    taken = await start_long_runs(branch, busy, [f"new-{n}" for n in range(6)])
    assert taken["idle"] > taken["busy"]


async def test_a_burst_spreads_over_two_idle_workers_before_either_reports_its_load(branch):
    door, _ = branch.workers("door", "other", lease=600, poll=0.2)  # a load is reported with each renewal
    await until(lambda: len(door.request("GET", "/v1/workers").json["items"]) == 2)
    await branch.client(door).workers.drain("door")  # a round trip through its poll, which also sees its peer
    door.until(lambda: door.logged("draining"))
    await branch.client(door).workers.resume("door")
    door.until(lambda: door.logged("resumed"))
    taken = await start_long_runs(branch, door, [f"order-{n}" for n in range(60)])
    assert min(taken["door"], taken["other"]) >= 15
