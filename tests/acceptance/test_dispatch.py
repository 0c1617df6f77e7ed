"""Dispatch, locks, slots and retries, judged by what the tools themselves saw."""

import asyncio
import itertools
import threading
from collections import Counter

import pytest

from interlock import Context, InvalidInput, Scheduler, Transient, tool
from interlock.testing import Harness
from tests.support.shop import LOOK, Shop, plan
from tests.support.waiting import until


def each(items, do):
    return {"map": {"over": list(items), "do": do}}


async def finished(runs):
    return await asyncio.gather(*(run.wait() for run in runs))


async def test_workers_and_signals_that_race_over_a_run_dispatch_each_attempt_once(database_url):
    seen = Counter()

    @tool(effect="idempotent")
    async def note(ctx: Context) -> None:
        seen[ctx.run_id, ctx.task, ctx.attempt] += 1

    nodes = {name: {"wait": {"signal": name}} for name in "abcd"}
    nodes |= {f"note {name}": {"tool": "note", "after": [name]} for name in "abcd"}
    async with (
        Scheduler([note], database_url=database_url) as one,
        Scheduler([note], database_url=database_url) as two,
    ):
        await one.submit(plan(**nodes, last={"tool": "note", "after": list("abcd")}))
        runs = await asyncio.gather(*(s.start("shop", key=str(n)) for n in range(10) for s in (one, two)))
        await finished(runs)
        await asyncio.gather(*(run.signal(name, key=name) for run in runs for name in "ab"))
        await asyncio.gather(*(run.signal(name) for run, name in zip(runs, itertools.cycle("cd"))))
        assert {result.state for result in await finished(runs)} == {"succeeded"}
    assert (len(seen), set(seen.values())) == (10 * 5, {1})


async def test_an_error_with_a_nul_is_stored_and_so_is_the_rest_of_its_batch(database_url):
    @tool(effect="idempotent")
    async def parse(n: int) -> int:
        if n == 3:
            raise ValueError("bad\0byte \ud800")
        return n

    async with Scheduler([parse], database_url=database_url) as scheduler:
        await scheduler.submit(plan(a={"tool": "parse", "args": {"n": "${{ input }}"}, "attempts": 1}))
        runs = await asyncio.gather(*(scheduler.start("shop", n) for n in range(6)))
        await finished(runs)
    async with Scheduler(database_url=database_url) as reader:
        results = [await reader.run(run.id).get() for run in runs]
    assert "bad\0byte" in results.pop(3).tasks["a"].reason
    assert [result.output["a"] for result in results] == [0, 1, 2, 4, 5]


async def test_an_input_with_nan_is_refused_with_its_field(database_url):
    async with Scheduler(database_url=database_url) as scheduler:
        await scheduler.submit(plan(a={"value": 1}))
        with pytest.raises(InvalidInput, match=r"input\.prices\[1\] is nan"):
            await scheduler.start("shop", {"prices": [1.5, float("nan")]})
        assert (await scheduler.runs.list()).items == []


async def test_tasks_that_name_resources_in_any_order_all_run_alone(database_url):
    busy, clashes, done = set(), [], []

    @tool(effect="idempotent", resources=["account/{accounts}"])
    async def move(accounts: list[str]) -> None:
        clashes.extend(busy & set(accounts))
        busy.update(accounts)
        await asyncio.sleep(0.002)  # long enough for another to come in, if it could
        busy.difference_update(accounts)
        done.append(accounts)

    orders = [list(order) for size in (1, 2, 3) for order in itertools.permutations("abc", size)]
    async with (
        Scheduler([move], database_url=database_url) as one,
        Scheduler([move], database_url=database_url) as two,
    ):
        await one.submit(plan(all=each(orders, {"tool": "move", "args": {"accounts": "${{ item }}"}})))
        results = await finished([await scheduler.start("shop") for scheduler in (one, two, one, two)])
    assert {result.state for result in results} == {"succeeded"}
    assert (clashes, sorted(done)) == ([], sorted(orders * 4))


def test_a_task_that_needs_two_resources_is_not_starved_by_those_that_need_one():
    @tool(effect="idempotent", resources=["account/{accounts}"])
    async def move(accounts: list[str], seconds: int) -> None:
        await asyncio.sleep(seconds)

    def stream(account, seconds):
        do = {"tool": "move", "args": {"accounts": [account], "seconds": seconds}}
        return {"map": {"over": list(range(20)), "concurrency": 2, "do": do}}

    both = {"tool": "move", "args": {"accounts": ["b", "a"], "seconds": 1}, "after": ["later"]}
    with Harness([move]) as harness:
        later = {"tool": "move", "args": {"accounts": ["c"], "seconds": 1}}
        run = harness.run(plan(a=stream("a", 3), b=stream("b", 7), later=later, both=both))
        assert run.state == "succeeded"
        assert [call.task for call in harness.calls("move")].index("both") <= 5


@pytest.mark.slow
def test_an_outage_that_fails_a_thousand_calls_gets_only_the_allowance_of_retries():
    moments = []

    @tool(effect="read_only")
    async def fetch() -> None:
        moments.append(now := asyncio.get_running_loop().time())
        if now < moments[0] + 10:
            raise Transient("the service is down")

    config = {"retries": {"read_only": {"per_run": 5000, "ratio": 0.1, "floor": 5, "attempts": 10}}}
    with Harness([fetch], config=config) as harness:
        assert harness.run(plan(all=each(range(1000), {"tool": "fetch"}))).state == "succeeded"
    retries = [moment for moment in moments[1000:] if moment < moments[0] + 10]
    assert 100 <= len(retries) <= 1000 * 0.1 + 10 * 5 + 5 * 10  # the share, the floor, and its saved burst
    assert max(Counter(round(moment, 2) for moment in retries).values()) < len(retries) / 4


async def test_a_resource_with_a_capacity_gives_each_holder_a_slot_of_its_own(database_url):
    held, seen, go = [], [], asyncio.Event()

    @tool(effect="read_only", resources=["gpu"])
    async def train(ctx: Context) -> None:
        held.append(ctx.slots["gpu"])
        seen.append(sorted(held))
        await go.wait()
        await asyncio.sleep(0)
        held.remove(ctx.slots["gpu"])

    set_up = {"database_url": database_url, "config": {"resources": {"gpu": {"capacity": 3}}}}
    async with Scheduler([train], **set_up) as one, Scheduler([train], **set_up) as two:
        await one.submit(plan(all=each(range(5), {"tool": "train"})))
        runs = [await one.start("shop"), await two.start("shop")]

        async def all_have_asked():
            return len((await one.locks.list()).items) == 10 and len(held) >= 3

        await until(all_have_asked)
        assert sorted(held) == [0, 1, 2]
        go.set()
        await finished(runs)
    assert len(seen) == 10
    assert all(len(set(slots)) == len(slots) and set(slots) <= {0, 1, 2} for slots in seen)


async def test_a_thread_that_outlives_its_time_out_keeps_its_lock(database_url):
    ledger, let_go = [], threading.Event()

    @tool(effect="idempotent", resources=["printer"], timeout="50ms")
    def stuck() -> None:
        ledger.append("stuck begins")
        let_go.wait(60)
        ledger.append("stuck ends")

    @tool(effect="idempotent", resources=["printer"])
    async def quick() -> None:
        ledger.append("quick")

    config = {"worker": {"grace": "0s"}}
    async with Scheduler([stuck, quick], database_url=database_url, config=config) as scheduler:
        nodes = {
            "first": {"tool": "stuck", "attempts": 1},
            "next": {"tool": "quick", "after": ["first?timeout"]},
        }
        run = await scheduler.start(await scheduler.submit(plan(**nodes)))

        async def queue_has_formed():
            return "quick" in ledger or len((await scheduler.locks.list()).items) == 2

        await until(queue_has_formed)
        locks = {lock.task: lock.state for lock in (await scheduler.locks.list()).items}
        let_go.set()
        assert locks == {"first": "held", "next": "waiting"}
        assert (await run.wait()).state == "succeeded"
    assert ledger == ["stuck begins", "stuck ends", "quick"]


async def test_a_tool_that_raises_exits_hangs_or_returns_rubbish_fails_only_its_own_task(database_url):
    loop: list = []
    loop.append(loop)
    faults = {"raise": KeyError(1), "exit": SystemExit(3), "cancel": asyncio.CancelledError()}
    rubbish = {"object": object(), "nan": float("nan"), "loop": loop, "surrogate": "\ud800", "fine": "fine"}

    @tool(effect="read_only")
    async def misbehave(how: str) -> object:
        if how in faults:
            raise faults[how]
        return rubbish[how] if how in rubbish else await asyncio.Event().wait()

    nodes = {
        how: {"tool": "misbehave", "args": {"how": how}, "attempts": 1} for how in (*faults, *rubbish, "hang")
    }
    nodes["hang"]["timeout"] = "20ms"
    meet = {"after": list(nodes), "join": "partial", "value": ["${{ nodes.fine }}", "${{ missing }}"]}
    async with Scheduler([misbehave], database_url=database_url) as scheduler:
        result = await (await scheduler.start(await scheduler.submit(plan(**nodes, meet=meet)))).wait()
    fine, missing = result.output["meet"]
    assert (fine, set(missing)) == ("fine", set(nodes) - {"fine"})
    assert all(missing.values())


async def test_the_emergency_stop_reaches_every_worker_and_lets_reads_go_on(database_url):
    shop = Shop()
    config = {"standing_approvals": [{"name": "all", "tool": "refund"}], "worker": {"poll": "50ms"}}
    pay = {"tool": "refund", "args": {"order": "1", "cents": 5}, "after": ["door"]}
    async with (
        Scheduler(shop.tools, database_url=database_url, config=config) as worker,
        Scheduler(database_url=database_url, queues=["none"]) as operator,
    ):
        run = await worker.start(await worker.submit(plan(door={"tool": "queue_at_door"}, pay=pay)))
        await operator.effects.pause("destructive")
        shop.door.set()
        assert [(wait.task, wait.on) for wait in (await run.wait()).waiting] == [("pay", "effects_paused")]
        look = await worker.start(await worker.submit(LOOK), {"order": "2"})
        assert ((await look.wait()).state, shop.ledger) == ("succeeded", [])
        await operator.effects.resume("destructive")
        async for _ in run.follow():
            pass
    assert shop.ledger == [("refund", "1", 5)]


async def test_a_paused_run_lets_its_call_finish_and_starts_no_other_until_resumed(database_url):
    shop = Shop()
    nodes = {
        "door": {"tool": "queue_at_door"},
        "hold": {"tool": "reserve", "args": {"sku": "a"}, "after": ["door"]},
    }
    async with Scheduler(shop.tools, database_url=database_url) as scheduler:
        run = await scheduler.start(await scheduler.submit(plan(**nodes)))

        async def door_is(state):
            door = (await run.get()).tasks.get("door")
            return door and door.state == state

        await until(lambda: door_is("running"))
        await run.pause("stock-taking")
        shop.door.set()
        await until(lambda: door_is("succeeded"))
    async with Scheduler(shop.tools, database_url=database_url) as scheduler:
        run = scheduler.run(run.id)
        assert ((await run.wait()).state, shop.ledger) == ("paused", [])
        await run.resume()
        assert ((await run.wait()).state, shop.ledger) == ("succeeded", [("reserve", "a")])
